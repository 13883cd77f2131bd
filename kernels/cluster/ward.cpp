#include "kernels/cluster/ward.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include <boost/sort/spreadsort/float_sort.hpp>

#include "kernels/cluster/blocks.hpp"
#include "kernels/cluster/ward/merge_loop.hpp"
#include "kernels/cluster/ward/spatial_order.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk {
namespace {

std::uint64_t hash_row(std::span<const double> row) {
  std::uint64_t hash = 0;
  for (const double value : row) {
    // Adding zero turns -0 into 0.
    hash = (hash ^ std::bit_cast<std::uint64_t>(value + 0.0)) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 32U;
  }
  return Random(hash).bits();
}

/// Joins each row to the first that equals it, so that no search meets a crowd at distance zero.
/// Returns how many rows each stands for: 0 for a later copy.
std::vector<std::uint32_t> join_copies(const Matrix<double>& rows, int threads,
                                       std::vector<Join>& joins) {
  std::vector<std::uint64_t> hashes(rows.rows());
  Blocks::of_rows(rows.rows(), rows.columns()).for_each(threads, [&](auto, auto begin, auto end) {
    for (std::size_t row = begin; row < end; ++row) {
      hashes[row] = hash_row(rows.row(row));
    }
  });
  std::vector<std::uint32_t> table(std::bit_ceil(2 * rows.rows()), no_slot);
  const std::size_t mask = table.size() - 1;
  std::vector<std::uint32_t> copies(rows.rows());
  for (std::uint32_t row = 0; row < rows.rows(); ++row) {
    __builtin_prefetch(&table[hashes[std::min<std::size_t>(row + 16, rows.rows() - 1)] & mask]);
    std::size_t place = hashes[row] & mask;
    while (table[place] != no_slot &&
           (hashes[table[place]] != hashes[row] ||
            !std::ranges::equal(rows.row(table[place]), rows.row(row)))) {
      place = (place + 1) & mask;
    }
    if (table[place] == no_slot) {
      table[place] = row;
    } else {
      joins.push_back({0, table[place], row});
    }
    ++copies[table[place]];
  }
  return copies;
}

/// A tree prunes well only while it is deep enough to split most columns.
bool suits_tree(std::size_t rows, std::size_t columns) {
  return columns <= static_cast<std::size_t>(std::bit_width(rows));
}

std::vector<Join> find_joins(const Matrix<double>& rows, WardSearch choice,
                             const Workers& workers) {
  std::vector<Join> joins;
  joins.reserve(rows.rows() - 1);
  const auto copies = join_copies(rows, workers.threads, joins);
  std::vector<std::uint32_t> distinct;
  for (std::uint32_t row = 0; row < rows.rows(); ++row) {
    if (copies[row] > 0) {
      distinct.push_back(row);
    }
  }
  const bool by_tree = choice == WardSearch::automatic ? suits_tree(distinct.size(), rows.columns())
                                                       : choice == WardSearch::tree;
  if (by_tree) {
    spatial_order(rows, distinct, workers);
  }
  Clusters clusters(rows, distinct, copies, workers.threads);
  const auto search = (by_tree ? make_tree_search : make_product_search)(clusters, workers);
  merge_all(clusters, *search, workers, joins);
  return joins;
}

Linkage number_clusters(std::vector<Join> joins) {
  boost::sort::spreadsort::float_sort(
      joins.begin(), joins.end(),
      [](const Join& join, unsigned shift) {
        return std::bit_cast<std::int64_t>(join.cost) >> shift;
      },
      std::less());
  struct Node {
    std::uint32_t number;
    std::uint32_t size;
  };
  std::vector<Node> named(joins.size() + 1);  // by first row
  for (std::uint32_t row = 0; row < named.size(); ++row) {
    named[row] = {row, 1};
  }
  Linkage linkage;
  linkage.reserve(joins.size());
  for (const Join& join : joins) {
    const Node a = named[join.low];
    const Node b = named[join.high];
    named[join.low] = {static_cast<std::uint32_t>(named.size() + linkage.size()), a.size + b.size};
    linkage.push_back({std::min(a.number, b.number), std::max(a.number, b.number),
                       std::sqrt(2 * join.cost), a.size + b.size});
  }
  return linkage;
}

}  // namespace

Linkage ward(const Matrix<double>& rows, const WardOptions& options) {
  check_rows(rows, options.threads);
  SoloTeam solo;
  const Workers workers{options.team != nullptr ? *options.team : solo,
                        std::max(options.threads, 1), options.stop};
  return number_clusters(find_joins(rows, options.search, workers));
}

}  // namespace gridwalk
