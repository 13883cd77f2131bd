#include "experiments/table/synthesize.hpp"

#include <array>
#include <cmath>
#include <iterator>

#include <fmt/format.h>

#include "experiments/toolkit/input/files.hpp"
#include "experiments/toolkit/input/times.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk::table {

void synthesize(const SyntheticRequest& request) {
  constexpr std::array clinics{"east", "north", "south"};
  constexpr std::array weathers{"cloud", "rain", "sun"};
  constexpr std::int64_t first_day = 19'723;  // 2024-01-01
  const int people = request.size == SyntheticSize::paper ? 5'000 : 60;
  const int visits = 20;
  Random random(request.seed);
  std::string text = "participant,date,age,clinic,sleep_hours,steps,weather,outcome\n";
  for (int person = 0; person < people; ++person) {
    const auto age = 20 + static_cast<int>(random.below(55));
    const auto clinic = random.below(clinics.size());
    const double own_risk = 0.5 * random.normal() + 0.02 * (age - 47) + (clinic == 2 ? 0.8 : 0);
    for (int visit = 0; visit < visits; ++visit) {
      const double sleep = random.normal();
      const double activity = 0.4 * sleep + random.normal();
      const double log_odds = own_risk - 1 - 1.1 * sleep - 0.7 * activity;
      const bool relapse = random.chance(1 / (1 + std::exp(-log_odds)));
      const std::string hours = random.chance(0.05) ? "" : fmt::format("{:.1f}", 7 + sleep);
      const std::string date = format_time((first_day + 7L * visit) * seconds_per_day);
      fmt::format_to(std::back_inserter(text), "{:04},{:.10},{},{},{},{:.0f},{},{}\n", person, date,
                     age, clinics[clinic], hours, 7'000 * std::exp(0.35 * activity),
                     weathers[random.below(weathers.size())], relapse ? "relapse" : "recovery");
    }
  }
  write_text(request.folder / "visits.csv", text);
}

}  // namespace gridwalk::table
