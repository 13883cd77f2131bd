#include "kernels/cluster/linkage.hpp"

#include <limits>

namespace gridwalk {

Labels cut(const Linkage& linkage, std::size_t k) {
  const std::size_t rows = linkage.size() + 1;
  check_cluster_count(k, rows);
  constexpr auto unset = std::numeric_limits<std::uint32_t>::max();

  // From the top down, each cluster that is left hands its label to its parts.
  Labels labels(2 * rows - k, unset);
  std::uint32_t used = 0;
  for (std::size_t node = labels.size(); node-- > 0;) {
    if (labels[node] == unset) {
      labels[node] = used++;
    }
    if (node >= rows) {
      labels[linkage[node - rows].left] = labels[node];
      labels[linkage[node - rows].right] = labels[node];
    }
  }

  Labels numbers(k, unset);
  Labels numbered(rows);
  used = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    if (numbers[labels[row]] == unset) {
      numbers[labels[row]] = used++;
    }
    numbered[row] = numbers[labels[row]];
  }
  return numbered;
}

Partition cut(const Linkage& linkage, std::size_t k, const Matrix<double>& rows, int threads) {
  Labels labels = cut(linkage, k);
  const auto centres = cluster_means(rows, labels, k, threads);
  return make_partition(rows, std::move(labels), centres, threads);
}

}  // namespace gridwalk
