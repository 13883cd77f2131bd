#include "kernels/svm/kernel.hpp"

#include <algorithm>
#include <functional>

#include "kernels/core/parallel.hpp"
#include "kernels/svm/vectors.hpp"

namespace gridwalk::svm {
namespace {

/// Past 64 MiB, the kept distances are dropped and found again as needed.
constexpr std::size_t most_kept_values = 1 << 24;

/// Calls `body(first, count)` on batches that each read the points once.
void for_each_batch(std::size_t size, int threads,
                    const std::function<void(std::size_t, std::size_t)>& body) {
  constexpr std::size_t batch = 12;
  parallel_for((size + batch - 1) / batch, threads, [&](std::size_t index) {
    body(index * batch, std::min(batch, size - index * batch));
  });
}

}  // namespace

Kernel::Kernel(const Features& features, const Points& points, double gamma, int threads)
    : features_(features),
      points_(points),
      gamma_(gamma),
      threads_(threads),
      readers_(features.blocks.begin(), features.blocks.end()),
      kept_(features.blocks.size()) {}

void Kernel::add_entries(std::size_t block, std::span<const std::uint32_t> entries,
                         std::span<float* const> places) const {
  const FeatureBlock& source = features_.blocks[block];
  Matrix<std::uint32_t> levels(entries.size(), source.layout.variables());
  std::vector<Query> queries;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    readers_[block].read(entries[index], levels.row(index));
    const float ones = std::ranges::count_if(
        levels.row(index), [&](std::uint32_t level) { return level < source.layout.levels(); });
    queries.push_back(
        {levels.row(index).data(), source.numbers.row(entries[index]).data(), ones, places[index]});
  }
  add_distances(points_.blocks[block], queries);
}

void Kernel::keep_distances(std::size_t block, std::span<const std::uint32_t> rows) {
  kept_[block].resize(features_.blocks[block].entries());
  std::vector<std::uint32_t> entries;
  std::vector<float*> places;
  for (const std::uint32_t row : rows) {
    const std::uint32_t entry = features_.blocks[block].entry_of_row[row];
    if (std::vector<float>& distances = kept_[block][entry]; distances.empty()) {
      distances.resize(points_.blocks[block].ones.size());
      kept_values_ += distances.size();
      entries.push_back(entry);
      places.push_back(distances.data());
    }
  }
  for_each_batch(entries.size(), threads_, [&](std::size_t first, std::size_t count) {
    add_entries(block, std::span(entries).subspan(first, count), std::span(places).subspan(first));
  });
}

void Kernel::add_block(std::size_t block, std::span<const std::uint32_t> rows,
                       std::span<float* const> places) const {
  std::vector<std::uint32_t> entries(rows.size());
  std::ranges::transform(rows, entries.begin(), [&](std::uint32_t row) {
    return features_.blocks[block].entry_of_row[row];
  });
  const std::vector<std::uint32_t>& entry_of_point = points_.blocks[block].entry_of_point;
  if (entry_of_point.empty()) {
    add_entries(block, entries, places);
    return;
  }
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const float* distances = kept_[block][entries[index]].data();
    float* sums = places[index];
#pragma omp simd
    for (std::size_t point = 0; point < points_.count; ++point) {
      sums[point] += distances[entry_of_point[point]];
    }
  }
}

void Kernel::compute(std::span<const std::uint32_t> rows, std::span<float* const> places) {
  if (kept_values_ > most_kept_values) {
    kept_.assign(kept_.size(), {});
    kept_values_ = 0;
  }
  for (std::size_t block = 0; block < kept_.size(); ++block) {
    if (!points_.blocks[block].entry_of_point.empty()) {
      keep_distances(block, rows);
    }
  }
  for_each_batch(rows.size(), threads_, [&](std::size_t first, std::size_t count) {
    const auto batch = places.subspan(first, count);
    for (float* place : batch) {
      std::fill_n(place, length(), 0.0F);
    }
    for (std::size_t block = 0; block < kept_.size(); ++block) {
      add_block(block, rows.subspan(first, count), batch);
    }
    for (float* place : batch) {
      exponentiate(gamma_, {place, length()});
    }
  });
}

KernelCache::KernelCache(Kernel& kernel, std::span<const std::uint32_t> rows, std::size_t capacity)
    : kernel_(kernel),
      rows_(rows),
      capacity_(capacity),
      values_(rows.size()),
      last_use_(rows.size()) {}

std::vector<const float*> KernelCache::fetch(std::span<const std::uint32_t> points) {
  std::vector<std::uint32_t> missing;
  for (const std::uint32_t point : points) {
    last_use_[point] = ++clock_;
    if (values_[point].empty()) {
      missing.push_back(point);
      held_.push_back(point);
    }
  }
  if (held_.size() > capacity_) {
    std::ranges::nth_element(held_, held_.begin() + capacity_, std::greater{},
                             [&](std::uint32_t point) { return last_use_[point]; });
  }
  std::vector<std::uint32_t> rows;
  std::vector<float*> places;
  for (const std::uint32_t point : missing) {
    if (held_.size() > capacity_) {
      values_[point].swap(values_[held_.back()]);
      held_.pop_back();
    }
    values_[point].resize(kernel_.length());
    rows.push_back(rows_[point]);
    places.push_back(values_[point].data());
  }
  kernel_.compute(rows, places);
  std::vector<const float*> result(points.size());
  std::ranges::transform(points, result.begin(),
                         [&](std::uint32_t point) { return values_[point].data(); });
  return result;
}

}  // namespace gridwalk::svm
