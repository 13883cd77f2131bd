#include "kernels/cluster/kmeans.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <ranges>
#include <stdexcept>

#include "kernels/cluster/blocks.hpp"
#include "kernels/cluster/marked.hpp"
#include "kernels/cluster/tile.hpp"
#include "kernels/core/stop.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cluster/kmeans.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridwalk::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Lists the indices in [begin, end) whose value is at most `limit`. Both arrays need 16 places
/// to spare.
std::size_t list_at_most(const float* values, std::size_t begin, std::size_t end, float limit,
                         std::uint32_t* listed) {
  constexpr hn::CappedTag<float, 16> tag;
  std::size_t count = 0;
  for (std::uint32_t first = begin; first < end; first += hn::Lanes(tag)) {
    const auto low = hn::Le(hn::LoadU(tag, values + first), hn::Set(tag, limit));
    std::array<std::uint8_t, 8> marks{};
    hn::StoreMaskBits(tag, hn::And(low, hn::FirstN(tag, end - first)), marks.data());
    count += list_marked<hn::MaxLanes(tag)>(marks.data(), first, listed + count);
  }
  return count;
}

}  // namespace
}  // namespace gridwalk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridwalk {
namespace {

HWY_EXPORT(list_at_most);

constexpr std::size_t padding = 16;

/// Lloyd's algorithm, skipping the rows whose cluster cannot have changed (after Hamerly 2010).
///
/// A row's margin is how much nearer its own centre is than the next. One iteration can take from
/// it no more than the two longest moves of any centres. These add up to a drift, and a row is
/// looked at again only when the drift has used up its margin.
class Lloyd {
 public:
  Lloyd(const Matrix<double>& rows, const Matrix<double>& centres, const KMeansOptions& options)
      : rows_(rows),
        options_(options),
        blocks_(Blocks::of_rows(rows.rows(), rows.columns())),
        origins_(centres),
        centres_(centres),
        labels_(rows.rows(), centres.rows()),
        expiries_(rows.rows() + padding) {
    blocks_.length = std::max(blocks_.length, 8 * centres.rows());
    tallies_.assign(blocks_.count(), Tally{Matrix<double>(centres.rows(), rows.columns()),
                                           std::vector<std::size_t>(centres.rows())});
    for (std::size_t cluster = 0; cluster < centres.rows(); ++cluster) {
      unit_ = std::max(unit_, std::sqrt(squared_distance(centres.row(0), centres.row(cluster))));
    }
  }

  KMeans run() && {
    assign();
    const double least_move = options_.tolerance * mean_variance();
    int iterations = 0;
    while (iterations < options_.max_iterations) {
      ++iterations;
      const double moved = move_centres();
      const std::size_t changes = assign();
      if ((changes == 0 || moved <= least_move) && !has_empty_cluster()) {
        break;
      }
    }
    fill_empty_clusters();
    return {make_partition(rows_, std::move(labels_), centres_, options_.threads), iterations};
  }

 private:
  /// One block's part of each cluster.
  struct Tally {
    Matrix<double> sums;  ///< of differences from the origins
    std::vector<std::size_t> sizes;
    double first_squares = 0;  ///< of distances in the first assignment
  };

  std::size_t k() const { return centres_.rows(); }

  std::size_t size(std::size_t cluster) const {
    return std::accumulate(
        tallies_.begin(), tallies_.end(), std::size_t{0},
        [&](auto sum, const Tally& tally) { return sum + tally.sizes[cluster]; });
  }

  bool has_empty_cluster() const {
    return std::ranges::any_of(std::views::iota(std::size_t{0}, k()),
                               [&](std::size_t cluster) { return size(cluster) == 0; });
  }

