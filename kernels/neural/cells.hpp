#pragma once

#include <cstddef>

#include "kernels/neural/tensor.hpp"

// The equations of the recurrent cells, in PyTorch's form and order of gates. With x the sums from
// the input and s those from the last output h, each with its own bias:
//
//   GRU (Cho et al. 2014), with the reset applied after the product:
//     r = σ(xr + sr)    z = σ(xz + sz)    n = tanh(xn + r sn)    h' = n + z (h − n)
//   LSTM (Hochreiter and Schmidhuber 1997), with a forget gate and no peepholes:
//     i, f, o = σ(x + s)    g = tanh(xg + sg)    c' = f c + i g    h' = o tanh(c')

namespace gridwalk {

enum class Cell { gru, lstm };

/// The columns of a layer's matrices, which have a row for each window.
struct CellShape {
  Cell cell = Cell::gru;
  std::size_t units = 0;

  /// Gates side by side with no padding, so that products waste no lanes.
  std::size_t sums() const { return (cell == Cell::gru ? 3 : 4) * units; }
  /// Slopes in s, and for a GRU then in xn, the only sum whose slope differs between x and s.
  std::size_t slopes() const { return 4 * units; }

  /// States and memos are made of blocks that start on cache lines.
  std::size_t block() const { return (units + line_floats - 1) / line_floats * line_floats; }
  /// h, and for an LSTM then c.
  std::size_t state() const { return (cell == Cell::gru ? 1 : 2) * block(); }
  /// What the way back needs of a step: its gates, and sn or tanh(c').
  std::size_t memo() const { return (cell == Cell::gru ? 4 : 5) * block(); }
};

/// Sums and slopes need room for the whole last vector of their last gate. `after` may be `before`.
struct CellStep {
  ConstFloatView input_sums;
  ConstFloatView state_sums;
  ConstFloatView before;
  FloatView after;
  FloatView memo;
};

void step_forward(CellShape shape, const CellStep& step);

struct CellStepBack {
  ConstFloatView before;
  ConstFloatView memo;
  /// The loss's slopes in the state after the step. They become those in the state before it,
  /// less the part that runs through s.
  FloatView state_slopes;
  FloatView slopes;
};

void step_back(CellShape shape, const CellStepBack& step);

}  // namespace gridwalk
