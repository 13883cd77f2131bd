#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "engine/search/sequence.hpp"
#include "engine/search/trials.hpp"
#include "tests/support/mock_study.hpp"

namespace gridwalk::testing {

/// A search of the mock study's settings, with no runtime around it.
struct Search {
  std::vector<Block> space;
  std::string sampler;
  std::string pruner = "none";
  std::int64_t trials = 100;
  std::int64_t lag = 8;
  std::uint64_t seed = 1;
  StudyDefinition definition = mock_study();

  Spec spec() const {
    return {
        .seed = seed,
        .evaluation = {{{"folds", 1L}}},
        .search = {{{"sampler", sampler}, {"pruner", pruner}, {"trials", trials}, {"lag", lag}}},
        .space = space,
        .is_steered = true};
  }

  /// The attempts in order. `evaluate` says how a trial ends; the proposal is filled in for it.
  std::vector<Attempt> run(const std::function<Attempt(const Trial&)>& evaluate) const {
    const Spec whole = spec();
    const MockStudy study(whole);
    Sequence sequence(whole, definition, study,
                      make_trials(propose(whole, definition), definition, study, 1),
                      study.metrics().front());
    std::vector<Attempt> attempts;
    std::map<std::uint64_t, std::size_t> places;
    const auto lookup = [&](std::uint64_t key) { return attempts[places.at(key)]; };
    while (const std::optional<Trial> trial = sequence.next(lookup)) {
      places[trial->key] = attempts.size();
      attempts.emplace_back(evaluate(*trial)).proposal = {trial->block, trial->setting};
    }
    return attempts;
  }
};

/// Adds a model that takes just these keys, and a block of the same name that searches them.
inline void add_model(Search& search, const std::string& name,
                      std::map<std::string, Domain> domains) {
  Parameters parameters;
  for (const auto& [key, domain] : domains) {
    const auto* choices = std::get_if<Choices>(&domain);
    const bool is_text =
        choices != nullptr && std::holds_alternative<std::string>(choices->front());
    parameters.push_back({.name = key, .kind = is_text ? Kind::text : Kind::real});
  }
  search.definition.models.push_back({name, parameters});
  domains["model"] = Choices{name};
  search.space.push_back({name, std::move(domains)});
}

}  // namespace gridwalk::testing
