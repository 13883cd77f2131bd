#include "experiments/activeness/scores.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include <fmt/format.h>

#include "experiments/toolkit/input/zone.hpp"

namespace gridwalk::activeness {
namespace {

/// The mean of one signal over any stretch of slots within a range, gaps left out.
class Means {
 public:
  Means(const Person& person, std::size_t column, std::ptrdiff_t first, std::ptrdiff_t end)
      : first_(first) {
    for (std::ptrdiff_t slot = first; slot < end; ++slot) {
      const bool inside = slot >= 0 && static_cast<std::size_t>(slot) < person.slots();
      const float value = inside ? person.units(slot, column) : NAN;
      sums_.push_back(sums_.back() + (std::isnan(value) ? 0 : value));
      counts_.push_back(counts_.back() + (std::isnan(value) ? 0 : 1));
    }
  }

  float over(std::ptrdiff_t first, std::ptrdiff_t count) const {
    const std::size_t from = first - first_;
    return (sums_[from + count] - sums_[from]) / (counts_[from + count] - counts_[from]);
  }

 private:
  std::ptrdiff_t first_;
  std::vector<double> sums_{0};
  std::vector<double> counts_{0};
};

/// For one window, whether it is low by each truth and by each finder that the person has.
struct Verdicts {
  std::array<std::optional<bool>, LowActiveness::all_low + 1> truths;
  std::array<std::optional<bool>, LowActiveness::always_low + 1> finders;
};

void count(Verdicts verdicts, std::size_t signals, LowActiveness& low) {
  const auto lows = [](const auto& each) -> std::size_t { return std::ranges::count(each, true); };
  verdicts.truths[LowActiveness::all_low] = lows(verdicts.truths) == signals;
  verdicts.finders[LowActiveness::vote] = 2 * lows(verdicts.finders) > signals;
  verdicts.finders[LowActiveness::always_low] = true;
  for (std::size_t truth = 0; truth < verdicts.truths.size(); ++truth) {
    for (std::size_t finder = 0; finder < verdicts.finders.size(); ++finder) {
      if (verdicts.truths[truth] && verdicts.finders[finder]) {
        ++low.counts[truth][finder][*verdicts.truths[truth]][*verdicts.finders[finder]];
      }
    }
  }
}

double ratio(double part, double whole) {
  return whole > 0 ? part / whole : 0;
}

}  // namespace

Errors& Errors::operator+=(const Errors& other) {
  count += other.count;
  squared += other.squared;
  absolute += other.absolute;
  relative += other.relative;
  return *this;
}

PerSignal<Errors> errors_of(const Person& person, const Forecasts& forecasts) {
  PerSignal<Errors> errors;
  const std::size_t signals = person.signals.size();
  for (std::size_t column = 0; column < signals; ++column) {
    const Scale scale(person.signals[column], person.step_minutes);
    Errors& sums = errors[person.signals[column]];
    for (std::size_t window = 0; window < forecasts.origins.size(); ++window) {
      std::size_t slot = forecasts.origins[window];
      for (std::size_t at = column; at < forecasts.values.columns(); at += signals, ++slot) {
        const float forecast = forecasts.values(window, at);
        const double error = forecast - person.scaled(slot, column);
        const double guess = scale.to_units(forecast);
        const double truth = person.units(slot, column);
        sums += {1, error * error, std::abs(error),
                 ratio(std::abs(guess - truth), (guess + truth) / 2)};
      }
    }
  }
  return errors;
}

Scores scores_of(const Errors& errors) {
  const double count = errors.count > 0 ? errors.count : NAN;
  return {{"rmse", std::sqrt(errors.squared / count)},
          {"mae", errors.absolute / count},
          {"smape", 100 * errors.relative / count}};
}

Scores combined_scores(const PerSignal<Errors>& errors) {
  const auto signals = std::ranges::count_if(errors, [](auto& one) { return one.count > 0; });
  Scores means;
  for (const Errors& one : errors) {
    for (const auto& [name, score] : one.count > 0 ? scores_of(one) : Scores()) {
      means[name] += score / signals;
    }
  }
  return means;
}

Scores all_scores(const PerSignal<Errors>& errors) {
  Scores all = combined_scores(errors);
  for (const Signal signal : all_signals) {
    for (const auto& [name, score] : scores_of(errors[signal])) {
      all[fmt::format("{}_{}", name, signal_names[signal])] = score;
    }
  }
  return all;
}

LowActiveness& LowActiveness::operator+=(const LowActiveness& other) {
  for (std::size_t truth = 0; truth <= all_low; ++truth) {
    for (std::size_t finder = 0; finder <= always_low; ++finder) {
      for (std::size_t cell = 0; cell < 4; ++cell) {
        counts[truth][finder][cell / 2][cell % 2] +=
            other.counts[truth][finder][cell / 2][cell % 2];
      }
    }
  }
  return *this;
}

LowActiveness find_low_activeness(const Person& person, const Forecasts& forecasts) {
  const std::size_t signals = person.signals.size();
  const std::size_t length = forecasts.values.columns() / signals;
  const auto day = static_cast<std::ptrdiff_t>(person.slots_in_days(1));
  std::vector<Verdicts> verdicts(forecasts.origins.size());
  for (std::size_t column = 0; column < signals && !verdicts.empty(); ++column) {
    const Signal signal = person.signals[column];
    const Scale scale(signal, person.step_minutes);
    const Means means(person, column, forecasts.origins.front() - day,
                      forecasts.origins.back() + day);
    for (std::size_t window = 0; window < verdicts.size(); ++window) {
      const std::ptrdiff_t origin = forecasts.origins[window];
      const auto today = person.second_of_day(origin) / (person.step_minutes * seconds_per_minute);
      const float true_mean = means.over(origin - today, day);
      const float known_mean = means.over(origin - day, day);
      std::size_t truly_below = 0;
      std::size_t said_below = 0;
      for (std::size_t step = 0; step < length; ++step) {
        truly_below += person.units(origin + step, column) < true_mean;
        said_below +=
            scale.to_units(forecasts.values(window, step * signals + column)) < known_mean;
      }
      verdicts[window].truths[signal] = 10 * truly_below > 7 * length;
      verdicts[window].finders[signal] = 10 * said_below > 7 * length;
    }
  }
  LowActiveness low;
  for (const Verdicts& window : verdicts) {
    count(window, signals, low);
  }
  return low;
}

Scores scores_of(const Confusion& counts) {
  const double windows = counts[0][0] + counts[0][1] + counts[1][0] + counts[1][1];
  Scores scores;
  for (const int side : {0, 1}) {
    const double found = counts[side][side];
    const double real = found + counts[side][1 - side];
    const double said = found + counts[1 - side][side];
    for (const auto& [name, score] : Scores{{"precision", ratio(found, said)},
                                            {"recall", ratio(found, real)},
                                            {"f1", ratio(2 * found, real + said)}}) {
      scores[name] = score;  // The low class comes last.
      scores["weighted_" + name] += score * ratio(real, windows);
    }
  }
  return scores;
}

}  // namespace gridwalk::activeness
