#include "experiments/bedtime/cases.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace gridwalk::bedtime {
namespace {

struct Quantity {
  const char* name;
  double Sleep::* minutes;
};

constexpr std::array quantities{Quantity{"bedtime", &Sleep::bedtime},
                                Quantity{"wake", &Sleep::wake},
                                Quantity{"duration", &Sleep::duration}};

/// Absolute errors in minutes.
class Errors {
 public:
  void add(double error) {
    if (std::isnan(error)) {
      return;
    }
    ++count_;
    sum_ += error;
    squares_ += error * error;
    largest_ = std::max(largest_, error);
    smallest_ = std::min(smallest_, error);
    // The paper's survey. The margin keeps an error of exactly 15 from turning on rounding.
    constexpr double margin = 1e-6;
    half_points_ += static_cast<int>(error < 15 - margin) + static_cast<int>(error < 30 - margin);
  }

  void write(const std::string& name, Scores& scores) const {
    const double count = count_ > 0 ? static_cast<double>(count_) : NAN;
    scores[name + "_mae"] = sum_ / count;
    scores[name + "_rmse"] = std::sqrt(squares_ / count);
    scores[name + "_max_error"] = count_ > 0 ? largest_ : NAN;
    scores[name + "_min_error"] = count_ > 0 ? smallest_ : NAN;
    scores[name + "_survey"] = half_points_ / (2 * count);
  }

 private:
  std::int64_t count_ = 0;
  std::int64_t half_points_ = 0;
  double sum_ = 0;
  double squares_ = 0;
  double largest_ = 0;
  double smallest_ = HUGE_VAL;
};

/// `truth_of` gives a night's truth, with no duration if the night is not to be scored.
Cases collect(const Cohort& cohort, const auto& truth_of) {
  Cases cases;
  Observations& observations = cases.observations;
  for (const Person& person : cohort.people) {
    for (const Day& day : person.days) {
      if (const Sleep truth = truth_of(person, day); !std::isnan(truth.duration)) {
        cases.nights.push_back({&person, &day, truth});
        observations.participant.push_back(observations.participants.size());
        observations.time.push_back(day.date * seconds_per_day);
        observations.values.push_back(truth.duration);
      }
    }
    observations.participants.push_back(person.name);
  }
  return cases;
}

}  // namespace

Cases detection_cases(const Cohort& cohort) {
  return collect(cohort, [](const Person& /*person*/, const Day& day) {
    return day.night.dropped == Dropped::no ? day.diary : Sleep();
  });
}

Cases prediction_cases(const Cohort& cohort) {
  return collect(cohort, [&](const Person& person, const Day& day) {
    const Sleep truth = cohort.diary == DiaryKind::times ? day.diary : person.detected(day);
    const bool is_scored =
        !std::isnan(truth.bedtime) && can_be_predicted(day, truth, cohort.schedule);
    return is_scored ? truth : Sleep();
  });
}

bool can_be_predicted(const Day& day, const Sleep& sleep, const Schedule& schedule) {
  return day.known_nights > 0 && !(sleep.bedtime < schedule.predict_at);
}

std::vector<Metric> sleep_metrics(DiaryKind diary) {
  std::vector<Metric> metrics;
  for (const std::string measure : {"_mae", "_rmse", "_max_error", "_min_error", "_survey"}) {
    for (const Quantity& quantity : quantities) {
      metrics.push_back({quantity.name + measure, measure == "_survey"});
    }
  }
  metrics.push_back({"coverage", true});
  if (diary == DiaryKind::durations) {
    std::rotate(metrics.begin(), metrics.begin() + 2, metrics.begin() + 3);
  }
  return metrics;
}

Scores score_sleep(const Cases& cases, const Rows& rows, const std::vector<Sleep>& estimates) {
  std::array<Errors, quantities.size()> errors;
  double found = 0;
  for (std::size_t place = 0; place < rows.size(); ++place) {
    const bool is_found = !std::isnan(estimates[place].duration);
    const Sleep& estimate = is_found ? estimates[place] : plain_guess;
    const Sleep& truth = cases.nights[rows[place]].truth;
    found += is_found ? 1 : 0;
    for (std::size_t index = 0; index < quantities.size(); ++index) {
      const auto minutes = quantities[index].minutes;
      errors[index].add(std::abs(estimate.*minutes - truth.*minutes));
    }
  }
  Scores scores{{"coverage", rows.empty() ? NAN : found / rows.size()}};
  for (std::size_t index = 0; index < quantities.size(); ++index) {
    errors[index].write(quantities[index].name, scores);
  }
  return scores;
}

}  // namespace gridwalk::bedtime
