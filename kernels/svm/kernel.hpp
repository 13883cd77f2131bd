#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/features.hpp"
#include "kernels/core/levels.hpp"
#include "kernels/svm/points.hpp"

namespace gridwalk::svm {

/// The Gaussian kernel between rows of some features and a set of points. Distances add up over
/// blocks, so where points share entries, those between entries are worked out once and kept.
class Kernel {
 public:
  Kernel(const Features& features, const Points& points, double gamma, int threads);

  /// The values that a row has, with padding.
  std::size_t length() const { return Points::padded(points_.count); }

  /// Writes the values of each row to the place of the same number.
  void compute(std::span<const std::uint32_t> rows, std::span<float* const> places);

 private:
  void add_entries(std::size_t block, std::span<const std::uint32_t> entries,
                   std::span<float* const> places) const;
  void keep_distances(std::size_t block, std::span<const std::uint32_t> rows);
  void add_block(std::size_t block, std::span<const std::uint32_t> rows,
                 std::span<float* const> places) const;

  const Features& features_;
  const Points& points_;
  float gamma_;
  int threads_;
  std::vector<LevelReader> readers_;
  /// For each block and entry of the features, the distances to the points' entries, or nothing.
  std::vector<std::vector<std::vector<float>>> kept_;
  std::size_t kept_values_ = 0;
};

/// The kernel's rows among the points themselves, of which the latest used are kept.
class KernelCache {
 public:
  /// `rows` are those of the points. It keeps `capacity` of them at most.
  KernelCache(Kernel& kernel, std::span<const std::uint32_t> rows, std::size_t capacity);

  std::size_t capacity() const { return capacity_; }

  /// The rows of up to capacity() distinct points, which last until the next call.
  std::vector<const float*> fetch(std::span<const std::uint32_t> points);

 private:
  Kernel& kernel_;
  std::span<const std::uint32_t> rows_;
  std::size_t capacity_;
  std::vector<std::vector<float>> values_;
  std::vector<std::uint32_t> held_;
  std::vector<std::size_t> last_use_;
  std::size_t clock_ = 0;
};

}  // namespace gridwalk::svm
