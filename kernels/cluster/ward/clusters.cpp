#include "kernels/cluster/ward/clusters.hpp"

#include <algorithm>
#include <array>

#include "kernels/cluster/blocks.hpp"

namespace gridwalk {

Clusters::Clusters(const Matrix<double>& rows, std::span<const std::uint32_t> first_rows,
                   std::span<const std::uint32_t> copies, int threads)
    : centres_(first_rows.size(), 2 * rows.columns()),
      members_(first_rows.size()),
      count_(first_rows.size()) {
  Blocks::of_rows(count_, columns()).for_each(threads, [&](auto, Slot begin, Slot end) {
    for (Slot slot = begin; slot < end; ++slot) {
      std::ranges::copy(rows.row(first_rows[slot]), centres_.row(slot).begin());
      members_[slot] = {copies[first_rows[slot]], first_rows[slot]};
    }
  });
}

Neighbour Clusters::neighbour(Slot from, Slot to) const {
  const std::size_t width = columns();
  const double* a = centres_.row(from).data();
  const double* b = centres_.row(to).data();
  const auto square = [&](std::size_t column) {
    const double difference = (a[column] - b[column]) + (a[width + column] - b[width + column]);
    return difference * difference;
  };
  // Four running sums in a fixed order: fast, and the same on every instruction set.
  std::array<double, 4> sums{};
  std::size_t column = 0;
  for (; column + sums.size() <= width; column += sums.size()) {
    for (std::size_t lane = 0; lane < sums.size(); ++lane) {
      sums[lane] += square(column + lane);
    }
  }
  double distance = (sums[0] + sums[2]) + (sums[1] + sums[3]);
  for (; column < width; ++column) {
    distance += square(column);
  }
  const double size_a = size(from);
  const double size_b = size(to);
  return {distance * (size_a * size_b) / (size_a + size_b), first_row(to), to};
}

void Clusters::merge(Slot kept, Slot gone) {
  const std::size_t width = columns();
  const auto a = centres_.row(kept);
  const auto b = centres_.row(gone);
  const double share = static_cast<double>(size(gone)) / (size(kept) + size(gone));
  for (std::size_t column = 0; column < width; ++column) {
    a[width + column] +=
        share * ((b[column] - a[column]) + (b[width + column] - a[width + column]));
  }
  members_[kept] = {size(kept) + size(gone), std::min(first_row(kept), first_row(gone))};
  members_[gone].size = 0;
  --count_;
}

std::vector<double> typical_centre(const Clusters& clusters, std::span<const Slot> slots) {
  std::vector<double> sample(std::min<std::size_t>(slots.size(), 255));
  const auto middle = sample.begin() + sample.size() / 2;
  std::vector<double> medians;
  for (std::size_t column = 0; column < clusters.columns(); ++column) {
    for (std::size_t index = 0; index < sample.size(); ++index) {
      sample[index] = clusters.centre(slots[index * slots.size() / sample.size()], column);
    }
    std::ranges::nth_element(sample, middle);
    medians.push_back(*middle);
  }
  return medians;
}

}  // namespace gridwalk
