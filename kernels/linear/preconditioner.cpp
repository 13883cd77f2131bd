#include "kernels/linear/preconditioner.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace gridwalk::linear {

Preconditioner::Preconditioner(const Design& design, Matrix<double> axes,
                               const Matrix<double>& curvatures, double l2, double budget,
                               const std::stop_token& stop)
    : axes_(std::move(axes)),
      means_(axes_.rows(), design.columns().count),
      inverse_diagonal_(means_),
      along_(means_) {
  const Columns& columns = design.columns();
  Matrix<double> sums = design.zero_weights(axes_.rows());
  design.multiply_transposed(curvatures, sums);
  for (std::size_t axis = 0; axis < axes_.rows(); ++axis) {
    const double total = sums(Columns::intercept, axis);
    inverse_diagonal_(axis, Columns::intercept) = 1 / total;
    for (std::size_t column = Columns::first_number; column < columns.count; ++column) {
      const double mean = sums(column, axis) / total;
      // Numbers are standardised.
      const double variance = column < columns.first_level ? 1 : std::max(1e-13, mean * (1 - mean));
      means_(axis, column) = mean;
      inverse_diagonal_(axis, column) = 1 / (total * variance + l2);
    }
  }

  Core core(design, sums, axes_.rows(), l2, budget);
  if (core.size == 0) {
    return;
  }
  for (std::size_t axis = 0; axis < axes_.rows(); ++axis) {
    factors_.push_back(core.hessian(design, curvatures.row(axis), l2, stop));
    if (!factors_.back().factorise()) {
      factors_.clear();
      return;
    }
  }
  for (std::size_t axis = 0; axis < axes_.rows(); ++axis) {
    for (const std::uint32_t column : core.chosen) {
      inverse_diagonal_(axis, column) = 0;
    }
  }
  core_ = std::move(core);
}

void Preconditioner::apply(Matrix<double>& gradient) {
  std::ranges::fill(along_.values(), 0.0);
  for (std::size_t axis = 0; axis < axes_.rows(); ++axis) {
    for (std::size_t output = 0; output < axes_.columns(); ++output) {
      const double share = axes_(axis, output);
      for (std::size_t column = 0; column < gradient.rows(); ++column) {
        along_(axis, column) += share * gradient(column, output);
      }
    }
    apply_along(axis);
  }
  std::ranges::fill(gradient.values(), 0.0);
  for (std::size_t axis = 0; axis < axes_.rows(); ++axis) {
    for (std::size_t output = 0; output < axes_.columns(); ++output) {
      const double share = axes_(axis, output);
      for (std::size_t column = 0; column < gradient.rows(); ++column) {
        gradient(column, output) += share * along_(axis, column);
      }
    }
  }
}

void Preconditioner::apply_along(std::size_t axis) {
  const auto values = along_.row(axis);
  add_scaled(values, -values[Columns::intercept], means_.row(axis), values);
  const auto places = core_ ? std::span(core_->place_of_column) : std::span<std::uint32_t>();
  std::vector<double> in_core(core_ ? factors_[axis].cells.columns() : 0);
  for (std::size_t column = 0; column < places.size(); ++column) {
    if (places[column] != Core::absent) {
      in_core[places[column]] += values[column];
    }
  }
  if (core_) {
    factors_[axis].solve(in_core);
  }
  std::ranges::transform(values, inverse_diagonal_.row(axis), values.begin(), std::multiplies{});
  for (std::size_t column = 0; column < places.size(); ++column) {
    if (places[column] != Core::absent) {
      values[column] += in_core[places[column]];
    }
  }
  values[Columns::intercept] -= dot(values, means_.row(axis));
}

}  // namespace gridwalk::linear
