#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <string>

#include "kernels/cluster/blocks.hpp"
#include "kernels/cluster/kmeans.hpp"
#include "kernels/cluster/tile.hpp"
#include "kernels/core/stop.hpp"

namespace gridwalk {
namespace {

/// Each row's squared distance from the nearest centre, and their sum in each block.
struct Potential {
  std::vector<double> rows;
  std::vector<double> blocks;

  double total() const { return std::accumulate(blocks.begin(), blocks.end(), 0.0); }
};

/// The index at which the running sum passes `point`, which is left as what remains of it. It is
/// never one with no weight.
std::size_t locate(std::span<const double> weights, double& point) {
  std::size_t last = 0;
  for (std::size_t index = 0; index < weights.size(); ++index) {
    if (weights[index] > 0) {
      last = index;
      if (point < weights[index]) {
        break;
      }
      point -= weights[index];
    }
  }
  return last;
}

std::uint32_t draw_row(const Potential& potential, const Blocks& blocks, Random& random) {
  double point = random.uniform() * potential.total();
  const std::size_t first = locate(potential.blocks, point) * blocks.length;
  const std::size_t count = std::min(blocks.length, blocks.total - first);
  return first + locate(std::span(potential.rows).subspan(first, count), point);
}

/// Sets trials[c] to what the potential would be with candidate c as one more centre.
void try_candidates(const Matrix<double>& rows, const Matrix<double>& candidates,
                    const Potential& potential, std::span<Potential> trials, const Blocks& blocks,
                    int threads) {
  blocks.for_each(threads, [&](std::size_t block, std::size_t begin, std::size_t end) {
    Tile tile(rows.columns());
    std::vector<Tile::Values> squares(candidates.rows());
    std::vector<Tile::Values> sums(candidates.rows());
    for (std::size_t first = begin; first < end; first += Tile::capacity) {
      const std::size_t count = std::min(Tile::capacity, end - first);
      tile.load(rows, first, count);
      tile.squared_distances(view(candidates), squares);
      for (std::size_t candidate = 0; candidate < candidates.rows(); ++candidate) {
        for (std::size_t place = 0; place < count; ++place) {
          const double least = std::min(squares[candidate][place], potential.rows[first + place]);
          trials[candidate].rows[first + place] = least;
          sums[candidate][place] += least;
        }
      }
    }
    for (std::size_t candidate = 0; candidate < candidates.rows(); ++candidate) {
      trials[candidate].blocks[block] =
          std::accumulate(sums[candidate].begin(), sums[candidate].end(), 0.0);
    }
  });
}

}  // namespace

Matrix<double> kmeans_plus_plus(const Matrix<double>& rows, std::size_t k, Random random,
                                int threads, const std::stop_token& stop) {
  check_cluster_count(k, rows.rows());
  const Blocks blocks = Blocks::of_rows(rows.rows(), rows.columns());
  Potential potential{std::vector(rows.rows(), std::numeric_limits<double>::infinity()),
                      std::vector<double>(blocks.count())};
  std::vector<Potential> trials(2 + static_cast<std::size_t>(std::log(k)), potential);
  std::vector<std::uint32_t> chosen;
  while (chosen.size() < k) {
    throw_if_stopped(stop);
    std::vector<std::uint32_t> candidates;
    if (chosen.empty()) {
      candidates.push_back(random.below(rows.rows()));
    } else if (potential.total() > 0) {
      std::generate_n(std::back_inserter(candidates), trials.size(),
                      [&] { return draw_row(potential, blocks, random); });
    } else {
      throw std::invalid_argument("k is " + std::to_string(k) + ", but only " +
                                  std::to_string(chosen.size()) + " of the rows are distinct");
    }
    const auto tried = std::span(trials).first(candidates.size());
    try_candidates(rows, select_rows(rows, candidates), potential, tried, blocks, threads);
    const auto best = std::ranges::min_element(tried, {}, &Potential::total);
    chosen.push_back(candidates[best - tried.begin()]);
    std::swap(potential, *best);
  }
  return select_rows(rows, chosen);
}

}  // namespace gridwalk
