#include "experiments/toolkit/clustering/stored_clusters.hpp"

#include <cmath>
#include <utility>

#include "experiments/toolkit/clustering/tables.hpp"
#include "experiments/toolkit/model_archive.hpp"
#include "kernels/cluster/kmeans.hpp"

namespace gridwalk {

void serialize(auto& archive, StoredClusters& model) {
  archive(model.columns, model.offsets, model.factors, model.centres);
}

Bytes StoredClusters::pack() const {
  return pack_model(*this);
}

StoredClusters StoredClusters::unpack(std::span<const std::byte> bytes) {
  auto model = unpack_model<StoredClusters>(bytes);
  const std::size_t columns = model.columns.size();
  require_sound_model(columns > 0 && model.centres.rows() > 0 &&
                      model.centres.columns() == columns &&
                      model.offsets.size() == model.factors.size() &&
                      (model.factors.empty() || model.factors.size() == columns));
  return model;
}

Table StoredClusters::assign(ClusterData data, int threads) const {
  Matrix<double>& rows = data.rows;
  require_sound_model(rows.columns() == columns.size());
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    for (std::size_t column = 0; column < factors.size(); ++column) {
      rows(row, column) = (rows(row, column) - offsets[column]) / factors[column];
    }
  }
  const Labels labels = nearest_centres(rows, centres, threads);
  Reals distances(labels.size());
  for (std::size_t row = 0; row < labels.size(); ++row) {
    distances[row] = std::sqrt(squared_distance(rows.row(row), centres.row(labels[row])));
  }
  Table table = row_keys_table("predictions", data);
  table.columns.push_back({"cluster", SmallIntegers(labels.begin(), labels.end())});
  table.columns.push_back({"distance", std::move(distances)});
  return table;
}

}  // namespace gridwalk
