#include "experiments/patterns/study.hpp"

#include <algorithm>
#include <utility>

#include <fmt/ranges.h>

#include "engine/page/pictures.hpp"
#include "engine/study/error.hpp"
#include "experiments/patterns/describe.hpp"
#include "experiments/patterns/protocol.hpp"
#include "experiments/patterns/shares.hpp"
#include "experiments/patterns/synthesize.hpp"
#include "experiments/toolkit/clustering/clustering_study.hpp"
#include "experiments/toolkit/clustering/stored_clusters.hpp"
#include "experiments/toolkit/input/data_options.hpp"
#include "experiments/toolkit/memo.hpp"

namespace gridwalk {
namespace patterns {
namespace {

constexpr std::string_view builtin_spec =
#include "experiments/patterns/spec.toml.inc"
    ;
constexpr std::string_view pictures =
#include "experiments/patterns/pictures.toml.inc"
    ;

MissingDays missing_days_of(const Options& data) {
  const std::string& name = data.text("missing_days");
  if (name == "zero") {
    return MissingDays::zero;
  }
  return name == "trim" ? MissingDays::trim : MissingDays::drop;
}

Rows rows_for(const Trial& trial, const Cohort& cohort, MissingDays missing_days, int threads) {
  return trial.setting.text("period") == "week" ? weekly_rows(cohort, missing_days, threads)
                                                : yearly_rows(cohort, threads);
}

Predictions assign_periods(const PredictionRequest& request) {
  const Options& data = request.spec.data;
  const int threads = request.resources.threads;
  const Cohort cohort = read_cohort(data, request.sources, threads);
  Rows rows = rows_for(request.trial, cohort, missing_days_of(data), threads);
  if (rows.periods.empty()) {
    throw InputError(fmt::format("{}: data.missing_days = \"{}\" leaves no week",
                                 fmt::join(data.texts("path"), ", "), data.text("missing_days")));
  }
  return {StoredClusters::unpack(request.pieces.front()).assign(std::move(rows.data), threads),
          cohort.notes};
}

class PatternsStudy final : public ClusteringStudy {
 public:
  PatternsStudy(const Spec& spec, Sources& sources, const Resources& resources)
      : ClusteringStudy(spec),
        cohort_(read_cohort(spec.data, sources, resources.threads)),
        missing_days_(missing_days_of(spec.data)),
        threads_(resources.threads) {
    const auto count = [&](MissingDays rule) { return find_weeks(cohort_, rule).size(); };
    const std::size_t weeks = count(missing_days_);
    const std::size_t all = missing_days_ == MissingDays::zero ? weeks : count(MissingDays::zero);
    cohort_.notes.push_back(fmt::format("Weeks: {}. Left out by data.missing_days = \"{}\": {}.",
                                        weeks, spec.data.text("missing_days"), all - weeks));
  }

  Texts notes() const override { return cohort_.notes; }

 private:
  const Rows& rows_of(const Trial& trial) const {
    return rows_.get(trial.setting.text("period"), [&] {
      return std::make_unique<Rows>(rows_for(trial, cohort_, missing_days_, threads_));
    });
  }

  const ClusterData& data(const Trial& trial) const override { return rows_of(trial).data; }

  std::vector<Table> describe(std::span<const Clustering> clusterings, Table& clusters,
                              const Resources& resources) const override {
    std::vector<Grouping> groupings;
    for (const Clustering& clustering : clusterings) {
      groupings.push_back({&clustering, &rows_of(*clustering.trial)});
    }
    const PermutationOptions permutation{
        .permutations = static_cast<int>(evaluation().integer("permutations")),
        .seed = seed(),
        .threads = resources.threads,
        .stop = resources.stop};
    std::vector<Table> tables = describe_clusters(cohort_, groupings, clusters, permutation);
    std::ranges::move(share_tables(cohort_, groupings), std::back_inserter(tables));
    tables.push_back(
        protocol_table(clusterings,
                       {.parts = static_cast<std::size_t>(evaluation().integer("parts")),
                        .sampled = static_cast<std::size_t>(evaluation().integer("sampled_parts")),
                        .seed = seed()},
                       resources));
    tables.push_back(pictures_table(pictures));
    std::erase_if(tables, [](const Table& table) { return table.rows() == 0; });
    return tables;
  }

  Cohort cohort_;
  MissingDays missing_days_;
  int threads_;
  Memo<Rows> rows_;
};

Parameter count(const char* name, std::int64_t fallback, double least) {
  return {.name = name, .kind = Kind::integer, .fallback = fallback, .least = least, .most = 1e6};
}

}  // namespace
}  // namespace patterns

StudyDefinition patterns_study() {
  using patterns::count;
  return {.name = "patterns",
          .summary = "Weekly and yearly patterns in daily steps, by exact Ward and k-means",
          .builtin_spec = patterns::builtin_spec,
          .data_options = data_options(
              {{.name = "missing_days", .fallback = "trim", .choices = {"zero", "trim", "drop"}}}),
          .evaluation_options = clustering_options(
              {count("parts", 20, 1), count("sampled_parts", 5, 0), count("permutations", 999, 1)}),
          .parameters = {{.name = "period",
                          .fallback = "week",
                          .choices = {"week", "year"},
                          .defines_target = true}},
          .models = clustering_models(),
          .load =
              [](const Spec& spec, Sources& sources, const Resources& resources) {
                return std::make_unique<patterns::PatternsStudy>(spec, sources, resources);
              },
          .synthesize = patterns::synthesize,
          .predict = patterns::assign_periods};
}

}  // namespace gridwalk
