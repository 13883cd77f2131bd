#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "engine/study/study.hpp"
#include "experiments/toolkit/clustering/data.hpp"
#include "experiments/toolkit/memo.hpp"
#include "kernels/cluster/linkage.hpp"

namespace gridwalk {

/// `ward` and `kmeans`.
std::vector<ModelSchema> clustering_models();

/// The keys of [evaluation]: `silhouette_rows`, then the study's own.
Parameters clustering_options(const Parameters& own = {});

/// Ward and k-means on rows that a subclass provides. One Ward tree is built for each set of rows,
/// by all ranks together, and its trials only cut it.
class ClusteringStudy : public Study {
 public:
  explicit ClusteringStudy(const Spec& spec) : seed_(spec.seed), evaluation_(spec.evaluation) {}

  std::vector<Metric> metrics() const override;
  std::vector<TrialShape> shapes(const Trial& trial) const override;
  void prepare(std::span<const Trial> trials, Team& team, const Resources& resources) override;
  Outcome run(const Task& task, const std::stop_token& stop) const override;
  RefitShape refit_shape(const Trial& /*trial*/) const override { return {}; }
  /// The `model` is StoredClusters.
  Outcome refit(const Task& task, const std::stop_token& stop) const override;
  std::vector<Table> summarise(std::span<const CompleteTrial> trials,
                               const Resources& resources) const override;
  Table rows(const Trial& trial) const override;

 protected:
  /// The same object for all trials of one target.
  virtual const ClusterData& data(const Trial& trial) const = 0;

  /// The study's own tables. It may add columns to `clusters`, which has a row for each cluster.
  virtual std::vector<Table> describe(std::span<const Clustering> /*clusterings*/,
                                      Table& /*clusters*/, const Resources& /*resources*/) const {
    return {};
  }

  std::uint64_t seed() const { return seed_; }
  const Options& evaluation() const { return evaluation_; }

 private:
  /// What the trials of one set of rows share.
  struct Prepared {
    /// The same for every trial, so that their silhouettes can be compared.
    std::vector<std::uint32_t> silhouette_rows;
    std::optional<Linkage> tree;
    Timing tree_time;
  };

  std::size_t silhouette_size(const ClusterData& data) const;
  /// Sets the outcome's timings and iterations.
  Partition find_clusters(const Task& task, const std::stop_token& stop, Outcome& outcome) const;
  Partition restore(const CompleteTrial& trial, int threads) const;

  std::uint64_t seed_;
  Options evaluation_;
  std::map<const ClusterData*, Prepared> prepared_;
  /// Of the trials that ran on this rank, by key, so that their refit costs nothing.
  Memo<Matrix<double>> centres_;
};

}  // namespace gridwalk
