#include "kernels/neural/autoregression.hpp"

#include <algorithm>
#include <stdexcept>

#include <Eigen/Cholesky>

#include "kernels/core/stop.hpp"

namespace gridwalk {
namespace {

constexpr std::size_t block_windows = 256;

/// Far below what single-precision inputs can tell apart, and enough to make the system definite.
constexpr double ridge = 1e-11;

}  // namespace

ForecastModel fit_autoregression(const ForecasterShape& shape, const Windows& training,
                                 const std::stop_token& stop) {
  check_windows(shape, training, true);
  const auto& [series, origins] = training;
  if (shape.recurrent || !shape.widths.empty() || origins.empty()) {
    throw std::invalid_argument("least squares needs a linear shape and at least one window");
  }
  // A column of `block` is one window: a 1, its inputs, and its targets.
  const auto terms = static_cast<Eigen::Index>(1 + shape.features());
  const auto outputs = static_cast<Eigen::Index>(shape.outputs());
  Eigen::MatrixXd moments = Eigen::MatrixXd::Zero(terms, terms + outputs);
  Eigen::MatrixXd block;
  for (std::size_t first = 0; first < origins.size(); first += block_windows) {
    throw_if_stopped(stop);
    const auto some = origins.subspan(first, std::min(block_windows, origins.size() - first));
    block.resize(terms + outputs, std::ssize(some));
    double* next = block.data();
    for (const std::size_t origin : some) {
      *next++ = 1;
      for (std::size_t row = origin - shape.input_steps; row < origin + shape.output_steps; ++row) {
        next = std::ranges::copy(series.row(row), next).out;
      }
    }
    moments.noalias() += block.topRows(terms) * block.transpose();
  }
  moments.diagonal().tail(terms - 1).array() += ridge * origins.size();
  const Eigen::MatrixXd solution = moments.leftCols(terms).llt().solve(moments.rightCols(outputs));

  ForecastModel model{shape, {Tensor(shape.features(), outputs), Tensor(1, outputs)}};
  for (Eigen::Index term = 0; term < terms; ++term) {
    const std::span<float> row =
        term == 0 ? model.weights[1].row(0) : model.weights[0].row(term - 1);
    Eigen::RowVectorXf::Map(row.data(), outputs) = solution.row(term).cast<float>();
  }
  return model;
}

}  // namespace gridwalk
