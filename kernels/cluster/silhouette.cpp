#include "kernels/cluster/silhouette.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "kernels/cluster/blocks.hpp"
#include "kernels/cluster/tile.hpp"
#include "kernels/core/stop.hpp"

namespace gridwalk {
namespace {

/// The sum of the silhouettes of rows [begin, end), which fit one tile. Cluster c holds the rows
/// from starts[c] to starts[c + 1].
double sum_silhouettes(const Matrix<double>& rows, std::span<const std::size_t> starts,
                       std::size_t begin, std::size_t end) {
  Tile tile(rows.columns());
  tile.load(rows, begin, end - begin);
  Tile::Values own;
  Tile::Values other;
  other.fill(std::numeric_limits<double>::infinity());
  for (std::size_t cluster = 0; cluster + 1 < starts.size(); ++cluster) {
    const std::size_t size = starts[cluster + 1] - starts[cluster];
    const auto sums = tile.distance_sums(view(rows).row_range(starts[cluster], size));
    for (std::size_t place = 0; place < end - begin; ++place) {
      if (begin + place >= starts[cluster] && begin + place < starts[cluster + 1]) {
        own[place] = sums[place] / (size - 1.0);
      } else {
        other[place] = std::min(other[place], sums[place] / size);
      }
    }
  }
  double total = 0;
  for (std::size_t place = 0; place < end - begin; ++place) {
    // It is 0 / 0 for a row that is alone, or that equals all of two clusters.
    const double score = (other[place] - own[place]) / std::max(other[place], own[place]);
    total += std::isnan(score) ? 0 : score;
  }
  return total;
}

}  // namespace

double silhouette(const Matrix<double>& rows, const Labels& labels, int threads,
                  const std::stop_token& stop) {
  check_rows(rows, threads);
  if (labels.size() != rows.rows()) {
    throw std::invalid_argument("a silhouette needs one label for each row");
  }
  std::vector<std::uint32_t> order(labels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t row) { return labels[row]; });
  std::vector<std::size_t> starts{0};
  for (std::size_t place = 1; place <= order.size(); ++place) {
    if (place == order.size() || labels[order[place]] != labels[order[place - 1]]) {
      starts.push_back(place);
    }
  }
  const std::size_t clusters = starts.size() - 1;
  if (clusters < 2 || clusters == rows.rows()) {
    return std::numeric_limits<double>::quiet_NaN();
  }

  const auto sorted = select_rows(rows, order);
  const Blocks tiles{rows.rows(), Tile::capacity};
  std::vector<double> sums(tiles.count());
  tiles.for_each(threads, [&](std::size_t tile, std::size_t begin, std::size_t end) {
    throw_if_stopped(stop);
    sums[tile] = sum_silhouettes(sorted, starts, begin, end);
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0) / rows.rows();
}

std::size_t cheap_silhouette_rows(std::size_t columns) {
  // A square root takes as long as about 17 columns.
  return std::max<std::size_t>(1000, std::sqrt(2.4e9 / (columns + 17)));
}

}  // namespace gridwalk
