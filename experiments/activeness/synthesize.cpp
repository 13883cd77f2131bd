#include "experiments/activeness/synthesize.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <vector>

#include <fmt/format.h>

#include "experiments/toolkit/input/files.hpp"
#include "experiments/toolkit/input/times.hpp"
#include "kernels/core/parallel.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk::activeness {
namespace {

constexpr std::int64_t first_day = 19'723;  // 2024-01-01

struct Minute {
  double heart_rate = 0;
  double steps = 0;
  double calories = 0;
};

class Body {
 public:
  explicit Body(Random random) : random_(random) {}

  Minute live(double hour) {
    const bool awake = hour >= waking_hour_ && hour < waking_hour_ + 16;
    const double since_waking = hour - waking_hour_;
    const bool on_the_way = std::abs(since_waking - 1.5) < 0.5 || std::abs(since_waking - 6) < 0.5;
    if (pace_ > 0) {
      pace_ = random_.chance(0.12) ? 0 : pace_;
    } else if (awake && random_.chance(on_the_way ? 0.15 : 0.012)) {
      pace_ = 40 + 80 * random_.uniform();
    }
    const double pottering = awake && random_.chance(0.08) ? 25 * random_.uniform() : 0;
    const double steps = std::round(pace_ * std::exp(0.15 * random_.normal()) + pottering);
    effort_ += 0.3 * (0.35 * steps + (awake ? 10 : 0) - effort_);
    drift_ = 0.985 * drift_ + 0.7 * random_.normal();
    return {resting_rate_ + effort_ + drift_ + 1.5 * random_.normal(), steps,
            resting_calories_ * (1 + 0.04 * steps + (awake ? 0.3 * random_.uniform() : 0))};
  }

 private:
  Random random_;
  double waking_hour_ = 6 + 1.5 * random_.uniform();
  double resting_rate_ = 55 + 12 * random_.uniform();
  double resting_calories_ = 0.9 + 0.4 * random_.uniform();
  /// Steps a minute in the bout under way, or 0.
  double pace_ = 0;
  double effort_ = 0;
  double drift_ = 0;
};

struct Tracker {
  std::int64_t step_minutes = 1;
  double put_on_hour = 0;
  double taken_off_hour = 24;
};

std::string record(Body body, std::int64_t minutes, const Tracker& tracker) {
  std::string text = "time,heart_rate,steps,calories\n";
  for (std::int64_t minute = 0; minute < minutes; minute += tracker.step_minutes) {
    const double hour = static_cast<double>(minute % 1440) / 60;
    Minute sum;
    for (std::int64_t part = 0; part < tracker.step_minutes; ++part) {
      const auto [heart_rate, steps, calories] = body.live(hour);
      sum = {sum.heart_rate + heart_rate, sum.steps + steps, sum.calories + calories};
    }
    if (hour >= tracker.put_on_hour && hour < tracker.taken_off_hour) {
      fmt::format_to(std::back_inserter(text), "{},{},{},{:.2f}\n",
                     format_time(first_day * seconds_per_day + minute * seconds_per_minute),
                     std::lround(sum.heart_rate / tracker.step_minutes), std::lround(sum.steps),
                     sum.calories);
    }
  }
  return text;
}

}  // namespace

void synthesize(const SyntheticRequest& request) {
  const bool paper = request.size == SyntheticSize::paper;
  // The paper's are from its table 1. The first small record serves every built-in length.
  const Integers minutes =
      paper ? Integers{296'062, 69'273, 55'866, 293'758, 294'841, 135'972, 268'254}
            : Integers{160L * 1440, 40L * 1440};
  const Tracker tracker = paper ? Tracker() : Tracker{5, 7, 14};
  parallel_for(minutes.size(), request.threads, [&](std::size_t person) {
    write_text(request.folder / fmt::format("p{}.csv", person + 1),
               record(Body(Random(request.seed).keyed(person)), minutes[person], tracker));
  });
}

}  // namespace gridwalk::activeness
