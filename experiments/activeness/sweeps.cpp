#include "experiments/activeness/sweeps.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

#include <fmt/ranges.h>

#include "engine/search/space.hpp"

namespace gridwalk::activeness {
namespace {

bool contains(const Domain& domain, const Value& value) {
  if (const auto* choices = std::get_if<Choices>(&domain)) {
    return std::ranges::contains(*choices, value);
  }
  const auto* whole = std::get_if<std::int64_t>(&value);
  const double number = whole != nullptr ? *whole : std::get<double>(value);
  return std::get<Range>(domain).min <= number && number <= std::get<Range>(domain).max;
}

/// Each of the block's models on its own, with a choice of one for each parameter left unstated.
void spell_out(const Block& block, const StudyDefinition& study, std::vector<Block>& blocks) {
  for (const Value& model : std::get<Choices>(block.domains.at("model"))) {
    Block& added = blocks.emplace_back(block);
    added.domains["model"] = Choices{model};
    for (const Parameter& parameter :
         trial_parameters(study, std::get<std::string>(model), block.part)) {
      if (parameter.fallback) {
        added.domains.try_emplace(parameter.name, Choices{*parameter.fallback});
      }
    }
  }
}

/// The block's values of a length. A few multiples of `unit` stand for a range.
Integers values_of(const Block& block, const std::string& name, std::int64_t unit) {
  const auto found = block.domains.find(name);
  Integers values;
  if (const auto* range = std::get_if<Range>(&found->second)) {
    for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0}) {
      values.push_back(std::max(1L, std::lround(std::lerp(range->min, range->max, share)) / unit) *
                       unit);
    }
    return values;
  }
  for (const Value& choice : std::get<Choices>(found->second)) {
    values.push_back(std::get<std::int64_t>(choice));
  }
  return values;
}

void add_lengths(const Block& block, std::int64_t step, std::set<Lengths>& all) {
  for (const auto input : values_of(block, "input_minutes", step)) {
    for (const auto output : values_of(block, "output_minutes", step)) {
      for (const auto train : values_of(block, "train_days", 1)) {
        for (const auto predict : values_of(block, "predict_days", 1)) {
          all.insert({input, output, train, predict});
        }
      }
    }
  }
}

Panel choose_panel(const std::vector<Lengths>& settings, const std::vector<Person>& people,
                   std::int64_t history_minutes) {
  Panel panel;
  for (const Lengths& lengths : settings) {
    const auto serves = [&](const Person& person) {
      return parts_of(person, lengths, {lengths.train_days, history_minutes}).complete();
    };
    if (lengths.train_days > panel.training_days && std::ranges::any_of(people, serves)) {
      panel.training_days = lengths.train_days;
    }
  }
  // For each person, the numbers of the settings that their record serves.
  std::vector<std::vector<std::size_t>> served(people.size());
  for (std::size_t person = 0; person < people.size(); ++person) {
    for (std::size_t setting = 0; setting < settings.size(); ++setting) {
      if (parts_of(people[person], settings[setting], {panel.training_days, history_minutes})
              .complete()) {
        served[person].push_back(setting);
      }
    }
  }
  const auto& most = *std::ranges::max_element(served, {}, std::ranges::size);
  for (std::size_t person = 0; person < people.size() && !most.empty(); ++person) {
    if (served[person] == most) {
      panel.people.push_back(person);
    }
  }
  return panel;
}

}  // namespace

std::string split_name(const Panel& panel) {
  const std::vector<std::size_t>& people = panel.people;
  Texts runs;
  for (std::size_t first = 0, last = 0; first < people.size(); first = ++last) {
    while (last + 1 < people.size() && people[last + 1] == people[last] + 1) {
      ++last;
    }
    runs.push_back(first == last ? fmt::to_string(people[first] + 1)
                                 : fmt::format("{}-{}", people[first] + 1, people[last] + 1));
  }
  return runs.empty() ? "time"
                      : fmt::format("time (day {} on, {} {})", panel.training_days + 1,
                                    people.size() > 1 ? "people" : "person", fmt::join(runs, ","));
}

Panel panel_named(const std::string& split) {
  std::istringstream words(split);
  std::string word;
  std::int64_t first_day = 1;
  words >> word >> word >> first_day >> word >> word;
  Panel panel{.training_days = first_day - 1};
  std::size_t number = 0;
  for (char mark = ','; words >> number; words >> mark) {
    for (std::size_t person = mark == '-' ? panel.people.back() + 1 : number - 1; person < number;
         ++person) {
      panel.people.push_back(person);
    }
  }
  return panel;
}

bool Sweep::allows(const Setting& setting) const {
  return std::ranges::any_of(blocks, [&](const Block& block) {
    return std::ranges::all_of(setting.values, [&](const auto& named) {
      const auto domain = block.domains.find(named.first);
      return domain == block.domains.end() || contains(domain->second, named.second);
    });
  });
}

bool Sweep::holds(const Trial& trial) const {
  return trial.shape.split == split_name(panel) &&
         allows(trial.is_baseline ? trial.target : trial.setting);
}

std::vector<Sweep> plan_sweeps(const std::vector<Block>& space, const StudyDefinition& study,
                               const Cohort& cohort, std::int64_t history_minutes) {
  std::vector<Sweep> sweeps;
  for (const Block& block : space) {
    const auto found = std::ranges::find(sweeps, block.name, &Sweep::name);
    Sweep& sweep = found == sweeps.end() ? sweeps.emplace_back(Sweep{block.name}) : *found;
    spell_out(block, study, sweep.blocks);
  }
  for (Sweep& sweep : sweeps) {
    std::set<Lengths> settings;
    for (const Block& block : sweep.blocks) {
      add_lengths(block, cohort.step_minutes, settings);
    }
    sweep.panel = choose_panel({settings.begin(), settings.end()}, cohort.people, history_minutes);
  }
  return sweeps;
}

}  // namespace gridwalk::activeness
