#pragma once

#include <span>
#include <string>
#include <vector>

#include "experiments/toolkit/clustering/data.hpp"
#include "kernels/cluster/linkage.hpp"
#include "kernels/stats/agreement.hpp"

namespace gridwalk {

Table linkage_table(std::string name, const Linkage& linkage);

/// `row`, and whose and from when it is.
Table row_keys_table(std::string name, const ClusterData& data);

/// `row`, the keys, `in_silhouette`, and `trial_N` for each clustering of this data, whose labels
/// it takes over.
Table labels_table(std::string name, const ClusterData& data,
                   std::span<const std::uint32_t> silhouette_rows,
                   std::span<Clustering> clusterings);

/// A row for each cluster, in the order of the clusterings.
Table clusters_table(std::span<const Clustering> clusterings);

Table profiles_table(std::span<const Clustering> clusterings);

/// A Ward cut, and a k-means fit of the same rows at the same k.
struct Rivals {
  const Clustering* ward;
  const Clustering* kmeans;
};

std::vector<Rivals> find_rivals(std::span<const Clustering> clusterings);

/// `agreement` and `cluster_confusion`, if there are rivals.
std::vector<Table> agreement_tables(std::span<const Rivals> rivals);

void set_agreement(TableBuilder& table, const Counts& contingency);

/// For TableBuilder, which takes no unsigned number.
inline Value whole(std::size_t number) {
  return static_cast<std::int64_t>(number);
}

}  // namespace gridwalk
