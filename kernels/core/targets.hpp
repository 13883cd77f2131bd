#pragma once

#include <cstddef>
#include <vector>

#include "kernels/core/features.hpp"

namespace gridwalk {

/// Throws std::invalid_argument unless there are rows, each with a valid target and weight.
void check_targets(const Targets& targets, std::size_t rows);

/// The summed weight of each class. Throws std::invalid_argument unless the targets are valid, of
/// two classes or more, and each class has some weight.
std::vector<double> class_weights(const Targets& targets, std::size_t rows);

/// The weighted mean of a regression's checked targets.
double mean_value(const Targets& targets);

}  // namespace gridwalk
