#include "experiments/toolkit/clustering/clustering_study.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "engine/search/trials.hpp"
#include "experiments/toolkit/clustering/stored_clusters.hpp"
#include "experiments/toolkit/clustering/tables.hpp"
#include "kernels/cluster/kmeans.hpp"
#include "kernels/cluster/silhouette.hpp"
#include "kernels/cluster/ward.hpp"
#include "kernels/core/parallel.hpp"
#include "kernels/core/stop.hpp"

namespace gridwalk {
namespace {

bool is_ward(const Trial& trial) {
  return trial.model() == "ward";
}

/// It stops counting at `enough`.
std::size_t count_distinct(const Matrix<double>& rows, std::size_t enough) {
  const auto before = [&](std::size_t a, std::size_t b) {
    return std::ranges::lexicographical_compare(rows.row(a), rows.row(b));
  };
  std::set<std::size_t, decltype(before)> distinct(before);
  for (std::size_t row = 0; row < rows.rows() && distinct.size() < enough; ++row) {
    distinct.insert(row);
  }
  return distinct.size();
}

/// `count` of the rows, in order, with each choice as likely as any other.
std::vector<std::uint32_t> draw_rows(std::size_t rows, std::size_t count, Random random) {
  std::vector<std::uint32_t> drawn;
  for (std::uint32_t row = 0; drawn.size() < count; ++row) {
    if (random.below(rows - row) < count - drawn.size()) {
      drawn.push_back(row);
    }
  }
  return drawn;
}

KMeans fit_kmeans(const Matrix<double>& rows, const Task& task, const std::stop_token& stop) {
  const Setting& setting = task.trial.setting;
  return kmeans(rows, setting.integer("k"),
                {.restarts = static_cast<int>(setting.integer("restarts")),
                 .max_iterations = static_cast<int>(setting.integer("max_iterations")),
                 .tolerance = setting.real("tolerance"),
                 .seed = task.seed,
                 .threads = task.threads,
                 .stop = stop});
}

}  // namespace

std::vector<ModelSchema> clustering_models() {
  const Parameter k{.name = "k", .kind = Kind::integer, .least = 1, .most = 1e9};
  const KMeansOptions usual;
  const auto count = [](const char* name, std::int64_t fallback) {
    return Parameter{
        .name = name, .kind = Kind::integer, .fallback = fallback, .least = 1, .most = 1e6};
  };
  return {{"ward", {k}},
          {"kmeans",
           {k,
            count("restarts", usual.restarts),
            count("max_iterations", usual.max_iterations),
            {.name = "tolerance", .kind = Kind::real, .fallback = usual.tolerance, .least = 0}}}};
}

Parameters clustering_options(const Parameters& own) {
  Parameters options{{.name = "silhouette_rows", .kind = Kind::integer, .least = 3}};
  options.insert(options.end(), own.begin(), own.end());
  return options;
}

std::vector<Metric> ClusteringStudy::metrics() const {
  // Inertia always falls as k grows, so it cannot rank.
  return {{"silhouette", true}, {"inertia", false}};
}

std::size_t ClusteringStudy::silhouette_size(const ClusterData& data) const {
  const std::size_t most = evaluation_.has("silhouette_rows")
                               ? evaluation_.integer("silhouette_rows")
                               : cheap_silhouette_rows(data.rows.columns());
  return std::min(most, data.rows.rows());
}

std::vector<TrialShape> ClusteringStudy::shapes(const Trial& trial) const {
  const ClusterData& set = data(trial);
  const std::size_t k = trial.setting.integer("k");
  const std::size_t rows = set.rows.rows();
  const double values = set.rows.values().size();
  const double sampled = silhouette_size(set);
  const double passes = is_ward(trial) ? 5 : 2.0 * k * trial.setting.integer("restarts");
  TrialShape shape{
      .rows = static_cast<std::int64_t>(rows),
      .cost = 1e-9 * values * passes + 2e-11 * sampled * sampled * (set.rows.columns() + 17),
      .memory_bytes = rows * (is_ward(trial) ? 16 : 40 + 8 * std::log(k))};
  if (sampled < rows) {
    shape.note = fmt::format(
        "Silhouettes are taken on a seeded sample of {} of the {} {}s; evaluation.silhouette_rows "
        "sets its size.",
        sampled, rows, set.name);
  }
  if (k > rows) {
    shape.skipped = fmt::format("k is {}, but the number of {}s is {}", k, set.name, rows);
  } else if (const std::size_t distinct = count_distinct(set.rows, k); distinct < k) {
    if (is_ward(trial)) {
      shape.note = fmt::format(
          "The number of distinct {}s is {}. Ward cuts with a greater k part equal ones.", set.name,
          distinct);
    } else {
      shape.skipped =
          fmt::format("k is {}, but the number of distinct {}s is {}", k, set.name, distinct);
    }
  }
  return {shape};
}

void ClusteringStudy::prepare(std::span<const Trial> trials, Team& team,
                              const Resources& resources) {
  prepared_.clear();
  for (const Trial& trial : trials) {
    const ClusterData& set = data(trial);
    Prepared& prepared = prepared_[&set];
    if (prepared.silhouette_rows.empty()) {
      prepared.silhouette_rows = draw_rows(set.rows.rows(), silhouette_size(set), Random(seed_));
    }
    if (is_ward(trial) && !prepared.tree) {
      Stopwatch stopwatch(resources.threads);
      prepared.tree =
          ward(set.rows, {.threads = resources.threads, .team = &team, .stop = resources.stop});
      prepared.tree_time = stopwatch.lap();
    }
  }
}

Partition ClusteringStudy::find_clusters(const Task& task, const std::stop_token& stop,
                                         Outcome& outcome) const {
  const ClusterData& set = data(task.trial);
  const Prepared& prepared = prepared_.at(&set);
  Stopwatch stopwatch(task.threads);
  Partition partition;
  if (is_ward(task.trial)) {
    partition = cut(*prepared.tree, task.trial.setting.integer("k"), set.rows, task.threads);
    outcome.train = stopwatch.lap();
    outcome.train.wall_seconds += prepared.tree_time.wall_seconds;
    outcome.train.cpu_seconds += prepared.tree_time.cpu_seconds;
  } else {
    KMeans fit = fit_kmeans(set.rows, task, stop);
    outcome.train = stopwatch.lap();
    outcome.iterations = fit.iterations;
    partition = std::move(fit.partition);
    // As `restore` will: a row midway between two centres goes to the lower number.
    partition.labels = nearest_centres(set.rows, partition.centres, task.threads);
    outcome.predict = stopwatch.lap();
  }
  return partition;
}

Outcome ClusteringStudy::run(const Task& task, const std::stop_token& stop) const {
  const ClusterData& set = data(task.trial);
  const Prepared& prepared = prepared_.at(&set);
  Outcome outcome{.train_rows = static_cast<std::int64_t>(set.rows.rows()),
                  .test_rows = std::ssize(prepared.silhouette_rows)};
  const Partition partition = find_clusters(task, stop, outcome);
  outcome.details = to_bytes(partition.centres.values());
  centres_.get(std::to_string(task.trial.key),
               [&] { return std::make_unique<Matrix<double>>(partition.centres); });

  Labels sampled;
  for (const auto row : prepared.silhouette_rows) {
    sampled.push_back(partition.labels[row]);
  }
  outcome.scores = {{"inertia", partition.inertia},
                    {"silhouette", silhouette(select_rows(set.rows, prepared.silhouette_rows),
                                              sampled, task.threads, stop)}};
  return outcome;
}

/// The one fold has seen all rows, and the tables describe its clusters, so those are the model.
Outcome ClusteringStudy::refit(const Task& task, const std::stop_token& stop) const {
  const ClusterData& set = data(task.trial);
  Outcome outcome{.train_rows = static_cast<std::int64_t>(set.rows.rows())};
  const Matrix<double>& centres = centres_.get(std::to_string(task.trial.key), [&] {
    Task fold = make_task(task.trial, 0, seed_);
    fold.threads = task.threads;
    return std::make_unique<Matrix<double>>(find_clusters(fold, stop, outcome).centres);
  });
  outcome.model = StoredClusters{set.columns, set.offsets, set.factors, centres}.pack();
  return outcome;
}

/// Labels are too many to keep with every task, and are quickly found again.
Partition ClusteringStudy::restore(const CompleteTrial& trial, int threads) const {
  const ClusterData& set = data(*trial.trial);
  const std::size_t k = trial.trial->setting.integer("k");
  if (is_ward(*trial.trial)) {
    return cut(*prepared_.at(&set).tree, k, set.rows, threads);
  }
  Matrix<double> centres(k, set.rows.columns());
  std::ranges::copy(from_bytes<double>(trial.folds.front()->details), centres.values().begin());
  return make_partition(set.rows, nearest_centres(set.rows, centres, threads), centres, threads);
}

std::vector<Table> ClusteringStudy::summarise(std::span<const CompleteTrial> trials,
                                              const Resources& resources) const {
  if (trials.empty()) {
    return {};
  }
  std::vector<Clustering> clusterings(trials.size());
  parallel_for(trials.size(), resources.threads, [&](std::size_t index) {
    throw_if_stopped(resources.stop);
    const Trial* trial = trials[index].trial;
    clusterings[index] = {trial, &data(*trial),
                          restore(trials[index], trials.size() == 1 ? resources.threads : 1)};
  });
  std::ranges::sort(clusterings, {}, [](const Clustering& one) { return one.trial->number; });

  std::vector<Table> tables{clusters_table(clusterings), profiles_table(clusterings)};
  std::ranges::move(describe(clusterings, tables.front(), resources), std::back_inserter(tables));
  std::ranges::move(agreement_tables(find_rivals(clusterings)), std::back_inserter(tables));

  // Sets of rows differ in length, so each has its own tables. The first by name has the plain
  // names.
  std::map<std::string, const ClusterData*> sets;
  for (const Clustering& clustering : clusterings) {
    sets[clustering.data->name] = clustering.data;
  }
  for (const auto& [name, set] : sets) {
    const Prepared& prepared = prepared_.at(set);
    const std::string labels = name == sets.begin()->first ? "labels" : "labels_" + name;
    tables.push_back(labels_table(labels, *set, prepared.silhouette_rows, clusterings));
    if (prepared.tree) {
      tables.push_back(linkage_table(name == sets.begin()->first ? "linkage" : "linkage_" + name,
                                     *prepared.tree));
    }
  }
  return tables;
}

Table ClusteringStudy::rows(const Trial& trial) const {
  const ClusterData& set = data(trial);
  Table table{"rows", set.keys};
  for (std::size_t column = 0; column < set.columns.size(); ++column) {
    Reals cells(set.rows.rows());
    for (std::size_t row = 0; row < cells.size(); ++row) {
      cells[row] = set.rows(row, column);
    }
    table.columns.push_back({set.columns[column], std::move(cells)});
  }
  return table;
}

}  // namespace gridwalk
