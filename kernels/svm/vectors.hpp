#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/svm/points.hpp"

namespace gridwalk::svm {

/// An entry whose distances are wanted, and where they go.
struct Query {
  const std::uint32_t* levels;
  const float* numbers;
  float ones;
  float* distances;
};

/// Adds the squared distance from each query to each entry of the block, padding included. They
/// are summed from differences, so they are symmetric and lose no digits between near points.
void add_distances(const Points::Block& block, std::span<const Query> queries);

/// Turns squared distances into exp(−gamma × distance). Their count is of whole tiles.
void exponentiate(float gamma, std::span<float> distances);

/// sums += factor × values
void add_scaled(double factor, const float* values, std::span<double> sums);

double dot(std::span<const double> factors, const float* values);

}  // namespace gridwalk::svm
