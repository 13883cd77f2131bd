#include "kernels/cluster/rows.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <string>

#include "kernels/cluster/blocks.hpp"

namespace gridwalk {
namespace {

/// Clusters in order of their centre's mean, then of its first column, its second, and so on.
std::vector<std::uint32_t> stable_order(const Matrix<double>& centres) {
  std::vector<double> totals(centres.rows());
  for (std::size_t cluster = 0; cluster < centres.rows(); ++cluster) {
    totals[cluster] =
        std::accumulate(centres.row(cluster).begin(), centres.row(cluster).end(), 0.0);
  }
  std::vector<std::uint32_t> order(centres.rows());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::uint32_t a, std::uint32_t b) {
    if (std::ranges::equal(centres.row(a), centres.row(b))) {
      return a < b;
    }
    return totals[a] != totals[b]
               ? totals[a] < totals[b]
               : std::ranges::lexicographical_compare(centres.row(a), centres.row(b));
  });
  return order;
}

}  // namespace

void check_rows(const Matrix<double>& rows, int threads) {
  if (rows.values().empty()) {
    throw std::invalid_argument("there are no rows or no columns to cluster");
  }
  // A tree numbers twice as many clusters as there are rows.
  if (rows.rows() > std::numeric_limits<std::int32_t>::max()) {
    throw std::invalid_argument("at most 2,147,483,647 rows can be clustered");
  }
  const auto is_bad = [](double value) { return !(std::abs(value) <= largest_clustered_value); };
  const auto values = rows.values();
  Blocks{values.size(), 65536}.for_each(threads, [&](auto, std::size_t begin, std::size_t end) {
    const std::size_t index =
        std::find_if(&values[begin], values.data() + end, is_bad) - values.data();
    if (index < end) {
      throw std::invalid_argument(
          "row " + std::to_string(index / rows.columns() + 1) + ", column " +
          std::to_string(index % rows.columns() + 1) +
          (std::isnan(values[index]) ? " is not a number" : " is beyond 1e100"));
    }
  });
}

void check_cluster_count(std::size_t k, std::size_t rows) {
  if (k < 1 || k > rows) {
    throw std::invalid_argument("k is " + std::to_string(k) + ", but must be from 1 to " +
                                std::to_string(rows) + ", the number of rows");
  }
}

Matrix<double> select_rows(const Matrix<double>& rows, std::span<const std::uint32_t> indices) {
  Matrix<double> selected(indices.size(), rows.columns());
  for (std::size_t index = 0; index < indices.size(); ++index) {
    std::ranges::copy(rows.row(indices[index]), selected.row(index).begin());
  }
  return selected;
}

Matrix<double> cluster_means(const Matrix<double>& rows, const Labels& labels, std::size_t k,
                             int threads) {
  std::vector<std::uint32_t> members(k);
  std::vector<std::size_t> sizes(k);
  for (std::size_t row = labels.size(); row-- > 0;) {
    members[labels[row]] = row;
    ++sizes[labels[row]];
  }
  // Summing differences from one member keeps the digits of large, close values.
  Matrix<double> means = select_rows(rows, members);
  Blocks blocks = Blocks::of_rows(rows.rows(), rows.columns());
  blocks.length = std::max(blocks.length, 8 * k);
  std::vector<Matrix<double>> sums(blocks.count());
  blocks.for_each(threads, [&](std::size_t block, std::size_t begin, std::size_t end) {
    sums[block] = Matrix<double>(k, rows.columns());
    for (std::size_t row = begin; row < end; ++row) {
      const auto values = rows.row(row);
      const auto member = means.row(labels[row]);
      const auto sum = sums[block].row(labels[row]);
      for (std::size_t column = 0; column < values.size(); ++column) {
        sum[column] += values[column] - member[column];
      }
    }
  });
  for (std::size_t index = 0; index < means.values().size(); ++index) {
    double total = 0;
    for (const auto& sum : sums) {
      total += sum.values()[index];
    }
    means.values()[index] += total / sizes[index / rows.columns()];
  }
  return means;
}

Partition make_partition(const Matrix<double>& rows, Labels labels, const Matrix<double>& centres,
                         int threads) {
  const auto order = stable_order(centres);
  std::vector<std::uint32_t> number(order.size());
  for (std::size_t place = 0; place < order.size(); ++place) {
    number[order[place]] = place;
  }
  const Blocks blocks = Blocks::of_rows(rows.rows(), rows.columns());
  std::vector<double> inertias(blocks.count());
  blocks.for_each(threads, [&](std::size_t block, std::size_t begin, std::size_t end) {
    double inertia = 0;
    for (std::size_t row = begin; row < end; ++row) {
      inertia += squared_distance(rows.row(row), centres.row(labels[row]));
      labels[row] = number[labels[row]];
    }
    inertias[block] = inertia;
  });
  std::vector<std::size_t> sizes(order.size());
  for (const auto label : labels) {
    ++sizes[label];
  }
  return {std::move(labels), select_rows(centres, order), std::move(sizes),
          std::accumulate(inertias.begin(), inertias.end(), 0.0)};
}

}  // namespace gridwalk
