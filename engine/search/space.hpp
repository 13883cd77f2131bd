#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "engine/study/study.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk {

/// A sweep of more settings is refused.
constexpr std::size_t most_settings = 1'000'000;

/// Everything that a trial of this model can set: `model`, `threads`, the study's and the model's.
Parameters trial_parameters(const StudyDefinition& study, std::string_view model,
                            std::string_view part);

/// The model that takes parameters of any name, or null.
const ModelSchema* open_model(const StudyDefinition& study);

/// Chooses a value for a key of the block. `item` counts the draws for a list, as for each layer.
using Pick = std::function<Value(const std::string& key, std::size_t item, const Domain&)>;

/// One whole setting of the block. Keys that the picked model lacks are left out.
Setting resolve(const Block& block, const StudyDefinition& study, const Pick& pick);

/// The part of a setting that says what is predicted.
Setting target_of(const Setting& setting, const StudyDefinition& study);

/// The value that lies a share of the way through the range, and the share at which a number lies.
Value value_in(const Range& range, double share);
double share_of(const Range& range, double number);

/// A uniform draw. Each key and item has its own stream, so a new key moves no other's draws.
Value draw(const Random& random, const std::string& key, std::size_t item, const Domain& domain);

}  // namespace gridwalk
