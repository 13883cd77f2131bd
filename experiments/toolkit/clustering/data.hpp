#pragma once

#include <string>
#include <vector>

#include "engine/study/table.hpp"
#include "engine/study/trial.hpp"
#include "kernels/cluster/rows.hpp"

namespace gridwalk {

/// One set of rows to cluster.
struct ClusterData {
  /// What a row is, such as "week". It tells the tables of several sets apart.
  std::string name = "row";
  Matrix<double> rows;
  Texts columns;
  /// Say whose each row is, and from when.
  std::vector<Column> keys;
  /// Each row's place in the input, from 0, if some were left out.
  Integers places;
  /// If the rows are scaled: a value in its own unit is offset + factor × scaled.
  Reals offsets;
  Reals factors;
};

/// What a complete trial found.
struct Clustering {
  const Trial* trial = nullptr;
  const ClusterData* data = nullptr;
  Partition partition;

  std::size_t k() const { return partition.sizes.size(); }
};

}  // namespace gridwalk
