#pragma once

#include <cstddef>

#include "kernels/neural/tensor.hpp"
#include "kernels/neural/workers.hpp"

// oneDNN copies both factors into its own layout on every call. With a few dozen rows, as in one
// step of a recurrent layer, that takes about as long as multiplying. These products copy nothing.

namespace gridwalk {

struct SmallProduct {
  bool transpose_left = false;
  /// Added to the product, if given. It may be the result itself.
  ConstFloatView addend;
};

/// A bias as an addend: its one row serves for all.
inline ConstFloatView repeated(const Tensor& bias) {
  return {bias.view().data, 1, bias.columns(), 0};
}

/// result = addend + left × right. All but `left` are padded as a tensor is.
void multiply_small(ConstFloatView left, ConstFloatView right, FloatView result,
                    const SmallProduct& options = {});

/// A right factor laid out once for many products: narrow panels, each whole in memory.
class PackedFactor {
 public:
  void pack(ConstFloatView matrix, Workers& workers);
  void pack_transposed(ConstFloatView matrix, Workers& workers);

  /// result = addend + left × matrix. Columns that `left` lacks at its end count as zeros.
  void multiply(ConstFloatView left, FloatView result, ConstFloatView addend = {}) const;

 private:
  void fill(std::size_t depth, std::size_t columns, Workers& workers, const auto& fill_panel);

  std::size_t depth_ = 0;
  Tensor panels_;
};

}  // namespace gridwalk
