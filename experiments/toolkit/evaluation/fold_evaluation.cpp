#include "experiments/toolkit/evaluation/fold_evaluation.hpp"

#include <algorithm>

#include "engine/store/checkpoint.hpp"
#include "engine/study/hash.hpp"
#include "experiments/toolkit/evaluation/balance.hpp"
#include "experiments/toolkit/evaluation/groups.hpp"
#include "experiments/toolkit/evaluation/metrics.hpp"

namespace gridwalk {
namespace {

Bytes pack_held_out(const Forecast& forecast) {
  if (forecast.labels.empty()) {
    return to_bytes(forecast.values.values());
  }
  Matrix<double> packed(forecast.values.rows(), forecast.values.columns() + 1);
  for (std::size_t row = 0; row < packed.rows(); ++row) {
    *std::ranges::copy(forecast.values.row(row), packed.row(row).begin()).out =
        forecast.labels[row];
  }
  return to_bytes(packed.values());
}

/// The forecast of some of its rows. Both lists are in order.
Forecast part_of(const Forecast& whole, const Rows& rows, const Rows& some) {
  Forecast part{Matrix<double>(some.size(), whole.values.columns())};
  for (std::size_t place = 0; part.labels.size() < some.size(); ++place) {
    if (rows[place] == some[part.labels.size()]) {
      std::ranges::copy(whole.values.row(place), part.values.row(part.labels.size()).begin());
      part.labels.push_back(whole.labels[place]);
    }
  }
  return part;
}

}  // namespace

bool Protocol::stops_early(const Trial& trial) {
  const Model* model = find_model(trial.model());
  return model != nullptr && model->stops_early && model->stops_early(trial.setting);
}

int Protocol::fits(const Trial& trial) const {
  return choosing && !trial.is_baseline && !stops_early(trial) ? 2 : 1;
}

FoldEvaluation::FoldEvaluation(const Problem& problem, const Folds& folds, const Protocol& protocol,
                               const Task& task, const std::stop_token& stop)
    : folds_(folds),
      protocol_(protocol),
      task_(task),
      model_(task.trial.is_baseline ? nullptr : find_model(task.trial.model())),
      training_{problem, protocol.classes, protocol.balance, folds.random(task.fold), task, stop},
      split_(folds.fold(task.fold)) {}

Split FoldEvaluation::validation_rows() const {
  Split inner = folds_.validation(split_.train, task_.fold);
  return inner.train.empty() || inner.test.empty() ? Split{.train = split_.train} : inner;
}

Split FoldEvaluation::fitting_rows() const {
  return Protocol::stops_early(task_.trial) ? validation_rows() : Split{.train = split_.train};
}

Predictor FoldEvaluation::fit(const Training& training, const Split& fitting) const {
  if (task_.trial.is_baseline) {
    return fit_baseline(training, fitting.train, protocol_.balances_test_rows);
  }
  return model_ != nullptr ? fit_by_group(training, *model_, fitting.train, fitting.test)
                           : fit_outside_model(training, protocol_.outside_model, fitting.train);
}

Outcome FoldEvaluation::run() const {
  const Split fitting = fitting_rows();
  Outcome outcome{.test_rows = std::ssize(split_.test)};
  Stopwatch stopwatch(task_.threads);
  Training training = training_;
  RungLosses& curve = task_.checkpoint != nullptr ? task_.checkpoint->curve() : outcome.curve;
  if (task_.trial.is_staged() && task_.fold == 0) {
    training.may_go_on = [&](std::int64_t epoch, const Forecaster& so_far) {
      if (task_.is_rung(epoch)) {
        outcome.train += stopwatch.lap();
        Scores scores;
        judge(fitting.train, split_.test, so_far(split_.test), scores, nullptr);
        outcome.is_pruned = !task_.trial.pruning.passes(epoch, scores, curve);
        stopwatch.lap();  // Scoring at a rung is not training.
      }
      return !outcome.is_pruned;
    };
  }
  const Predictor predictor = fit(training, fitting);
  outcome.train += stopwatch.lap();
  if (task_.checkpoint != nullptr) {
    outcome.train += task_.checkpoint->take_missed_time();
    outcome.curve = curve;
  }
  const Forecast forecast = predictor.forecast(split_.test);
  outcome.predict = stopwatch.lap();
  if (predictor.amend) {
    predictor.amend(outcome);
  }
  outcome.train_rows = predictor.fitted_rows;
  outcome.epochs = predictor.epochs;
  outcome.iterations = predictor.iterations;
  outcome.held_out = pack_held_out(forecast);
  judge(fitting.train, split_.test, forecast, outcome.scores, &outcome.details);
  if (protocol_.choosing && !task_.trial.is_baseline && !task_.for_predictions) {
    outcome.validation = validate(predictor, fitting);
  }
  return outcome;
}

Outcome FoldEvaluation::refit(const Texts& classes) const {
  Stopwatch stopwatch(task_.threads);
  const Predictor predictor = fit(training_, fitting_rows());
  Outcome outcome{.train = stopwatch.lap(),
                  .train_rows = predictor.fitted_rows,
                  .epochs = predictor.epochs,
                  .iterations = predictor.iterations};
  if (task_.checkpoint != nullptr) {
    outcome.train += task_.checkpoint->take_missed_time();
  }
  StoredModel stored = predictor.store();
  stored.classes = classes;
  outcome.model = stored.pack();
  return outcome;
}

Scores FoldEvaluation::validate(const Predictor& predictor, const Split& fitting) const {
  const bool has_rows_aside = !fitting.test.empty();
  const Split inner = has_rows_aside ? fitting : validation_rows();
  Scores scores;
  if (!inner.test.empty()) {
    const Predictor blind = has_rows_aside ? predictor : fit(training_, {.train = inner.train});
    judge(inner.train, inner.test, blind.forecast(inner.test), scores, nullptr);
  }
  return scores;
}

void FoldEvaluation::judge(const Rows& fitted, const Rows& rows, const Forecast& forecast,
                           Scores& scores, Bytes* confusion) const {
  const Observations& observations = training_.problem.observations();
  const auto record = [&](const Rows& judged, const Forecast& theirs) {
    scores.merge(score(protocol_.metrics, observations, judged, theirs));
    if (confusion != nullptr && protocol_.classes > 0) {
      *confusion = to_bytes(confusion_of(observations, judged, theirs));
    }
  };
  if (!protocol_.balances_test_rows) {
    record(rows, forecast);
    return;
  }
  for (const auto& [name, value] : score(protocol_.metrics, observations, rows, forecast)) {
    scores["natural_" + name] = value;
  }
  // Rows of one class cannot be balanced, and a score on them would favour a constant guess.
  if (std::ranges::count(class_counts(observations, rows, protocol_.classes), 0) + 1 ==
      static_cast<std::ptrdiff_t>(protocol_.classes)) {
    return;
  }
  const Rows balanced =
      balanced_test_rows(observations, rows, protocol_.classes, training_.shared_random);
  Forecast theirs = part_of(forecast, rows, balanced);
  reweight(theirs.values, equalising_factors(training_, fitted));
  record(balanced, theirs);
}

std::optional<TimeEstimate> FoldEvaluation::estimate() const {
  if (model_ == nullptr || !model_->estimate) {
    return {};
  }
  const Split fitting = fitting_rows();
  TimeEstimate time = estimate_fit(training_, *model_, fitting.train, fitting.test);
  time.least_seconds *= protocol_.fits(task_.trial);
  time.most_seconds *= protocol_.fits(task_.trial);
  return time;
}

Rows balanced_test_rows(const Observations& observations, const Rows& test, std::size_t classes,
                        const Random& fold_random) {
  return undersample(observations, test, classes, fold_random.keyed(stable_hash("test")));
}

}  // namespace gridwalk
