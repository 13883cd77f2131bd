#include "experiments/bedtime/methods.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernels/linear/nonnegative.hpp"

namespace gridwalk::bedtime {
namespace {

constexpr std::size_t most_neighbours = 365;
constexpr std::size_t longest_history = 3'650;
static_assert(longest_history <= BitRows::most_searched);

Sleep from_to(double bedtime, double wake) {
  return {bedtime, wake, wake - bedtime};
}

FittedMethod fit_detection(const Setting& setting, const Cases& /*cases*/, const Rows& /*rows*/) {
  return {[detector = detector_setting(setting)](const Person& person, const Day& day) {
    return person.detector.times_of(day.frame, person.detector.detect(day.frame, detector));
  }};
}

FittedMethod fit_prediction(const Setting& setting, const Cases& /*cases*/, const Rows& /*rows*/) {
  return {[predictor = predictor_setting(setting)](const Person& person, const Day& day) {
    return predict_night(person, day, predictor);
  }};
}

/// Best Effort Sleep (Chen et al.): the duration as a sum of stretches, with weights >= 0.
FittedMethod fit_bes(const Setting& /*setting*/, const Cases& cases, const Rows& training) {
  Matrix<double> stretches(training.size(), bes_inputs.size());
  std::vector<double> durations;
  durations.reserve(training.size());
  for (const std::uint32_t row : training) {
    std::ranges::copy(cases.nights[row].day->stretches, stretches.row(durations.size()).begin());
    durations.push_back(cases.nights[row].truth.duration);
  }
  const std::vector<double> weights = nonnegative_least_squares(stretches, durations);
  const auto estimate = [weights](const Person& /*person*/, const Day& day) {
    return Sleep{
        .duration = std::inner_product(weights.begin(), weights.end(), day.stretches.begin(), 0.0)};
  };
  return {estimate, weights};
}

/// Writes the forecast that follows each night of a history.
using Smoothing = void (*)(const std::vector<Sleep>&, double, std::vector<Sleep>&);

void moving_average(const std::vector<Sleep>& history, double window, std::vector<Sleep>& next) {
  double bedtimes = 0;
  double wakes = 0;
  const auto length = static_cast<std::size_t>(window);
  for (std::size_t night = 0; night < history.size(); ++night) {
    const Sleep leaving = night >= length ? history[night - length] : Sleep{0, 0, 0};
    bedtimes += history[night].bedtime - leaving.bedtime;
    wakes += history[night].wake - leaving.wake;
    const double count = std::min(night + 1, length);
    next.push_back(from_to(bedtimes / count, wakes / count));
  }
}

void exponential(const std::vector<Sleep>& history, double alpha, std::vector<Sleep>& next) {
  Sleep level = history.front();
  for (const Sleep& night : history) {
    level = from_to(level.bedtime + alpha * (night.bedtime - level.bedtime),
                    level.wake + alpha * (night.wake - level.wake));
    next.push_back(level);
  }
}

/// Smooths a person's history once for all their nights, which come in a row.
class Smoother {
 public:
  Smoother(Smoothing smoothing, double strength) : smoothing_(smoothing), strength_(strength) {}

  Sleep operator()(const Person& person, const Day& day) {
    if (&person != person_) {
      person_ = &person;
      next_.clear();
      smoothing_(person.history, strength_, next_);
    }
    return next_[day.known_nights - 1];
  }

 private:
  Smoothing smoothing_;
  double strength_;
  const Person* person_ = nullptr;
  std::vector<Sleep> next_;
};

/// The strength with the least error in bedtime on the training rows; the first, if there are none.
FittedMethod tune(Smoothing smoothing, std::initializer_list<double> strengths, const Cases& cases,
                  const Rows& training) {
  std::vector<double> errors;
  for (const double strength : strengths) {
    Smoother smoother(smoothing, strength);
    double error = 0;
    for (const std::uint32_t row : training) {
      const Case& night = cases.nights[row];
      error += std::abs(smoother(*night.person, *night.day).bedtime - night.truth.bedtime);
    }
    errors.push_back(error);
  }
  const double best = strengths.begin()[std::ranges::min_element(errors) - errors.begin()];
  return {Smoother(smoothing, best), {best}};
}

FittedMethod fit_average(const Setting& /*setting*/, const Cases& cases, const Rows& training) {
  return tune(moving_average, {7, 1, 3, 14, 28}, cases, training);
}

FittedMethod fit_smoothing(const Setting& /*setting*/, const Cases& cases, const Rows& training) {
  return tune(exponential, {0.3, 0.05, 0.1, 0.5, 0.8}, cases, training);
}

Parameters predictor_parameters() {
  const PredictorSetting usual;
  return {{.name = "k",
           .kind = Kind::integer,
           .fallback = static_cast<std::int64_t>(usual.k),
           .least = 1,
           .most = most_neighbours},
          {.name = "compared_share",
           .kind = Kind::real,
           .fallback = usual.compared_share,
           .least = 0.001,
           .most = 1},
          {.name = "history_days",
           .kind = Kind::integer,
           .fallback = static_cast<std::int64_t>(usual.history_days),
           .least = 1,
           .most = longest_history}};
}

}  // namespace

PredictorSetting predictor_setting(const Setting& setting) {
  return {.k = static_cast<std::size_t>(setting.integer("k")),
          .compared_share = setting.real("compared_share"),
          .history_days = static_cast<std::size_t>(setting.integer("history_days"))};
}

Sleep predict_night(const Person& person, const Day& day, const PredictorSetting& setting) {
  const std::size_t candidates = std::min<std::size_t>(day.known_nights, setting.history_days);
  const std::size_t today = &day - person.days.data();
  std::array<std::uint32_t, most_neighbours> room;
  const std::span nearest(room.data(), std::min(setting.k, candidates));
  person.history_screens.find_nearest(
      {.query = std::span(person.screens).subspan(today * screen_words, screen_words),
       .bits = static_cast<std::size_t>(std::lround(setting.compared_share * minutes_per_day)),
       .first = day.known_nights - candidates,
       .count = candidates},
      nearest);
  double bedtimes = 0;
  double wakes = 0;
  for (const std::uint32_t night : nearest) {
    bedtimes += person.history[night].bedtime;
    wakes += person.history[night].wake;
  }
  return from_to(bedtimes / nearest.size(), wakes / nearest.size());
}

const std::vector<Method>& methods() {
  static const std::vector<Method> all{
      {"btp_detection", "detection", false, detector_parameters(), {}, fit_detection},
      {"btp_prediction", "prediction", false, predictor_parameters(), {}, fit_prediction},
      {"bes", "detection", true, {}, Texts(bes_inputs.begin(), bes_inputs.end()), fit_bes},
      {"moving_average", "prediction", true, {}, {"window"}, fit_average},
      {"exponential_smoothing", "prediction", true, {}, {"alpha"}, fit_smoothing}};
  return all;
}

const Method& method_named(std::string_view name) {
  return *std::ranges::find(methods(), name, &Method::name);
}

}  // namespace gridwalk::bedtime
