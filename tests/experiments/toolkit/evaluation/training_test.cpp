#include "experiments/toolkit/evaluation/training.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <gmock/gmock.h>

#include "engine/study/parameter.hpp"
#include "tests/support/features.hpp"

namespace gridwalk {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;

Rows rows_from(std::uint32_t first, std::uint32_t count) {
  Rows rows(count);
  std::iota(rows.begin(), rows.end(), first);
  return rows;
}

TEST(Encoder, LearnsLevelsAndScalesFromTheTrainingRowsAlone) {
  const Variable place{.levels = {"gym", "home", "park"}, .codes = {1, 0, 1, 2}};
  const Variable steps{.numbers = {1e9 + 1, NAN, 1e9 + 3, 1e9 + 4}};
  const Variable constant{.numbers = {7, 7, 7, 100}};
  const Inputs inputs{{.variables = {&steps, &place, &constant}}};
  const Matrix<double> matrix =
      testing::dense(Encoder(inputs, {0, 1, 2}).encode(inputs, rows_from(0, 4)));
  const double unit = std::sqrt(1.5);
  // The columns are home, gym, steps and the constant.
  const std::vector<double> expected{1, 0, -unit, 0, 0, 1, 0, 0, 1, 0, unit, 0, 0, 0, 2 * unit, 0};
  EXPECT_THAT(std::vector(matrix.values().begin(), matrix.values().end()),
              Pointwise(DoubleNear(1e-6), expected));
}

TEST(Encoder, SharedEntriesEncodeAsTheirCopiesWould) {
  Random random(1);
  Variable shared_place{.levels = {"a", "b", "c", "d"}};
  Variable shared_steps;
  for (int entry = 0; entry < 300; ++entry) {
    shared_place.codes.push_back(static_cast<std::int32_t>(random.below(4)));
    shared_steps.numbers.push_back(static_cast<double>(random.below(50)));
  }
  Variable place{.levels = shared_place.levels};
  Variable steps;
  Rows entries;
  for (int row = 0; row < 900; ++row) {
    entries.push_back(random.below(300));
    place.codes.push_back(shared_place.codes[entries.back()]);
    steps.numbers.push_back(shared_steps.numbers[entries.back()]);
  }
  const auto encoded = [](const Inputs& inputs) {
    return testing::dense(Encoder(inputs, rows_from(0, 600)).encode(inputs, rows_from(300, 600)));
  };
  EXPECT_EQ(encoded({{{&shared_place, &shared_steps}, entries}}), encoded({{{&place, &steps}}}));
}

/// A class that a category and a number both foretell, at a rate of about a fifth.
struct TinyProblem final : Problem {
  Observations rows;
  Variable place{.name = "place", .levels = {"a", "b", "c", "d", "e"}};
  Variable steps{.name = "steps"};

  void add_rows(std::size_t count, std::uint64_t places, Random random) {
    for (std::size_t row = 0; row < count; ++row) {
      place.codes.push_back(static_cast<std::int32_t>(random.below(places)));
      steps.numbers.push_back(random.normal());
      const double odds = std::exp(steps.numbers.back() + 0.5 * place.codes.back() - 2.2);
      rows.labels.push_back(random.chance(odds / (1 + odds)) ? 2 : 0);
    }
  }