  std::vector<double> mean(std::size_t cluster) const {
    std::vector<double> mean(rows_.columns());
    for (const Tally& tally : tallies_) {
      std::ranges::transform(mean, tally.sums.row(cluster), mean.begin(), std::plus());
    }
    const double count = std::max<std::size_t>(size(cluster), 1);
    std::ranges::transform(mean, origins_.row(cluster), mean.begin(),
                           [&](double sum, double origin) { return origin + sum / count; });
    return mean;
  }

  /// From the first assignment, which saves a pass over the rows: the spread within its clusters,
  /// plus that between them.
  double mean_variance() const {
    double squares = 0;
    for (const Tally& tally : tallies_) {
      squares += tally.first_squares;
    }
    std::vector<double> overall(rows_.columns());
    double seen = 0;
    for (std::size_t cluster = 0; cluster < k(); ++cluster) {
      const auto centre = mean(cluster);
      const double count = size(cluster);
      const double share = count / std::max(seen + count, 1.0);
      squares += seen * share * squared_distance(centre, overall) -
                 count * squared_distance(centre, origins_.row(cluster));
      std::ranges::transform(overall, centre, overall.begin(),
                             [&](double a, double b) { return std::lerp(a, b, share); });
      seen += count;
    }
    return squares / rows_.values().size();
  }

  void count_row(Tally& tally, std::size_t row, std::size_t cluster, int sign) const {
    const auto values = rows_.row(row);
    const double* origin = origins_.row(cluster).data();
    double* __restrict sums = tally.sums.row(cluster).data();
    for (std::size_t column = 0; column < values.size(); ++column) {
      sums[column] += sign * (values[column] - origin[column]);
    }
    tally.sizes[cluster] += sign;
  }

  void relabel(Tally& tally, std::size_t row, std::uint32_t cluster) {
    if (labels_[row] < k()) {
      count_row(tally, row, labels_[row], -1);
    }
    count_row(tally, row, cluster, 1);
    labels_[row] = cluster;
  }

  /// Returns how many rows changed their cluster.
  std::size_t assign() {
    std::vector<std::size_t> changes(blocks_.count());
    blocks_.for_each(options_.threads, [&](std::size_t block, std::size_t begin, std::size_t end) {
      throw_if_stopped(options_.stop);
      const auto due = std::make_unique_for_overwrite<std::uint32_t[]>(end - begin + padding);
      const std::size_t count =
          HWY_DYNAMIC_DISPATCH(list_at_most)(expiries_.data(), begin, end, drift_, due.get());
      changes[block] = assign({due.get(), count}, tallies_[block]);
    });
    return std::reduce(changes.begin(), changes.end());
  }

  std::size_t assign(std::span<const std::uint32_t> due, Tally& tally) {
    Tile tile(rows_.columns());
    const double per_unit = 1 / unit_;
    std::size_t changes = 0;
    while (!due.empty()) {
      const auto batch = due.first(std::min(due.size(), Tile::capacity));
      due = due.subspan(batch.size());
      for (const auto row : due.first(std::min(due.size(), Tile::capacity))) {
        __builtin_prefetch(&rows_.row(row).front());
        __builtin_prefetch(&rows_.row(row).back());
      }
      tile.load(rows_, batch);
      const auto found = tile.nearest_two(view(centres_));
      for (std::size_t place = 0; place < batch.size(); ++place) {
        const std::size_t row = batch[place];
        // A little is taken off for rounding.
        const double margin = (1 - 1e-9) * found.second_distance[place] - found.distance[place];
        expiries_[row] = (1 - 1e-6) * (drift_ + margin * per_unit);
        const auto nearest = static_cast<std::uint32_t>(found.nearest[place]);
        if (nearest != labels_[row]) {
          if (labels_[row] == k()) {
            tally.first_squares += found.distance[place] * found.distance[place];
          }
          relabel(tally, row, nearest);
          ++changes;
        }
      }
    }
    return changes;
  }

