#include "kernels/core/product.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include <dnnl.h>
#include <dnnl_debug.h>
#include <omp.h>

namespace gridwalk {

void multiply(MatrixView<const float> left, MatrixView<const float> right, MatrixView<float> result,
              const ProductOptions& options) {
  const std::size_t rows = options.transpose_left ? left.columns : left.rows;
  const std::size_t depth = options.transpose_left ? left.rows : left.columns;
  const std::size_t right_depth = options.transpose_right ? right.columns : right.rows;
  const std::size_t columns = options.transpose_right ? right.rows : right.columns;
  if (depth != right_depth || rows != result.rows || columns != result.columns) {
    throw std::invalid_argument("the shapes of a matrix product do not fit");
  }
  // oneDNN refuses the strides of empty matrices.
  if (rows == 0 || columns == 0 || depth == 0) {
    for (std::size_t row = 0; row < rows && !options.accumulate; ++row) {
      std::ranges::fill(result.row(row), 0.0F);
    }
    return;
  }

  // oneDNN takes its thread count from the calling thread's OpenMP setting.
  const int threads_before = omp_get_max_threads();
  omp_set_num_threads(std::max(options.threads, 1));
  const dnnl_status_t status =
      dnnl_sgemm(options.transpose_left ? 'T' : 'N', options.transpose_right ? 'T' : 'N', rows,
                 columns, depth, options.scale, left.data, left.stride, right.data, right.stride,
                 options.accumulate ? 1.0F : 0.0F, result.data, result.stride);
  omp_set_num_threads(threads_before);
  if (status != dnnl_success) {
    throw std::runtime_error(std::string("oneDNN could not multiply: ") + dnnl_status2str(status));
  }
}

}  // namespace gridwalk
