#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/core/features.hpp"
#include "kernels/neural/tensor.hpp"

namespace gridwalk {

/// What a network's outputs mean. Two classes: one sigmoid. More: a softmax. Both are trained by
/// cross-entropy. A number: the target standardised, trained by squared error.
struct Head {
  std::size_t classes = 0;
  double centre = 0;
  double spread = 1;

  std::size_t outputs() const { return classes > 2 ? classes : 1; }

  /// One row's chance of each class, or its number.
  void predict(std::span<const float> output, std::span<double> prediction) const;

  /// Returns scale × Σ weight × loss over these rows, and replaces the outputs by its gradient.
  double backpropagate(FloatView output, const Targets& targets,
                       std::span<const std::uint32_t> rows, double scale) const;

  bool operator==(const Head&) const = default;
};

Head head_for(const Targets& targets);

}  // namespace gridwalk
