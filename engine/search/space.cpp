#include "engine/search/space.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <span>

#include <fmt/format.h>

#include "engine/study/error.hpp"
#include "engine/study/hash.hpp"

namespace gridwalk {
namespace {

/// Each whole number owns the half unit on either side of it, so the bounds are not shortchanged.
std::pair<double, double> ends_of(const Range& range) {
  const double margin = range.whole ? 0.5 : 0;
  return {range.min - margin, range.max + margin};
}

Value pick_value(const Block& block, const Parameter& parameter, const Pick& pick) {
  const auto picked = [&](const std::string& key, std::size_t item) {
    return pick(key, item, block.domains.at(key));
  };
  if (block.domains.contains(parameter.name)) {
    return checked(parameter, picked(parameter.name, 0));
  }
  if (block.domains.contains(parameter.length_key)) {
    Integers list(std::get<std::int64_t>(picked(parameter.length_key, 0)));
    for (std::size_t item = 0; item < list.size(); ++item) {
      list[item] = std::get<std::int64_t>(picked(parameter.item_key, item));
    }
    return list;
  }
  if (!parameter.fallback) {
    throw InputError(fmt::format("the block '{}' must set {}", block.name, parameter.name));
  }
  return checked(parameter, *parameter.fallback);
}

/// Those of every trial, and of its study, part and model. Views, since each trial asks.
std::array<std::span<const Parameter>, 4> parameter_groups(const StudyDefinition& study,
                                                           std::string_view model,
                                                           std::string_view part) {
  static const Parameters common{
      {.name = "model"},
      {.name = "threads", .kind = Kind::integer, .fallback = 1L, .least = 1, .most = 1024}};
  std::array<std::span<const Parameter>, 4> groups{common, study.parameters};
  if (!study.parts.empty()) {
    const Part& own =
        part.empty() ? study.parts.front() : *std::ranges::find(study.parts, part, &Part::name);
    groups[2] = own.parameters;
  }
  const auto schema = std::ranges::find(study.models, model, &ModelSchema::name);
  if (schema != study.models.end()) {
    groups[3] = schema->parameters;
  }
  return groups;
}

}  // namespace

Parameters trial_parameters(const StudyDefinition& study, std::string_view model,
                            std::string_view part) {
  Parameters parameters;
  for (const std::span<const Parameter> group : parameter_groups(study, model, part)) {
    parameters.insert(parameters.end(), group.begin(), group.end());
  }
  return parameters;
}

Setting target_of(const Setting& setting, const StudyDefinition& study) {
  Setting target;
  const std::string part = setting.has("part") ? setting.text("part") : "";
  if (!part.empty()) {
    target.values["part"] = part;
  }
  const auto groups = parameter_groups(study, setting.text("model"), part);
  for (const Parameter& parameter : std::views::join(groups)) {
    if (parameter.defines_target) {
      target.values[parameter.name] = setting.at(parameter.name);
    }
  }
  return target;
}

const ModelSchema* open_model(const StudyDefinition& study) {
  const auto found = std::ranges::find_if(study.models, &ModelSchema::is_open);
  return found == study.models.end() ? nullptr : &*found;
}

Setting resolve(const Block& block, const StudyDefinition& study, const Pick& pick) {
  const Value model = pick("model", 0, block.domains.at("model"));
  Setting setting;
  if (!block.part.empty()) {
    setting.values["part"] = block.part;
  }
  const auto groups = parameter_groups(study, std::get<std::string>(model), block.part);
  for (const Parameter& parameter : std::views::join(groups)) {
    Value value = pick_value(block, parameter, pick);
    if (!parameter.length_key.empty()) {
      setting.values[parameter.length_key] = std::ssize(std::get<Integers>(value));
    }
    setting.values[parameter.name] = std::move(value);
  }
  if (const ModelSchema* open = open_model(study); open != nullptr && Value(open->name) == model) {
    for (const auto& [key, domain] : block.domains) {
      if (!setting.has(key)) {
        setting.values[key] = pick(key, 0, domain);
      }
    }
  }
  return setting;
}

Value value_in(const Range& range, double share) {
  const auto [low, high] = ends_of(range);
  const double value = range.log ? low * std::pow(high / low, share) : std::lerp(low, high, share);
  const double kept = std::clamp(range.whole ? std::round(value) : value, range.min, range.max);
  return range.whole ? Value(static_cast<std::int64_t>(kept)) : Value(kept);
}

double share_of(const Range& range, double number) {
  const auto [low, high] = ends_of(range);
  return range.log ? std::log(number / low) / std::log(high / low) : (number - low) / (high - low);
}

Value draw(const Random& random, const std::string& key, std::size_t item, const Domain& domain) {
  Random stream = random.keyed(stable_hash(key, item));
  if (const auto* choices = std::get_if<Choices>(&domain)) {
    return (*choices)[stream.below(choices->size())];
  }
  return value_in(std::get<Range>(domain), stream.uniform());
}

}  // namespace gridwalk
