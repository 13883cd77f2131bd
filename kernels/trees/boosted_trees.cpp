#include "kernels/trees/boosted_trees.hpp"

#include <cmath>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <xgboost/c_api.h>

#include "kernels/core/levels.hpp"
#include "kernels/core/stop.hpp"
#include "kernels/core/targets.hpp"
#include "kernels/trees/sparse_rows.hpp"

namespace gridwalk {
namespace {

using trees::SparseRows;
using Handle = std::unique_ptr<void, int (*)(void*)>;

void check(int status) {
  if (status != 0) {
    // A stack trace follows the first line.
    const std::string message = XGBGetLastError();
    throw std::runtime_error("XGBoost: " + message.substr(0, message.find('\n')));
  }
}

/// NumPy's array interface, in which XGBoost takes its arrays.
template <class T>
std::string interface_of(const std::vector<T>& values) {
  return fmt::format(R"({{"data":[{},true],"shape":[{}],"typestr":"<{}{}","version":3}})",
                     reinterpret_cast<std::uintptr_t>(values.data()), values.size(),
                     std::is_integral_v<T> ? 'u' : 'f', sizeof(T));
}

/// The loss, and where boosting starts.
struct Objective {
  const char* name;
  /// Of our outputs. XGBoost has them all, but for the first of two classes.
  std::vector<double> base;
  std::size_t first_output = 0;
  std::vector<float> labels;
  /// What XGBoost's outputs start from, and what a unit of theirs is in ours.
  std::vector<float> margins;
  double scale = 1;
};

Objective for_classes(const Targets& targets, std::size_t rows) {
  const std::vector<double> totals = class_weights(targets, rows);
  const bool is_binary = targets.classes == 2;
  Objective objective{.name = is_binary ? "binary:logistic" : "multi:softprob",
                      .first_output = is_binary ? 1U : 0U,
                      .labels = {targets.labels.begin(), targets.labels.end()}};
  for (const double total : totals) {
    objective.base.push_back(std::log(total / totals.front()));
  }
  for (std::size_t row = 0; row < rows; ++row) {
    objective.margins.insert(objective.margins.end(),
                             objective.base.begin() + objective.first_output, objective.base.end());
  }
  return objective;
}

/// XGBoost works in single precision and ignores gains under 1e-6, so it gets standardised values.
Objective for_numbers(const Targets& targets, std::size_t rows) {
  const double mean = mean_value(targets);
  double variance = 0;
  for (const double value : targets.values) {
    variance += (value - mean) * (value - mean) / rows;
  }
  Objective objective{.name = "reg:squarederror",
                      .base = {mean},
                      .margins = std::vector<float>(rows),
                      .scale = variance > 0 ? std::sqrt(variance) : 1};
  for (const double value : targets.values) {
    objective.labels.push_back((value - mean) / objective.scale);
  }
  return objective;
}

Handle make_matrix(const SparseRows& rows, const Targets& targets, const Objective& objective,
                   int threads) {
  DMatrixHandle made = nullptr;
  check(XGDMatrixCreateFromCSR(
      interface_of(rows.first_cell).c_str(), interface_of(rows.cell_columns).c_str(),
      interface_of(rows.cell_values).c_str(), rows.columns.size(),
      fmt::format(R"({{"missing":NaN,"nthread":{}}})", threads).c_str(), &made));
  Handle matrix(made, XGDMatrixFree);
  const auto set = [&](const char* field, const std::vector<float>& values) {
    check(XGDMatrixSetInfoFromInterface(made, field, interface_of(values).c_str()));
  };
  set("label", objective.labels);
  set("base_margin", objective.margins);
  if (!targets.weights.empty()) {
    set("weight", {targets.weights.begin(), targets.weights.end()});
  }
  return matrix;
}

Handle make_booster(DMatrixHandle matrix, const Objective& objective,
                    const BoostingOptions& options) {
  BoosterHandle made = nullptr;
  check(XGBoosterCreate(&matrix, 1, &made));
  Handle booster(made, XGBoosterFree);
  const auto set = [&](const char* name, const auto& value) {
    check(XGBoosterSetParam(made, name, fmt::format("{}", value).c_str()));
  };
  set("verbosity", 0);
  set("objective", objective.name);
  if (objective.base.size() > 2) {
    set("num_class", objective.base.size());
  }
  set("base_score", 0.5);  // The margins replace it, but newer versions would estimate one.
  set("tree_method", "hist");
  set("max_depth", options.depth);
  set("eta", options.learning_rate);
  set("lambda", options.l2);
  set("subsample", options.row_share);
  set("seed", static_cast<std::int64_t>(options.seed));
  set("nthread", options.threads);
  return booster;
}

/// From XGBoost's model schema: a row goes left if its value is below the condition, or is absent
/// and `default_left` is set. A leaf has no left child, and its value in place of a condition.
Tree copy_tree(const nlohmann::json& source, std::span<const SparseRows::Column> columns,
               double scale) {
  using Marks = SparseRows::Column::Marks;
  Tree tree;
  std::vector<std::pair<std::size_t, std::uint32_t>> pending{{0, 0}};
  while (!pending.empty()) {
    const auto [theirs, ours] = pending.back();
    pending.pop_back();
    const auto field = [&source, node = theirs](const char* name) -> const nlohmann::json& {
      return source.at(name).at(node);
    };
    const auto condition = field("split_conditions").get<float>();
    const auto left = field("left_children").get<int>();
    if (left < 0) {
      tree.close(ours).front() = scale * condition;
      continue;
    }
    const auto right = field("right_children").get<int>();
    const SparseRows::Column& column = columns[field("split_indices").get<std::size_t>()];
    KeyRange range{0, order_key(condition) - 1};
    std::pair children{left, right};
    if (column.marks != Marks::number) {
      range = {column.level, 0};
      const int if_marked = condition > 1 ? left : right;
      const int if_absent = field("default_left").get<int>() != 0 ? left : right;
      children = column.marks == Marks::level ? std::pair(if_marked, if_absent)
                                              : std::pair(if_absent, if_marked);
    }
    const std::uint32_t next = tree.split(ours, column.input, range);
    pending.emplace_back(children.second, next + 1);
    pending.emplace_back(children.first, next);
  }
  return tree;
}

}  // namespace

TreeEnsemble fit_boosted_trees(const Features& features, const Targets& targets,
                               const BoostingOptions& options, const std::stop_token& stop) {
  check_targets(targets, features.rows);
  const Objective objective = targets.classes == 0 ? for_numbers(targets, features.rows)
                                                   : for_classes(targets, features.rows);
  TreeEnsemble model{.layouts = layouts_of(features),
                     .base = objective.base,
                     .sums_log_odds = targets.classes > 0};
  SparseRows rows(features);
  if (rows.columns.empty() || options.trees == 0) {
    return model;
  }
  const Handle matrix = make_matrix(rows, targets, objective, options.threads);
  // XGBoost has copied the cells, so ours are freed.
  const std::vector<SparseRows::Column> columns = SparseRows(std::move(rows)).columns;
  const Handle booster = make_booster(matrix.get(), objective, options);
  for (std::size_t round = 0; round < options.trees; ++round) {
    throw_if_stopped(stop);
    check(XGBoosterUpdateOneIter(booster.get(), round, matrix.get()));
  }

  bst_ulong length = 0;
  const char* text = nullptr;
  check(XGBoosterSaveModelToBuffer(booster.get(), R"({"format":"json"})", &length, &text));
  const auto document = nlohmann::json::parse(text, text + length);
  const auto& fitted = document.at("learner").at("gradient_booster").at("model");
  for (std::size_t index = 0; index < fitted.at("trees").size(); ++index) {
    model.trees.push_back(copy_tree(fitted.at("trees").at(index), columns, objective.scale));
    model.trees.back().first_output =
        objective.first_output + fitted.at("tree_info").at(index).get<std::size_t>();
  }
  return model;
}

}  // namespace gridwalk