  void fill_empty_clusters() {
    for (std::size_t cluster = 0; cluster < k(); ++cluster) {
      if (size(cluster) == 0) {
        const std::size_t row = farthest_row();
        relabel(tallies_[row / blocks_.length], row, cluster);
        expiries_[row] = 0;
      }
    }
  }

  /// The row farthest from its centre, of those that are not alone in their cluster.
  std::size_t farthest_row() const {
    std::vector<std::size_t> sizes(k());
    for (std::size_t cluster = 0; cluster < k(); ++cluster) {
      sizes[cluster] = size(cluster);
    }
    std::size_t farthest = 0;
    double longest = 0;
    for (std::size_t row = 0; row < rows_.rows(); ++row) {
      const double distance = squared_distance(rows_.row(row), centres_.row(labels_[row]));
      if (distance > longest && sizes[labels_[row]] > 1) {
        farthest = row;
        longest = distance;
      }
    }
    if (longest == 0) {
      throw std::invalid_argument("there are more centres than distinct rows");
    }
    return farthest;
  }

  /// Returns the sum of the squares of the moves.
  double move_centres() {
    fill_empty_clusters();
    double squares = 0;
    double longest = 0;
    double second = 0;
    for (std::size_t cluster = 0; cluster < k(); ++cluster) {
      const auto centre = mean(cluster);
      const double square = squared_distance(centre, centres_.row(cluster));
      std::ranges::copy(centre, centres_.row(cluster).begin());
      squares += square;
      second = std::max(second, std::min(longest, square));
      longest = std::max(longest, square);
    }
    drift_ += (std::sqrt(longest) + std::sqrt(second)) / unit_;
    return squares;
  }

  const Matrix<double>& rows_;
  const KMeansOptions& options_;
  Blocks blocks_;
  /// The first centres. Sums of differences from them keep the digits of large, close values.
  const Matrix<double>& origins_;
  Matrix<double> centres_;
  Labels labels_;  ///< k until the first assignment
  std::vector<Tally> tallies_;
  double unit_ = 1e-150;  ///< of the drift, so that it fits a float on any scale
  double drift_ = 0;
  std::vector<float> expiries_;  ///< the drift at which each row is due
};

void check_centres(const Matrix<double>& rows, const Matrix<double>& centres) {
  check_rows(centres);
  if (rows.columns() != centres.columns()) {
    throw std::invalid_argument("the rows and the centres differ in their number of columns");
  }
}

}  // namespace

KMeans kmeans(const Matrix<double>& rows, std::size_t k, const KMeansOptions& options) {
  check_rows(rows, options.threads);
  KMeans best;
  for (int start = 0; start == 0 || start < options.restarts; ++start) {
    const auto centres =
        kmeans_plus_plus(rows, k, Random(options.seed).keyed(start), options.threads, options.stop);
    KMeans fit = Lloyd(rows, centres, options).run();
    if (start == 0 || fit.partition.inertia < best.partition.inertia) {
      best = std::move(fit);
    }
  }
  return best;
}

KMeans kmeans_from(const Matrix<double>& rows, const Matrix<double>& centres,
                   const KMeansOptions& options) {
  check_rows(rows, options.threads);
  check_centres(rows, centres);
  check_cluster_count(centres.rows(), rows.rows());
  return Lloyd(rows, centres, options).run();
}

Labels nearest_centres(const Matrix<double>& rows, const Matrix<double>& centres, int threads) {
  check_rows(rows, threads);
  check_centres(rows, centres);
  Labels labels(rows.rows());
  Blocks::of_rows(rows.rows(), rows.columns()).for_each(threads, [&](auto, auto begin, auto end) {
    Tile tile(rows.columns());
    for (std::size_t first = begin; first < end; first += Tile::capacity) {
      const std::size_t count = std::min(Tile::capacity, end - first);
      tile.load(rows, first, count);
      std::copy_n(tile.nearest_two(view(centres)).nearest.begin(), count, &labels[first]);
    }
  });
  return labels;
}

}  // namespace gridwalk
#endif
