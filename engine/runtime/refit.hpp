#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>

#include "engine/store/ledger.hpp"
#include "engine/study/study.hpp"

/// Which trial's model a result file stores, and how it is fitted.

namespace gridwalk {

struct ModelChoice {
  /// Null if there is no such trial. The shape's obstacle then says so.
  const TrialEntry* entry = nullptr;
  RefitShape shape;
};

/// The trial of that number or, with none, the winner of the study's preferred target and split.
ModelChoice choose_model(const Ledger& ledger, const Study& study,
                         std::optional<std::int64_t> number);

/// As `output.model` says. It is empty if that turns the model off.
std::optional<ModelChoice> model_to_store(const Ledger& ledger, const Study& study,
                                          const Spec& spec);

/// Such as "trial 3 (mlp) has no model to store: ...".
std::string describe_obstacle(const ModelChoice& choice);

/// `Study::refit`, for a model that is to be stored. Throws if it is too large for that.
Outcome refit_to_store(const Study& study, const Task& task, const std::stop_token& stop);

/// Tells the user of a finished run which model the file holds. Throws a Failure if one is missing
/// that should be there.
void announce_model(const Ledger& ledger, const Study& study, const Spec& spec,
                    const std::string& file);

}  // namespace gridwalk
