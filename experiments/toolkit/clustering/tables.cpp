#include "experiments/toolkit/clustering/tables.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace gridwalk {
namespace {

/// In the columns' own units.
Reals profile(const Clustering& clustering, std::size_t cluster) {
  const auto centre = clustering.partition.centres.row(cluster);
  Reals means(centre.begin(), centre.end());
  const ClusterData& data = *clustering.data;
  for (std::size_t column = 0; column < data.factors.size(); ++column) {
    means[column] = data.offsets[column] + data.factors[column] * means[column];
  }
  return means;
}

template <class Cells>
Column column_of(std::string name, const Linkage& linkage, auto member) {
  Cells cells(linkage.size());
  std::ranges::transform(linkage, cells.begin(), member);
  return {std::move(name), std::move(cells)};
}

}  // namespace

Table linkage_table(std::string name, const Linkage& linkage) {
  Table table{std::move(name)};
  table.columns.push_back(column_of<Integers>("left", linkage, &Merge::left));
  table.columns.push_back(column_of<Integers>("right", linkage, &Merge::right));
  table.columns.push_back(column_of<Reals>("height", linkage, &Merge::height));
  table.columns.push_back(column_of<SmallIntegers>("size", linkage, &Merge::size));
  return table;
}

Table row_keys_table(std::string name, const ClusterData& data) {
  Integers places = data.places;
  if (places.empty()) {
    places.resize(data.rows.rows());
    std::iota(places.begin(), places.end(), 0);
  }
  Table table{std::move(name)};
  table.columns.push_back({"row", std::move(places)});
  table.columns.insert(table.columns.end(), data.keys.begin(), data.keys.end());
  return table;
}

Table labels_table(std::string name, const ClusterData& data,
                   std::span<const std::uint32_t> silhouette_rows,
                   std::span<Clustering> clusterings) {
  SmallIntegers sampled(data.rows.rows());
  for (const auto row : silhouette_rows) {
    sampled[row] = 1;
  }
  Table table = row_keys_table(std::move(name), data);
  table.columns.push_back({"in_silhouette", std::move(sampled)});
  for (Clustering& clustering : clusterings) {
    if (clustering.data == &data) {
      const Labels labels = std::exchange(clustering.partition.labels, {});
      table.columns.push_back({"trial_" + std::to_string(clustering.trial->number),
                               SmallIntegers(labels.begin(), labels.end())});
    }
  }
  return table;
}

Table clusters_table(std::span<const Clustering> clusterings) {
  TableBuilder table("clusters");
  for (const Clustering& clustering : clusterings) {
    for (std::size_t cluster = 0; cluster < clustering.k(); ++cluster) {
      const std::size_t size = clustering.partition.sizes[cluster];
      const Reals means = profile(clustering, cluster);
      table.row().set("trial", clustering.trial->number).set(clustering.trial->target);
      table.set("model", clustering.trial->model()).set("k", whole(clustering.k()));
      table.set("cluster", whole(cluster)).set("rows", whole(size));
      table.set("share", static_cast<double>(size) / clustering.data->rows.rows());
      table.set("mean", std::accumulate(means.begin(), means.end(), 0.0) / means.size());
    }
  }
  return table.finish();
}

Table profiles_table(std::span<const Clustering> clusterings) {
  TableBuilder table("profiles");
  for (const Clustering& clustering : clusterings) {
    for (std::size_t cluster = 0; cluster < clustering.k(); ++cluster) {
      const Reals means = profile(clustering, cluster);
      for (std::size_t column = 0; column < means.size(); ++column) {
        table.row().set("trial", clustering.trial->number).set("cluster", whole(cluster));
        table.set("column", clustering.data->columns[column]).set("mean", means[column]);
      }
    }
  }
  return table.finish();
}

std::vector<Rivals> find_rivals(std::span<const Clustering> clusterings) {
  std::vector<Rivals> rivals;
  for (const Clustering& kmeans : clusterings) {
    const auto ward = std::ranges::find_if(clusterings, [&](const Clustering& other) {
      return other.trial->model() == "ward" && other.data == kmeans.data && other.k() == kmeans.k();
    });
    if (kmeans.trial->model() == "kmeans" && ward != clusterings.end()) {
      rivals.push_back({&*ward, &kmeans});
    }
  }
  return rivals;
}

void set_agreement(TableBuilder& table, const Counts& contingency) {
  const Agreement indices = agreement(contingency);
  table.set("rows", std::reduce(contingency.values().begin(), contingency.values().end()));
  table.set("mutual_information", indices.mutual_information);
  table.set("adjusted_mutual_information", indices.adjusted_mutual_information);
  table.set("adjusted_rand_index", indices.adjusted_rand_index);
}

std::vector<Table> agreement_tables(std::span<const Rivals> rivals) {
  if (rivals.empty()) {
    return {};
  }
  TableBuilder indices("agreement");
  TableBuilder confusion("cluster_confusion");
  for (const auto [ward, kmeans] : rivals) {
    const Counts counts = contingency(ward->partition.labels, kmeans->partition.labels);
    indices.row().set("ward_trial", ward->trial->number).set("kmeans_trial", kmeans->trial->number);
    set_agreement(indices.set(ward->trial->target).set("k", whole(ward->k())), counts);
    for (std::size_t row = 0; row < counts.rows(); ++row) {
      for (std::size_t column = 0; column < counts.columns(); ++column) {
        if (counts(row, column) > 0) {
          confusion.row().set("ward_trial", ward->trial->number);
          confusion.set("kmeans_trial", kmeans->trial->number).set("ward_cluster", whole(row));
          confusion.set("kmeans_cluster", whole(column)).set("rows", counts(row, column));
        }
      }
    }
  }
  return {indices.finish(), confusion.finish()};
}

}  // namespace gridwalk
