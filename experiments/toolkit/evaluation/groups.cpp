#include "experiments/toolkit/evaluation/groups.hpp"

#include <algorithm>
#include <map>

namespace gridwalk {
namespace {

using Groups = std::vector<std::int32_t>;

std::map<std::int32_t, Rows> divide(const Rows& rows, const Observations& observations,
                                    const Groups& groups) {
  std::map<std::int32_t, Rows> rows_of_group;
  for (const std::uint32_t row : rows) {
    rows_of_group[groups[observations.participant[row]]].push_back(row);
  }
  return rows_of_group;
}

struct GroupForecaster {
  const Observations& observations;
  Groups groups;
  std::map<std::int32_t, Predictor> predictors;

  Forecast operator()(const Rows& rows) const {
    std::map<std::int32_t, Forecast> parts;
    for (const auto& [group, own] : divide(rows, observations, groups)) {
      parts[group] = predictors.at(group).forecast(own);
    }
    Forecast whole{{rows.size(), parts.empty() ? 0 : parts.begin()->second.values.columns()}};
    std::map<std::int32_t, std::size_t> taken;
    for (std::size_t place = 0; place < rows.size(); ++place) {
      const std::int32_t group = groups[observations.participant[rows[place]]];
      const Forecast& part = parts.at(group);
      const std::size_t next = taken[group]++;
      std::ranges::copy(part.values.row(next), whole.values.row(place).begin());
      if (!part.labels.empty()) {
        whole.labels.push_back(part.labels[next]);
      }
    }
    return whole;
  }
};

}  // namespace

Predictor fit_by_group(const Training& training, const Model& model, const Rows& rows,
                       const Rows& validation) {
  const Observations& observations = training.problem.observations();
  Groups groups = training.problem.groups(training.task.trial.setting);
  if (groups.empty()) {
    return fit_model(training, model, rows, validation);
  }
  auto fitted = divide(rows, observations, groups);
  auto aside = divide(validation, observations, groups);
  std::ranges::replace_if(groups, [&](auto group) { return !fitted.contains(group); }, no_group);
  if (std::ranges::contains(groups, no_group)) {
    fitted[no_group] = rows;
    aside[no_group] = validation;
  }
  GroupForecaster forecaster{observations, std::move(groups)};
  // No one group's model can stand for the trial at a rung.
  Training unpruned = training;
  unpruned.may_go_on = nullptr;
  Predictor all;
  for (const auto& [group, own] : fitted) {
    const Predictor& one = forecaster.predictors[group] =
        fit_model(unpruned, model, own, aside[group]);
    all.fitted_rows += one.fitted_rows;
    all.epochs = std::max(all.epochs, one.epochs);
    all.iterations = std::max(all.iterations, one.iterations);
  }
  all.forecast = std::move(forecaster);
  return all;
}

}  // namespace gridwalk
