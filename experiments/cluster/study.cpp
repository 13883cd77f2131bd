#include "experiments/cluster/study.hpp"

#include <array>
#include <utility>

#include <fmt/format.h>

#include "engine/page/pictures.hpp"
#include "experiments/cluster/read.hpp"
#include "experiments/toolkit/clustering/clustering_study.hpp"
#include "experiments/toolkit/clustering/stored_clusters.hpp"
#include "experiments/toolkit/input/files.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk {
namespace {

constexpr std::string_view builtin_spec =
#include "experiments/cluster/spec.toml.inc"
    ;
constexpr std::string_view pictures =
#include "experiments/cluster/pictures.toml.inc"
    ;

class ClusterStudy final : public ClusteringStudy {
 public:
  ClusterStudy(const Spec& spec, Sources& sources, const Resources& resources)
      : ClusteringStudy(spec),
        dataset_(cluster::read_dataset(spec.data, sources, resources.threads)) {}

  Texts notes() const override { return dataset_.notes; }

 private:
  const ClusterData& data(const Trial& /*trial*/) const override { return dataset_.data; }

  std::vector<Table> describe(std::span<const Clustering> /*clusterings*/, Table& /*clusters*/,
                              const Resources& /*resources*/) const override {
    return {pictures_table(pictures)};
  }

  cluster::Dataset dataset_;
};

Predictions assign_rows(const PredictionRequest& request) {
  const StoredClusters model = StoredClusters::unpack(request.pieces.front());
  const int threads = request.resources.threads;
  cluster::Dataset dataset =
      cluster::read_new_rows(request.spec.data, model.columns, request.sources, threads);
  return {model.assign(std::move(dataset.data), threads), std::move(dataset.notes)};
}

/// Four groups of unequal size and spread. The `group` column names them, and is no input.
void synthesize(const SyntheticRequest& request) {
  constexpr std::array<std::array<double, 3>, 4> centres{
      {{0, 0, 0}, {6, 0, 1}, {0, 7, 2}, {5, 5, 8}}};
  const int rows = request.size == SyntheticSize::paper ? 1'000'000 : 2'000;
  Random random(request.seed);
  std::string text = "group,x,y,z\n";
  for (int row = 0; row < rows; ++row) {
    const std::size_t group = random.below(6) % centres.size();
    text += static_cast<char>('a' + group);
    for (const double centre : centres[group]) {
      text += fmt::format(",{:.5f}", centre + (0.8 + 0.15 * group) * random.normal());
    }
    text += '\n';
  }
  write_text(request.folder / "points.csv", text);
}

}  // namespace

StudyDefinition cluster_study() {
  return {.name = "cluster",
          .summary = "Cluster the rows of any numeric table, by exact Ward and k-means",
          .builtin_spec = builtin_spec,
          .data_options = cluster::dataset_options(),
          .evaluation_options = clustering_options(),
          .models = clustering_models(),
          .load =
              [](const Spec& spec, Sources& sources, const Resources& resources) {
                return std::make_unique<ClusterStudy>(spec, sources, resources);
              },
          .synthesize = synthesize,
          .predict = assign_rows};
}

}  // namespace gridwalk
