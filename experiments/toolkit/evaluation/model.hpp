#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string_view>
#include <vector>

#include "engine/study/study.hpp"
#include "experiments/toolkit/evaluation/problem.hpp"
#include "experiments/toolkit/evaluation/splits.hpp"
#include "kernels/core/features.hpp"

namespace gridwalk {

struct Examples {
  Features features;
  Targets targets;
};

using Predict = std::function<Forecast(const Features&)>;

struct FitRequest {
  const Setting& setting;
  const Examples& training;
  /// Only for a model that stops early: rows split off from the training part, encoded alike.
  /// Null if the training part is too small to spare any.
  const Examples* validation = nullptr;
  std::uint64_t seed = 0;
  int threads = 1;
  std::stop_token stop;
  /// Set where the trial may be pruned. A model that trains in epochs calls it after each, with a
  /// way to predict from its weights so far, and finishes if it gives false.
  std::function<bool(std::int64_t epoch, const Predict&)> may_go_on;
  /// The task's. It may be null.
  Checkpoint* checkpoint = nullptr;

  Resources resources() const { return {threads, stop}; }
};

struct FittedModel {
  Predict predict;
  /// The weights, for `Model::load`.
  std::function<Bytes()> save;
  std::int64_t epochs = 0;
  std::int64_t iterations = 0;
  /// By epoch, for a network.
  std::vector<double> training_losses;
  std::vector<double> validation_losses;
};

/// The size of one fit, known before any row is encoded.
struct FitSize {
  double rows = 0;
  /// Values in a row before encoding, and columns after.
  double variables = 0;
  double columns = 0;
  /// Values over the entries of all blocks, which is less than rows × variables if rows share them.
  double cells = 0;
  /// 0 in regression.
  double classes = 0;
};

struct FitNeeds {
  /// A rough guess at seconds.
  double cost = 0;
  /// Beyond the encoded rows.
  double memory_bytes = 0;
};

/// An entry of the catalogue.
struct Model {
  ModelSchema schema;
  bool classifies = true;
  bool regresses = false;
  std::function<FittedModel(const FitRequest&)> fit;
  std::function<Predict(std::span<const std::byte> saved, const Resources&)> load;
  std::function<FitNeeds(const Setting&, const FitSize&)> needs;
  /// Optional. Whether this setting wants validation rows.
  std::function<bool(const Setting&)> stops_early;
  /// Optional. Foretells the time of the fit from a short measurement, for `plan`.
  std::function<TimeEstimate(const FitRequest&)> estimate;
};

struct OutsideRun {
  Forecast forecast;
  Timing train;
  Timing predict;
  std::optional<double> cost;
};

/// A model that is not in the catalogue. It gets its rows unencoded, and fits and predicts at once.
struct OutsideModel {
  std::function<OutsideRun(const Task&, const Problem&, const Split&, const std::stop_token&)> run;
  std::function<void(const Trial&, TrialShape&)> add_needs;
};

inline constexpr const char* outside_model_obstacle =
    "it is your own program, which keeps its model to itself. Run the program with that trial's "
    "parameters, or name a trial of a built-in model";

const std::vector<Model>& catalogue();

/// Null for a name that is not in the catalogue, such as a baseline's.
const Model* find_model(std::string_view name);

}  // namespace gridwalk
