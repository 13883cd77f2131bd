#pragma once

#include "kernels/neural/tensor.hpp"

// Products that need less work than oneDNN gives them: those with a factor that is half zeros, as
// ReLU leaves values and slopes, and those with a single column.

namespace gridwalk {

/// Whether, to judge by a few rows, it has so many zeros that `multiply_sparse` beats `multiply`.
bool is_sparse(ConstFloatView factor);

enum class Left { plain, transposed };

/// result = left × right, with no work for the zeros of `left`, which may not be empty.
void multiply_sparse(ConstFloatView left, Left form, ConstFloatView right, FloatView result);

/// The first column of `result` = left × `column`, which is padded like a tensor's row.
void multiply_column(ConstFloatView left, const float* column, FloatView result);

}  // namespace gridwalk
