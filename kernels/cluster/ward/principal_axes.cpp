#include "kernels/cluster/ward/principal_axes.hpp"

#include <algorithm>

#include <Eigen/QR>

#include "kernels/core/random.hpp"

namespace gridwalk {

// Subspace iteration from a random start. Read by columns, our rows are the transpose.
Matrix<double> principal_axes(const Matrix<double>& points, std::size_t count) {
  Matrix<double> result(std::min(count, points.columns()), points.columns());
  Random random(1);
  std::ranges::generate(result.values(), [&] { return random.normal(); });
  Eigen::Map<Eigen::MatrixXd> axes(result.values().data(), result.columns(), result.rows());
  const Eigen::Map<const Eigen::MatrixXd> data(points.values().data(), points.columns(),
                                               points.rows());
  for (int step = 0; step < 4; ++step) {
    const Eigen::HouseholderQR<Eigen::MatrixXd> factors(data * (data.transpose() * axes));
    axes = factors.householderQ() * Eigen::MatrixXd::Identity(axes.rows(), axes.cols());
  }
  return result;
}

}  // namespace gridwalk
