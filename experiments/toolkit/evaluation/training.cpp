#include "experiments/toolkit/evaluation/training.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "experiments/toolkit/evaluation/balance.hpp"

namespace gridwalk {
namespace {

/// The same forecast for every row: the class rates, or the mean.
Predictor fit_constant(const Training& training, const Rows& rows) {
  const Observations& observations = training.problem.observations();
  Matrix<double> constant(1, std::max<std::size_t>(1, training.classes));
  for (const std::uint32_t row : rows) {
    if (training.classes > 0) {
      ++constant(0, observations.labels[row]);
    } else {
      constant(0, 0) += observations.values[row];
    }
  }
  for (double& sum : constant.values()) {
    sum /= rows.size();
  }
  const auto forecast = [constant, classifies = training.classes > 0](const Rows& wanted) {
    Forecast result{Matrix<double>(wanted.size(), constant.columns())};
    for (std::size_t place = 0; place < wanted.size(); ++place) {
      std::ranges::copy(constant.row(0), result.values.row(place).begin());
    }
    result.labels.assign(classifies ? wanted.size() : 0, most_probable(constant).front());
    return result;
  };
  return {.forecast = forecast, .fitted_rows = std::ssize(rows)};
}

/// The rows of one fit, balanced and encoded. A model sees only the classes that they have.
class Material {
 public:
  Material(const Training& training, const Rows& rows, const Rows& validation)
      : training_(training),
        observations_(training.problem.observations()),
        inputs_(training.problem.inputs(training.task.trial.setting)),
        fitted_(balanced(rows, 0)),
        encoder_(inputs_, fitted_),
        decoder_{.is_rebalanced = training.balance != Balance::none},
        place_of_class_(training.classes) {
    if (training.classes > 0) {
      decoder_.counts = class_counts(observations_, rows, training.classes);
    }
    for (const std::int32_t label : decoder_.present()) {
      place_of_class_[label] = static_cast<std::int32_t>(present_classes_++);
    }
    Rows known = validation;
    std::erase_if(known, [&](std::uint32_t row) {
      return training.classes > 0 && decoder_.counts[observations_.labels[row]] == 0;
    });
    validation_ = balanced(known, 1);
  }

  bool has_one_class() const { return present_classes_ == 1; }
  std::int64_t fitted_rows() const { return std::ssize(fitted_); }

  /// Calls a model's `fit` or `estimate`.
  auto give_to(const auto& use) const {
    const Examples examples = examples_of(fitted_);
    const Examples aside = validation_.empty() ? Examples{} : examples_of(validation_);
    const Task& task = training_.task;
    FitRequest request{.setting = task.trial.setting,
                       .training = examples,
                       .validation = validation_.empty() ? nullptr : &aside,
                       .seed = task.seed,
                       .threads = task.threads,
                       .stop = training_.stop,
                       .checkpoint = task.checkpoint};
    if (training_.may_go_on) {
      request.may_go_on = [this](std::int64_t epoch, const Predict& predict) {
        return training_.may_go_on(epoch,
                                   [&](const Rows& rows) { return forecast(predict, rows); });
      };
    }
    return use(request);
  }

  Forecast forecast(const Predict& predict, const Rows& rows) const {
    return decoder_.decode(predict(encoder_.encode(inputs_, rows)));
  }

  StoredModel stored(Bytes weights) const {
    return {.encoder = encoder_.known(inputs_), .weights = std::move(weights), .decoder = decoder_};
  }

 private:
  Rows balanced(const Rows& rows, std::uint64_t part) const {
    if (training_.balance != Balance::undersample) {
      return rows;
    }
    return undersample(observations_, rows, training_.classes, training_.shared_random.keyed(part));
  }

  Examples examples_of(const Rows& rows) const {
    Examples examples{encoder_.encode(inputs_, rows), {.classes = present_classes_}};
    Targets& targets = examples.targets;
    if (training_.classes == 0) {
      for (const std::uint32_t row : rows) {
        targets.values.push_back(observations_.values[row]);
      }
      return examples;
    }
    for (const std::uint32_t row : rows) {
      targets.labels.push_back(place_of_class_[observations_.labels[row]]);
    }
    if (training_.balance == Balance::weights) {
      const std::vector<double> counts = class_counts(observations_, rows, training_.classes);
      for (const std::uint32_t row : rows) {
        targets.weights.push_back(rows.size() /
                                  (present_classes_ * counts[observations_.labels[row]]));
      }
    }
    return examples;
  }

