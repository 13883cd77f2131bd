#include "kernels/cluster/ward/spatial_order.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "kernels/core/parallel.hpp"
#include "kernels/core/random.hpp"
#include "kernels/core/stop.hpp"

namespace gridwalk {
namespace {

/// A coordinate in the high half, and the point's index in the low half. No two are equal.
using Key = std::uint64_t;
using Keys = std::span<Key>;

std::uint32_t index_of(Key key) {
  return static_cast<std::uint32_t>(key);
}

Key make_key(float coordinate, std::uint32_t index) {
  const auto bits = std::bit_cast<std::int32_t>(coordinate);
  const std::uint32_t ordered = bits ^ ((bits >> 31) | INT32_MIN);
  return (Key{ordered} << 32U) | index;
}

/// Moves the `count` least keys to the front. Unlike std::nth_element it has no branch on the keys,
/// which would be mispredicted half of the time.
void select_least(Keys keys, std::size_t count) {
  Random random(keys.size());
  while (count > 0 && count < keys.size()) {
    const auto draw = [&] { return keys[random.below(keys.size())]; };
    const Key first = draw();
    const Key second = draw();
    const Key pivot = std::clamp(draw(), std::min(first, second), std::max(first, second));
    std::size_t low = 0;
    for (Key& key : keys) {
      const Key moved = key;
      key = keys[low];
      keys[low] = moved;
      low += moved <= pivot ? 1 : 0;
    }
    if (low <= count) {
      keys = keys.subspan(low);
      count -= low;
    } else {
      keys = keys.first(low);
    }
  }
}

/// The column in which a sample of the points varies most.
std::size_t widest_column(const Matrix<double>& points, Keys keys) {
  const std::size_t step = std::max<std::size_t>(keys.size() / 48, 2);
  const std::size_t samples = (keys.size() + step - 1) / step;
  std::size_t widest = 0;
  double largest = 0;
  for (std::size_t column = 0; column < points.columns(); ++column) {
    const double origin = points(index_of(keys[0]), column);
    double sum = 0;
    double squares = 0;
    for (std::size_t index = 0; index < keys.size(); index += step) {
      const double value = points(index_of(keys[index]), column) - origin;
      sum += value;
      squares += value * value;
    }
    const double spread = squares - sum * sum / samples;
    widest = spread > largest ? column : widest;
    largest = std::max(largest, spread);
  }
  return widest;
}

/// Splits the points near their median, between two nodes of the tree. Returns the place.
std::size_t split(const Matrix<double>& points, Keys keys) {
  std::size_t node = tree_fanout;
  while (node * tree_fanout < keys.size()) {
    node *= tree_fanout;
  }
  const std::size_t middle = (keys.size() + node) / (2 * node) * node;
  const std::size_t column = widest_column(points, keys);
  const double origin = points(index_of(keys[0]), column);
  for (Key& key : keys) {
    key = make_key(static_cast<float>(points(index_of(key), column) - origin), index_of(key));
  }
  select_least(keys, middle);
  return middle;
}

void split_to_leaves(const Matrix<double>& points, Keys keys) {
  if (keys.size() > tree_fanout) {
    const std::size_t middle = split(points, keys);
    split_to_leaves(points, keys.first(middle));
    split_to_leaves(points, keys.subspan(middle));
  }
}

}  // namespace

void spatial_order(const Matrix<double>& points, std::span<std::uint32_t> indices,
                   const Workers& workers) {
  constexpr std::size_t least_shared = 1024;
  std::vector<Key> keys(indices.begin(), indices.end());
  const auto halve = [&](const std::vector<Keys>& parts) {
    throw_if_stopped(workers.stop);
    std::vector<Keys> halves(2 * parts.size());
    parallel_for(parts.size(), workers.threads, [&](std::size_t part) {
      const bool large = parts[part].size() >= least_shared;
      const std::size_t middle = large ? split(points, parts[part]) : 0;
      halves[2 * part] = parts[part].first(middle);
      halves[2 * part + 1] = parts[part].subspan(middle);
    });
    return halves;
  };

  // Every rank makes the first splits, and then finishes its own parts.
  const std::size_t ranks = workers.team.size();
  std::vector<Keys> parts{keys};
  while (parts.size() < ranks) {
    parts = halve(parts);
  }
  std::vector<int> owners;
  std::vector<Keys> mine;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const int owner = static_cast<int>(part % ranks);
    owners.insert(owners.end(), parts[part].size(), owner);
    if (owner == workers.team.rank()) {
      mine.push_back(parts[part]);
    }
  }
  while (mine.size() < 8 * static_cast<std::size_t>(workers.threads)) {
    mine = halve(mine);
  }
  parallel_for(mine.size(), workers.threads, [&](std::size_t part) {
    throw_if_stopped(workers.stop);
    split_to_leaves(points, mine[part]);
  });
  std::vector<std::uint32_t> ordered;
  for (const Keys part : mine) {
    std::ranges::transform(part, std::back_inserter(ordered), index_of);
  }
  workers.gather<std::uint32_t>(ordered, owners, indices);
}

}  // namespace gridwalk
