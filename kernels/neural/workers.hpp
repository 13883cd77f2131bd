#pragma once

#include <cstddef>
#include <functional>
#include <stop_token>
#include <vector>

#include "kernels/neural/tensor.hpp"

namespace gridwalk {

/// Consecutive rows, columns or units.
struct Stretch {
  std::size_t first = 0;
  std::size_t count = 0;

  std::size_t end() const { return first + count; }
};

/// Memory of one thread that outlives a call, so that a training step allocates nothing.
struct Scratch {
  Tensor weights;
  Tensor transposed;
  Tensor sums;
  Tensor row;
};

/// The threads of one network. Their work runs with denormal numbers flushed to zero: the moments
/// of a dead unit decay into that range, where x86 processors take up to a hundred times as long.
class Workers {
 public:
  Workers(int threads, std::stop_token stop);

  /// Cuts [0, count) into even stretches of at most `longest`, a multiple of `line_floats`, that
  /// start on such multiples, and calls `body` for each. Polls the stop token before each.
  void split(std::size_t count, std::size_t longest,
             const std::function<void(Stretch, Scratch&)>& body);

  /// Calls `body` for each row of a tensor.
  void for_each_row(const Tensor& tensor, const std::function<void(std::size_t)>& body);

 private:
  std::vector<Scratch> scratch_;
  std::stop_token stop_;
};

}  // namespace gridwalk
