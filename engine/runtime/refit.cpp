#include "engine/runtime/refit.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/report/console.hpp"
#include "engine/report/ranking.hpp"
#include "engine/runtime/failure.hpp"

namespace gridwalk {
namespace {

/// A piece travels in one MPI message, which holds under 2 GiB.
constexpr std::size_t largest_piece_bytes = std::size_t{1} << 30U;

ModelChoice numbered_trial(const Ledger& ledger, const Study& study, std::int64_t number) {
  const auto found = std::ranges::find(ledger.trials(), number,
                                       [](const TrialEntry* entry) { return entry->trial.number; });
  if (found == ledger.trials().end()) {
    return {.shape = {.obstacle = fmt::format("there is no trial {}", number)}};
  }
  const TrialEntry* entry = *found;
  if (entry->state() != TrialState::complete) {
    return {entry, {.obstacle = fmt::format("its state is {}", to_text(entry->state()))}};
  }
  if (entry->trial.is_baseline) {
    return {entry, {.obstacle = "it is a baseline"}};
  }
  return {entry, study.refit_shape(entry->trial)};
}

}  // namespace

ModelChoice choose_model(const Ledger& ledger, const Study& study,
                         std::optional<std::int64_t> number) {
  if (number) {
    return numbered_trial(ledger, study, *number);
  }
  ModelChoice choice{.shape = {.obstacle = "no trial is complete"}};
  for (const Contest& contest : contests_in(ledger.trials())) {
    const TrialEntry* winner = winner_of(contest, ledger.run().value().metrics.front());
    RefitShape shape = study.refit_shape(winner->trial);
    if (choice.entry == nullptr || shape.priority > choice.shape.priority) {
      choice = {winner, std::move(shape)};
    }
  }
  return choice;
}

std::optional<ModelChoice> model_to_store(const Ledger& ledger, const Study& study,
                                          const Spec& spec) {
  const std::string& wanted = spec.output.text("model");
  if (wanted == "false") {
    return {};
  }
  return choose_model(ledger, study,
                      wanted == "true" ? std::nullopt : std::optional(std::stol(wanted)));
}

std::string describe_obstacle(const ModelChoice& choice) {
  if (choice.entry == nullptr) {
    return choice.shape.obstacle;
  }
  const Trial& trial = choice.entry->trial;
  return fmt::format("trial {} ({}) has no model to store or apply: {}", trial.number,
                     trial.model(), choice.shape.obstacle);
}

Outcome refit_to_store(const Study& study, const Task& task, const std::stop_token& stop) {
  Outcome outcome = study.refit(task, stop);
  if (outcome.model.size() > largest_piece_bytes) {
    throw std::length_error(fmt::format("the model takes {}, and the limit is {}",
                                        format_bytes(outcome.model.size()),
                                        format_bytes(largest_piece_bytes)));
  }
  return outcome;
}

void announce_model(const Ledger& ledger, const Study& study, const Spec& spec,
                    const std::string& file) {
  const std::optional<ModelChoice> choice = model_to_store(ledger, study, spec);
  if (!choice) {
    return;
  }
  if (!choice->shape.obstacle.empty()) {
    if (spec.output.text("model") != "true") {
      throw Failure(ExitStatus::bad_input, "output.model: " + describe_obstacle(*choice));
    }
    return;
  }
  const std::int64_t number = choice->entry->trial.number;
  for (const auto& [fold, task] : choice->entry->refits) {
    if (!task.error.empty()) {
      throw Failure(ExitStatus::failed,
                    fmt::format("the scores stand, but no model is stored, as trial {} failed on "
                                "all rows: {}. The same command tries again, and output.model = "
                                "false does without",
                                number, task.error));
    }
  }
  say(fmt::format("It holds the model of trial {}. To use it: gridwalk predict {} --data PATH",
                  number, file));
}

}  // namespace gridwalk
