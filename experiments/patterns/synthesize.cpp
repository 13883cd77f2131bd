#include "experiments/patterns/synthesize.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include <fmt/compile.h>
#include <fmt/format.h>

#include "experiments/toolkit/input/files.hpp"
#include "experiments/toolkit/input/times.hpp"
#include "kernels/cluster/blocks.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk::patterns {
namespace {

constexpr int first_day = 16'801;  // Friday 1 January 2016
constexpr int days_in_year = 366;
constexpr int days_before_year = 4;  // in its first week
constexpr int weeks_in_year = 53;
constexpr int least_weeks = 3;  // of which one is whole

struct YearKind {
  double women;  ///< the share of women of this kind, from the paper's Table 3
  double men;
  double age;
  double steps;
  double trend;  ///< of log steps, over a year
  double weeks;
  bool starts_in_spring;
  double recording;  ///< the chance that a day is recorded
};

constexpr std::array<YearKind, 7> year_kinds{{
    {0.3221, 0.4061, 37.8, 4'000, 0.0, 20, false, 0.55},   // inactive
    {0.1591, 0.1257, 38.5, 8'000, -0.7, 28, true, 0.85},   // demotivated spring starter
    {0.1831, 0.1358, 39.7, 7'000, 0.5, 38, true, 0.88},    // motivated spring starter
    {0.0867, 0.0881, 41.5, 11'500, 0.0, 40, true, 0.95},   // active spring starter
    {0.1332, 0.1106, 40.2, 7'500, 0.0, 50, false, 0.92},   // moderately active all year
    {0.0828, 0.0844, 41.5, 11'000, 0.0, 52, false, 0.96},  // active all year
    {0.0331, 0.0493, 42.2, 16'500, 0.0, 52, false, 0.98},  // highly active all year
}};

struct Person {
  const YearKind* kind = nullptr;
  bool is_woman = false;
  int age = 0;
  int weeks = 0;  ///< with a record
};

Person draw_person(Random& random) {
  Person person{.is_woman = random.chance(0.777)};
  double point = random.uniform();
  for (const YearKind& kind : year_kinds) {
    person.kind = point >= 0 ? &kind : person.kind;
    point -= person.is_woman ? kind.women : kind.men;
  }
  person.age = std::clamp<int>(std::lround(person.kind->age + 11 * random.normal()), 18, 85);
  const double spread = person.kind->weeks < 30 ? 11 : 3;
  person.weeks = std::clamp<int>(std::lround(person.kind->weeks + spread * random.normal()),
                                 least_weeks, weeks_in_year);
  return person;
}

std::vector<Person> draw_people(std::size_t count, int weeks, Random random) {
  std::vector<Person> people(count);
  for (Person& person : people) {
    person = draw_person(random);
    weeks -= person.weeks;
  }
  // Single weeks are added or taken until the total is exact.
  while (weeks != 0) {
    int& own = people[random.below(count)].weeks;
    const int changed = std::clamp(own + (weeks > 0 ? 1 : -1), least_weeks, weeks_in_year);
    weeks -= changed - own;
    own = changed;
  }
  return people;
}

/// The weeks with a record, from 0: a spell of use with some lapses in it.
std::vector<int> draw_weeks(const Person& person, Random& random) {
  const int lapses =
      std::lround(3 * (1 - person.kind->recording) * random.uniform() * person.weeks);
  const int span = std::min(person.weeks + lapses, weeks_in_year);
  const int start =
      person.kind->starts_in_spring
          ? std::clamp<int>(std::lround(13 + 3 * random.normal()), 0, weeks_in_year - span)
          : static_cast<int>(random.below(weeks_in_year - span + 1));
  std::vector<int> weeks(span);
  std::iota(weeks.begin(), weeks.end(), start);
  random.shuffle(weeks);
  weeks.resize(person.weeks);
  std::ranges::sort(weeks);
  return weeks;
}

/// Writes one person's rows.
class Logger {
 public:
  Logger(std::size_t number, const Person& person, Random random,
         const std::vector<std::string>& dates, std::string& text)
      : number_(number), person_(person), random_(random), dates_(dates), text_(text) {
    level_ = std::log(person.kind->steps) + 0.25 * random_.normal();
    const double habit = random_.uniform();
    weekend_ = (habit < 0.2 ? 0.55 : (habit < 0.55 ? -0.5 : 0)) + 0.2 * random_.normal();
    noise_ = 0.33 * std::exp(0.3 * random_.normal());
    recording_ = std::pow(person.kind->recording, std::exp(0.8 * random_.normal()));
    exercise_ = (person.is_woman ? 0.2 : 0.35) * random_.uniform();
    types_by_hand_ = random_.chance(0.04);
  }

  void write() {
    const auto weeks = draw_weeks(person_, random_);
    double mood = 0;
    for (const int week : weeks) {
      mood = 0.7 * mood + 0.13 * random_.normal();
      const int monday = 7 * week - days_before_year;
      const int begin = std::max(monday, 0);
      const int end = std::min(monday + 7, days_in_year);
      // Every week has a record, and one has seven, so that everybody is kept.
      const int sure_day = begin + static_cast<int>(random_.below(end - begin));
      for (int day = begin; day < end; ++day) {
        if (day == sure_day || week == weeks[1] || random_.chance(recording_)) {
          write_day(day, mood + (day - monday >= 5 ? 5 : -2) * weekend_ / 7);
        }
      }
    }
  }

 private:
  void write_day(int day, double shift) {
    const double time = static_cast<double>(day) / days_in_year;
    const double season = -0.08 * std::cos(2 * std::numbers::pi * time);
    int steps = 1 + static_cast<int>(std::exp(level_ + shift + season + noise_ * random_.normal() +
                                              person_.kind->trend * (time - 0.5)));
    if (random_.chance(0.04)) {
      steps = 1 + static_cast<int>(steps * 0.3 * random_.uniform());  // the phone stayed at home
    }
    if (types_by_hand_) {
      steps = 5'000 * (1 + steps / 7'000);
    }
    if (random_.chance(exercise_)) {
      constexpr std::array<std::string_view, 5> types{"walking", "running", "cycling", "gym",
                                                      "swimming"};
      const std::size_t type = random_.below(types.size());
      const int part = type < 2 ? steps / 3 : 0;
      write_row(day, part, types[type], 15 + static_cast<int>(random_.below(75)));
      steps -= part;
    }
    write_row(day, steps, "move", std::max(steps - 6'000, 0) / 400);
  }

  void write_row(int day, int steps, std::string_view type, int minutes) {
    for (int copies = random_.chance(0.005) ? 2 : 1; copies > 0; --copies) {
      text_ += fmt::format(FMT_COMPILE("p{:05},{},{},{},{}\n"), number_, dates_[day], steps, type,
                           minutes);
    }
  }

  std::size_t number_;
  const Person& person_;
  Random random_;
  const std::vector<std::string>& dates_;
  std::string& text_;
  double level_;    ///< log steps
  double weekend_;  ///< log steps at the weekend, less those on weekdays
  double noise_;
  double recording_;
  double exercise_;  ///< the chance of a workout on a day
  bool types_by_hand_;
};

}  // namespace

void synthesize(const SyntheticRequest& request) {
  const Random random(request.seed);
  const auto people = request.size == SyntheticSize::paper
                          ? draw_people(30'804, 1'059'201, random.keyed(0))
                          : draw_people(300, 10'000, random.keyed(0));
  std::string roster = "participant,age,gender\n";
  for (std::size_t index = 0; index < people.size(); ++index) {
    roster += fmt::format("p{:05},{},{}\n", index + 1, people[index].age,
                          people[index].is_woman ? "female" : "male");
  }
  write_text(request.folder / "people.csv", roster);

  std::vector<std::string> dates(days_in_year);
  for (int day = 0; day < days_in_year; ++day) {
    dates[day] = format_time((first_day + day) * seconds_per_day).substr(0, 10);
  }
  Blocks{people.size(), 500}.for_each(request.threads, [&](auto file, auto begin, auto end) {
    std::string text = "participant,date,steps,activity_type,active_minutes\n";
    for (std::size_t index = begin; index < end; ++index) {
      Logger(index + 1, people[index], random.keyed(index + 1), dates, text).write();
    }
    write_text(request.folder / fmt::format("activities_{:02}.csv", file + 1), text);
  });
}

}  // namespace gridwalk::patterns
