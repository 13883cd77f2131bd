#include "experiments/patterns/rows.hpp"

#include <algorithm>
#include <chrono>
#include <functional>

#include <absl/container/flat_hash_map.h>

#include "engine/study/parameter.hpp"
#include "experiments/toolkit/input/times.hpp"
#include "kernels/cluster/blocks.hpp"

namespace gridwalk::patterns {
namespace {

namespace chrono = std::chrono;

std::int32_t new_year(int year) {
  return chrono::sys_days(chrono::year(year) / 1 / 1).time_since_epoch().count();
}

/// `bounds(day)` gives the start and the length of the period that holds a day.
void add_periods(const Cohort& cohort, std::uint32_t person, const auto& bounds, const auto& keeps,
                 std::vector<Period>& periods) {
  for (std::span<const Day> left = cohort.people[person].days; !left.empty();) {
    const std::pair<int, int> span = bounds(left.front().day);
    Period period{person, span.first, span.second};
    std::size_t count = 0;
    int recorded = 0;
    for (; count < left.size() && left[count].day < period.start + period.length; ++count) {
      recorded += left[count].is_recorded() ? 1 : 0;
    }
    period.days = left.first(count);
    left = left.subspan(count);
    if (recorded > 0 && keeps(period, recorded)) {
      periods.push_back(period);
    }
  }
}

std::vector<Column> keys_of(const Cohort& cohort, std::span<const Period> periods) {
  CodedTexts people{names_of(cohort.people), SmallIntegers(periods.size())};
  CodedTexts starts{{}, SmallIntegers(periods.size())};
  absl::flat_hash_map<std::int32_t, std::int32_t> codes;
  for (std::size_t row = 0; row < periods.size(); ++row) {
    const auto [code, is_new] = codes.try_emplace(periods[row].start, codes.size());
    if (is_new) {
      starts.levels.push_back(format_time(periods[row].start * seconds_per_day).substr(0, 10));
    }
    people.codes[row] = periods[row].person;
    starts.codes[row] = code->second;
  }
  return {{"participant", std::move(people)}, {"time", std::move(starts)}};
}

Rows make_rows(const Cohort& cohort, std::vector<Period> periods, std::string name, Texts columns,
               int threads) {
  Matrix<double> steps(periods.size(), columns.size());
  Blocks::of_rows(steps.rows(), steps.columns()).for_each(threads, [&](auto, auto begin, auto end) {
    for (std::size_t row = begin; row < end; ++row) {
      for (const Day& day : periods[row].days) {
        steps(row, day.day - periods[row].start) = day.steps;
      }
    }
  });
  auto keys = keys_of(cohort, periods);
  return {std::move(periods),
          {std::move(name), std::move(steps), std::move(columns), std::move(keys)}};
}

}  // namespace

std::int32_t monday_of(std::int32_t day) {
  return day - weekday_of(day);
}

int year_of(std::int32_t day) {
  return static_cast<int>(chrono::year_month_day(chrono::sys_days(chrono::days(day))).year());
}

std::vector<Period> find_weeks(const Cohort& cohort, MissingDays missing_days) {
  std::vector<Period> weeks;
  for (std::uint32_t person = 0; person < cohort.people.size(); ++person) {
    const auto& days = cohort.people[person].days;
    const int first = std::ranges::find_if(days, &Day::is_recorded)->day;
    const int last = std::find_if(days.rbegin(), days.rend(), std::mem_fn(&Day::is_recorded))->day;
    const auto keeps = [&](const Period& week, int recorded) {
      if (missing_days == MissingDays::trim) {
        return week.start >= first && week.start + 6 <= last;
      }
      return missing_days == MissingDays::zero || recorded == 7;
    };
    add_periods(cohort, person, [](int day) { return std::pair(monday_of(day), 7); }, keeps, weeks);
  }
  return weeks;
}

Rows weekly_rows(const Cohort& cohort, MissingDays missing_days, int threads) {
  return make_rows(cohort, find_weeks(cohort, missing_days), "week",
                   {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"},
                   threads);
}

Rows yearly_rows(const Cohort& cohort, int threads) {
  const auto bounds = [](int day) {
    const int year = year_of(day);
    return std::pair(new_year(year), new_year(year + 1) - new_year(year));
  };
  std::vector<Period> years;
  for (std::uint32_t person = 0; person < cohort.people.size(); ++person) {
    add_periods(cohort, person, bounds, [](const Period&, int) { return true; }, years);
  }
  Texts columns;
  for (int day = 1; day <= 366; ++day) {
    columns.push_back("day_" + std::to_string(day));
  }
  return make_rows(cohort, std::move(years), "year", std::move(columns), threads);
}

}  // namespace gridwalk::patterns