  Training training_;
  const Observations& observations_;
  Inputs inputs_;
  Rows fitted_;
  Encoder encoder_;
  Rows validation_;
  Decoder decoder_;
  std::size_t present_classes_ = 0;
  std::vector<std::int32_t> place_of_class_;
};

}  // namespace

Predictor fit_model(const Training& training, const Model& model, const Rows& rows,
                    const Rows& validation) {
  const auto material = std::make_shared<const Material>(training, rows, validation);
  if (material->has_one_class()) {
    Predictor constant = fit_constant(training, rows);
    constant.store = [material] { return material->stored({}); };
    return constant;
  }
  const auto fitted = std::make_shared<const FittedModel>(material->give_to(model.fit));
  return {
      .forecast = [=](const Rows& wanted) { return material->forecast(fitted->predict, wanted); },
      .fitted_rows = material->fitted_rows(),
      .epochs = fitted->epochs,
      .iterations = fitted->iterations,
      .amend =
          [fitted](Outcome& outcome) {
            outcome.training_losses = fitted->training_losses;
            outcome.validation_losses = fitted->validation_losses;
          },
      .store = [=] { return material->stored(fitted->save()); }};
}

Predictor fit_outside_model(const Training& training, const OutsideModel& model, const Rows& rows) {
  const Observations& observations = training.problem.observations();
  const bool is_balanced = training.balance == Balance::undersample;
  const Rows fitted = is_balanced ? undersample(observations, rows, training.classes,
                                                training.shared_random.keyed(0))
                                  : rows;
  const auto last = std::make_shared<OutsideRun>();
  const auto forecast = [=, &model, &observations](const Rows& wanted) {
    *last = model.run(training.task, training.problem, {fitted, wanted}, training.stop);
    Forecast result = std::move(last->forecast);
    if (training.classes > 0 && result.labels.empty()) {
      result.labels = most_probable(result.values);
    }
    if (is_balanced) {
      // A program may give a chance even to a class that it never saw.
      std::vector<double> counts = class_counts(observations, rows, training.classes);
      std::ranges::replace(counts, 0.0, 1.0);
      reweight(result.values, counts);
    }
    return result;
  };
  const auto amend = [last](Outcome& outcome) {
    outcome.train = last->train;
    outcome.predict = last->predict;
    outcome.cost = last->cost;
  };
  return {.forecast = forecast, .fitted_rows = std::ssize(fitted), .amend = amend};
}

TimeEstimate estimate_fit(const Training& training, const Model& model, const Rows& rows,
                          const Rows& validation) {
  const Material material(training, rows, validation);
  return material.has_one_class() ? TimeEstimate{} : material.give_to(model.estimate);
}

Predictor fit_baseline(const Training& training, const Rows& rows, bool for_balanced_rows) {
  const std::string& name = training.task.trial.model();
  if (name == "majority" || name == "mean") {
    return fit_constant(training, rows);
  }
  const std::vector<double> factors = for_balanced_rows ? equalising_factors(training, rows)
                                                        : std::vector<double>(training.classes, 1);
  const auto forecast = [factors,
                         own = training.problem.fit_baseline(name, rows)](const Rows& wanted) {
    Forecast result = own(wanted);
    if (!factors.empty() && result.labels.empty()) {
      Matrix<double> weighed = result.values;
      reweight(weighed, factors);
      result.labels = most_probable(weighed);
    }
    return result;
  };
  return {.forecast = forecast, .fitted_rows = std::ssize(rows)};
}

std::vector<double> equalising_factors(const Training& training, const Rows& rows) {
  std::vector<double> factors =
      class_counts(training.problem.observations(), rows, training.classes);
  for (double& factor : factors) {
    factor = 1 / std::max(1.0, factor);
  }
  return factors;
}

}  // namespace gridwalk
