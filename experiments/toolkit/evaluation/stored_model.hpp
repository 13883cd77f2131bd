#pragma once

#include <span>
#include <vector>

#include "engine/study/study.hpp"
#include "experiments/toolkit/evaluation/decoder.hpp"
#include "experiments/toolkit/evaluation/encoder.hpp"
#include "experiments/toolkit/evaluation/model.hpp"

namespace gridwalk {

/// All that a model of the catalogue needs to predict from raw inputs, with no training rows.
struct StoredModel {
  /// Empty in regression.
  Texts classes;
  std::vector<KnownBlock> encoder;
  /// From `FittedModel::save`. There are none if the rows were of one class.
  Bytes weights;
  Decoder decoder;

  Bytes pack() const;
  static StoredModel unpack(std::span<const std::byte> bytes);

  /// It finds its variables by name, in the blocks that it had in training. Throws InputError if
  /// one is missing or of another kind, and adds a note if some hold unseen categories.
  Forecast forecast(const Model& model, const Inputs& inputs, const Rows& rows,
                    const Resources& resources, Texts& notes) const;
};

/// Adds `prediction` and each `p_CLASS` to a table that says what each of the rows is.
void add_predictions(const PredictionRequest& request, const StoredModel& model,
                     const Inputs& inputs, Predictions& predictions);

/// `participant`, `time` and the predictions, for each row of a problem. It reads no target.
Predictions predict_problem(const PredictionRequest& request, const Problem& problem, Texts notes);

}  // namespace gridwalk
