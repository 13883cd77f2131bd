#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <hwy/aligned_allocator.h>

#include "kernels/cluster/blocks.hpp"
#include "kernels/cluster/mixture.hpp"

namespace gridwalk {

/// What some rows say of each component, when a row counts for a component by the chance that it
/// came from there.
struct Expectation {
  double log_likelihood = 0;
  std::vector<double> rows;
  /// Sums of the rows' differences from the component's mean, and of their squares. Unlike sums of
  /// the values themselves, these keep the digits of large, close values.
  Matrix<double> gaps;
  Matrix<double> squares;
};

/// A mixture's rows, copied into slabs that are laid out column by column. One vector operation
/// then serves several rows, and a slab stays in the cache from its densities to its sums.
class MixtureRows {
 public:
  MixtureRows(const Matrix<double>& rows, int threads);

  Expectation expect(const Gaussians& components) const;
  /// Sets each row's likeliest component, and gives the log-likelihood.
  double label(const Gaussians& components, std::span<std::uint32_t> labels) const;

 private:
  /// With labels to set, it sums only the log-likelihood.
  Expectation pass(const Gaussians& components, std::span<std::uint32_t> labels) const;

  std::size_t columns_;
  int threads_;
  Blocks blocks_;
  hwy::AlignedFreeUniquePtr<double[]> slabs_;
};

}  // namespace gridwalk
