#pragma once

#include <span>
#include <vector>

#include "kernels/neural/training.hpp"

namespace gridwalk {

/// Turns a network's epochs into the two lists of an Outcome.
inline void append_losses(std::span<const EpochLoss> epochs, std::vector<double>& training,
                          std::vector<double>& validation) {
  for (const EpochLoss& loss : epochs) {
    training.push_back(loss.training);
    if (loss.validation) {
      validation.push_back(*loss.validation);
    }
  }
}

}  // namespace gridwalk
