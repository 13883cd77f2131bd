#pragma once

#include <span>

#include "engine/study/table.hpp"
#include "experiments/toolkit/clustering/data.hpp"

namespace gridwalk {

/// A clustering's centres, with what puts new rows on their scale.
struct StoredClusters {
  Texts columns;
  /// As in ClusterData.
  Reals offsets;
  Reals factors;
  Matrix<double> centres;

  Bytes pack() const;
  static StoredClusters unpack(std::span<const std::byte> bytes);

  /// `row`, the keys, the nearest `cluster` and the `distance` to its centre. The rows must be in
  /// their own units, and have these columns.
  Table assign(ClusterData data, int threads) const;
};

}  // namespace gridwalk