  const Observations& observations() const override { return rows; }
  Inputs inputs(const Setting& /*setting*/) const override { return {{{&place, &steps}}}; }
};

Task task_with_defaults(const Model& model) {
  Task task;
  for (const Parameter& parameter : model.schema.parameters) {
    if (parameter.fallback) {
      task.trial.setting.values[parameter.name] = checked(parameter, *parameter.fallback);
    }
  }
  return task;
}

/// Fits the first rows, and forecasts them.
Forecast forecast_of(const Model& model, const TinyProblem& problem, std::uint32_t rows,
                     Balance balance = Balance::none) {
  const Task task = task_with_defaults(model);
  const Training training{problem, 3, balance, Random(1), task, {}};
  return fit_model(training, model, rows_from(0, rows), {}).forecast(rows_from(0, rows));
}

/// The later rows have unseen places, and are read again with other codes, names and order.
void expect_stored_as_fitted(const Model& model, const TinyProblem& problem, std::size_t classes,
                             Balance balance) {
  const Task task = task_with_defaults(model);
  const Training training{problem, classes, balance, Random(1), task, {}};
  const Predictor fitted = fit_model(training, model, rows_from(0, 150), {});
  Variable place = problem.place;
  place.name = "Place";
  std::ranges::reverse(place.levels);
  for (std::int32_t& code : place.codes) {
    code = 4 - code;
  }
  const Rows rows = rows_from(100, 100);
  Texts notes;
  StoredModel stored = fitted.store();
  stored.classes.resize(classes);
  const Forecast after = StoredModel::unpack(stored.pack())
                             .forecast(model, {{{&problem.steps, &place}}}, rows, {}, notes);
  const Forecast before = fitted.forecast(rows);
  EXPECT_EQ(after.values, before.values) << model.schema.name;
  EXPECT_EQ(after.labels, before.labels) << model.schema.name;
}

TEST(StoredModel, EveryModelPredictsExactlyWhatItDidBeforeSaving) {
  TinyProblem two;
  two.add_rows(150, 3, Random(1));
  two.add_rows(50, 5, Random(2));
  TinyProblem three = two;
  std::fill_n(three.rows.labels.begin(), 30, 1);
  TinyProblem one = two;
  one.rows.labels.assign(200, 1);
  TinyProblem numbers = two;
  numbers.rows.values.assign(two.rows.labels.begin(), two.rows.labels.end());
  numbers.rows.labels.clear();
  for (const Model& model : catalogue()) {
    if (model.classifies) {
      expect_stored_as_fitted(model, one, 3, Balance::none);
      expect_stored_as_fitted(model, two, 3, Balance::undersample);
      expect_stored_as_fitted(model, three, 3, Balance::weights);
    }
    if (model.regresses) {
      expect_stored_as_fitted(model, numbers, 0, Balance::none);
    }
  }
}

TEST(Training, OtherRowsNeverChangeAFittedModel) {
  TinyProblem one;
  one.add_rows(150, 3, Random(1));
  TinyProblem other = one;
  one.add_rows(50, 3, Random(2));
  other.add_rows(90, 5, Random(3));
  other.steps.numbers.back() = 1e6;
  other.rows.labels.back() = 1;
  for (const Model& model : catalogue()) {
    for (const Balance balance : {Balance::none, Balance::undersample, Balance::weights}) {
      if (model.classifies) {
        EXPECT_EQ(forecast_of(model, one, 150, balance).values,
                  forecast_of(model, other, 150, balance).values)
            << model.schema.name;
      }
    }
  }
}

TEST(Training, BalancedFitsGiveProbabilitiesAtTheTrueRates) {
  TinyProblem problem;
  problem.add_rows(6000, 3, Random(1));
  const double rate = std::ranges::count(problem.rows.labels, 2) / 6000.0;
  for (const Balance balance : {Balance::undersample, Balance::weights}) {
    const Forecast forecast = forecast_of(*find_model("logistic"), problem, 6000, balance);
    double mean = 0;
    for (std::size_t row = 0; row < 6000; ++row) {
      ASSERT_EQ(forecast.values(row, 1), 0);
      mean += forecast.values(row, 2) / 6000;
    }
    EXPECT_NEAR(mean, rate, 0.01);
    EXPECT_GT(std::ranges::count(forecast.labels, 2), 1.5 * rate * 6000);
  }
}

TEST(Training, RowsOfOneClassForecastThatClass) {
  TinyProblem problem;
  problem.add_rows(20, 3, Random(1));
  problem.rows.labels.assign(20, 1);
  for (const Model& model : catalogue()) {
    const Forecast forecast = forecast_of(model, problem, 20);
    EXPECT_THAT(forecast.labels, ::testing::Each(1));
    EXPECT_THAT(std::vector(forecast.values.row(0).begin(), forecast.values.row(0).end()),
                ElementsAre(0, 1, 0));
  }
}

}  // namespace
}  // namespace gridwalk
