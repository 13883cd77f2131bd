#include "experiments/toolkit/evaluation/metrics.hpp"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <numeric>
#include <span>
#include <stdexcept>

namespace gridwalk {
namespace {

/// A forecast beside the truth, with the counts that several metrics share.
struct Comparison {
  const Observations& observations;
  const Rows& rows;
  const Forecast& forecast;
  /// For each class.
  std::vector<double> actual;
  std::vector<double> predicted;
  std::vector<double> hits;

  std::int32_t label(std::size_t place) const { return observations.labels[rows[place]]; }
  double value(std::size_t place) const { return observations.values[rows[place]]; }
  double error(std::size_t place) const { return forecast.values(place, 0) - value(place); }

  /// Such rows cannot show whether a model tells classes apart.
  bool has_one_class() const { return std::ranges::max(actual) == rows.size(); }

  double mean(const auto& term) const {
    double sum = 0;
    for (std::size_t place = 0; place < rows.size(); ++place) {
      sum += term(place);
    }
    return sum / rows.size();
  }

  /// Over the classes for which the term is defined.
  double mean_over_classes(const auto& term) const {
    double sum = 0;
    double count = 0;
    for (std::size_t label = 0; label < actual.size(); ++label) {
      if (const double value = term(label); !std::isnan(value)) {
        sum += value;
        ++count;
      }
    }
    return sum / count;
  }
};

double square(double value) {
  return value * value;
}

double dot(const std::vector<double>& one, const std::vector<double>& other) {
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}

double accuracy(const Comparison& all) {
  return std::reduce(all.hits.begin(), all.hits.end()) / all.rows.size();
}

double balanced_accuracy(const Comparison& all) {
  if (all.has_one_class()) {
    return NAN;
  }
  return all.mean_over_classes([&](auto label) { return all.hits[label] / all.actual[label]; });
}

double sensitivity(const Comparison& all) {
  return all.hits[1] / all.actual[1];
}

double specificity(const Comparison& all) {
  return all.hits[0] / all.actual[0];
}

/// Matthews' correlation in Gorodkin's form for any number of classes; 0 for a constant forecast.
double mcc(const Comparison& all) {
  if (all.has_one_class()) {
    return NAN;
  }
  const double rows = all.rows.size();
  const double covariance =
      std::reduce(all.hits.begin(), all.hits.end()) * rows - dot(all.actual, all.predicted);
  const double variances = (square(rows) - dot(all.predicted, all.predicted)) *
                           (square(rows) - dot(all.actual, all.actual));
  return variances > 0 ? covariance / std::sqrt(variances) : 0;
}

double log_loss(const Comparison& all) {
  return all.mean([&](std::size_t place) {
    const double probability = all.forecast.values(place, all.label(place));
    return -std::log(std::clamp(probability, DBL_EPSILON, 1 - DBL_EPSILON));
  });
}

double brier(const Comparison& all) {
  return all.mean(
      [&](auto place) { return square(all.forecast.values(place, 1) - all.label(place)); });
}

/// An equal value counts half. It halves with no branch, as a branch would go either way.
double count_below(std::span<const double> sorted, double value) {
  const double* lower = sorted.data();
  const double* upper = lower;
  std::size_t size = sorted.size();
  for (; size > 1; size -= size / 2) {
    lower += size / 2 * (lower[size / 2] < value ? 1 : 0);
    upper += size / 2 * (upper[size / 2] <= value ? 1 : 0);
  }
  const int last = size == 0 ? 0 : (*lower < value ? 1 : 0) + (*upper <= value ? 1 : 0);
  return 0.5 * ((lower - sorted.data()) + (upper - sorted.data()) + last);
}

/// The chance that a row of the class gets a higher probability than another; a tie counts half.
double auc_of_class(const Comparison& all, std::size_t label) {
  std::vector<double> inside;
  std::vector<double> outside;
  outside.reserve(all.rows.size());
  for (std::size_t place = 0; place < all.rows.size(); ++place) {
    const bool is_inside = static_cast<std::size_t>(all.label(place)) == label;
    (is_inside ? inside : outside).push_back(all.forecast.values(place, label));
  }
  // Sorting only the smaller side keeps the sum over many classes cheap.
  const bool sorts_inside = inside.size() <= outside.size();
  std::vector<double>& sorted = sorts_inside ? inside : outside;
  std::ranges::sort(sorted);
  double lower = 0;
  for (const double probability : sorts_inside ? outside : inside) {
    lower += count_below(sorted, probability);
  }
  const double share = lower / (static_cast<double>(inside.size()) * outside.size());
  return sorts_inside ? 1 - share : share;
}

double auc(const Comparison& all) {
  if (all.actual.size() == 2) {
    return auc_of_class(all, 1);
  }
  return all.mean_over_classes([&](std::size_t label) { return auc_of_class(all, label); });
}

double rmse(const Comparison& all) {
  return std::sqrt(all.mean([&](std::size_t place) { return square(all.error(place)); }));
}

double mae(const Comparison& all) {
  return all.mean([&](std::size_t place) { return std::abs(all.error(place)); });
}

double r2(const Comparison& all) {
  const double mean = all.mean([&](std::size_t place) { return all.value(place); });
  const double variance = all.mean([&](auto place) { return square(all.value(place) - mean); });
  return variance > 0 ? 1 - square(rmse(all)) / variance : NAN;
}

enum class Suits { classes, two_classes, regression };

struct Definition {
  std::string_view name;
  bool higher_is_better;
  Suits suits;
  double (*compute)(const Comparison&);
};

constexpr std::array definitions{
    Definition{"accuracy", true, Suits::classes, accuracy},
    Definition{"balanced_accuracy", true, Suits::classes, balanced_accuracy},
    Definition{"sensitivity", true, Suits::two_classes, sensitivity},
    Definition{"specificity", true, Suits::two_classes, specificity},
    Definition{"mcc", true, Suits::classes, mcc},
    Definition{"auc", true, Suits::classes, auc},
    Definition{"log_loss", false, Suits::classes, log_loss},
    Definition{"brier", false, Suits::two_classes, brier},
    Definition{"rmse", false, Suits::regression, rmse},
    Definition{"mae", false, Suits::regression, mae},
    Definition{"r2", true, Suits::regression, r2},
};

const Definition& definition_of(std::string_view name) {
  const auto* found = std::ranges::find(definitions, name, &Definition::name);
  if (found == definitions.end()) {
    throw std::logic_error("there is no metric named " + std::string(name));
  }
  return *found;
}

}  // namespace

Texts metrics_for(std::size_t classes) {
  Texts names;
  for (const Definition& metric : definitions) {
    if (metric.suits == (classes == 0 ? Suits::regression : Suits::classes) ||
        (metric.suits == Suits::two_classes && classes == 2)) {
      names.emplace_back(metric.name);
    }
  }
  return names;
}

Metric describe_metric(std::string_view name) {
  return {std::string(name), definition_of(name).higher_is_better};
}

Scores score(const Texts& metrics, const Observations& observations, const Rows& rows,
             const Forecast& forecast) {
  const std::vector<double> zeros(forecast.values.columns());
  Comparison all{observations, rows, forecast, zeros, zeros, zeros};
  for (std::size_t place = 0; place < forecast.labels.size(); ++place) {
    ++all.actual[all.label(place)];
    ++all.predicted[forecast.labels[place]];
    all.hits[all.label(place)] += all.label(place) == forecast.labels[place] ? 1 : 0;
  }
  Scores scores;
  for (const std::string& name : metrics) {
    // 0/0 gives a NaN whose sign differs between processors, and results should not.
    const double value = definition_of(name).compute(all);
    scores[name] = std::isnan(value) ? NAN : value;
  }
  return scores;
}

std::vector<ConfusionCell> confusion_of(const Observations& observations, const Rows& rows,
                                        const Forecast& forecast) {
  const auto classes = static_cast<std::int32_t>(forecast.values.columns());
  const bool apart = observations.is_scored_by_participant;
  std::vector<Matrix<std::int64_t>> counts(apart ? observations.participants.size() : 1,
                                           Matrix<std::int64_t>(classes, classes));
  for (std::size_t place = 0; place < forecast.labels.size(); ++place) {
    const std::uint32_t row = rows[place];
    ++counts[apart ? observations.participant[row] : 0](observations.labels[row],
                                                        forecast.labels[place]);
  }
  std::vector<ConfusionCell> cells;
  for (std::int64_t person = 0; person < std::ssize(counts); ++person) {
    for (std::int32_t truth = 0; truth < classes; ++truth) {
      for (std::int32_t prediction = 0; prediction < classes; ++prediction) {
        if (const std::int64_t count = counts[person](truth, prediction); count > 0) {
          cells.push_back({truth, prediction, count, person});
        }
      }
    }
  }
  return cells;
}

}  // namespace gridwalk
