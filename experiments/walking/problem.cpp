#include "experiments/walking/problem.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include <fmt/format.h>

#include "experiments/toolkit/input/times.hpp"

namespace gridwalk::walking {
namespace {

/// An hour of history. The order is that of the levels.
enum Past : std::uint8_t { missing, no_walk, walk };

/// The usual rate counts as this many days of a person's own history.
constexpr double prior_days = 4;

/// A day that has rows.
struct Entry {
  const Person* person;
  std::int32_t date;
};

/// Null if that day was not worn.
const WornDay* find_day(const Person& person, std::int32_t date) {
  const auto found = std::ranges::lower_bound(person.days, date, {}, &WornDay::date);
  return found != person.days.end() && found->date == date ? &*found : nullptr;
}

std::vector<std::int32_t> dates_with_rows(const Person& person, MissingDays missing_days) {
  std::vector<std::int32_t> dates;
  for (const WornDay& day : person.days) {
    // A gap longer than the history is time out of the study, or else a stray date.
    if (missing_days == MissingDays::no_walk && !dates.empty() &&
        day.date - dates.back() - 1 <= history_days) {
      while (dates.back() + 1 < day.date) {
        dates.push_back(dates.back() + 1);
      }
    }
    dates.push_back(day.date);
  }
  return dates;
}

std::vector<std::int32_t> dates_to_predict(const Person& person) {
  std::vector<std::int32_t> dates;
  for (const WornDay& day : person.days) {
    if (dates.empty() || dates.back() < day.date) {
      dates.push_back(day.date);
    }
    dates.push_back(day.date + 1);
  }
  return dates;
}

/// The label of each hour of the day that has a row.
std::vector<bool> labels_of(const Entry& entry, MissingDays missing_days) {
  const WornDay* today = find_day(*entry.person, entry.date);
  const WornDay* tomorrow = find_day(*entry.person, entry.date + 1);
  const auto walks_of = [](const WornDay* day) {
    return day != nullptr ? day->walks.to_ullong() : 0;
  };
  const std::uint64_t walks = walks_of(today) | (walks_of(tomorrow) << unsigned{hours_per_day});
  const bool keeps_last_hours = tomorrow != nullptr || missing_days == MissingDays::no_walk;
  std::vector<bool> labels(hours_per_day - (keeps_last_hours ? 0 : label_hours - 1));
  for (std::size_t hour = 0; hour < labels.size(); ++hour) {
    labels[hour] = std::bitset<label_hours>(walks >> hour).any();
  }
  return labels;
}

Texts numbers_from(int first, int count) {
  Texts numbers;
  for (int number = first; number < first + count; ++number) {
    numbers.push_back(std::to_string(number));
  }
  return numbers;
}

std::vector<Variable> calendar_of(const std::vector<Entry>& entries) {
  Variable weekday{
      .name = "weekday",
      .levels = {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}};
  Variable month{.name = "month", .levels = numbers_from(1, 12)};
  Variable day_of_month{.name = "day_of_month", .levels = numbers_from(1, 31)};
  for (const Entry& entry : entries) {
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(entry.date))};
    weekday.codes.push_back(weekday_of(entry.date));
    month.codes.push_back(static_cast<std::int32_t>(unsigned{date.month()}) - 1);
    day_of_month.codes.push_back(static_cast<std::int32_t>(unsigned{date.day()}) - 1);
  }
  return {weekday, month, day_of_month};
}

std::vector<Variable> history_of(const std::vector<Entry>& entries) {
  std::vector<Variable> history;
  std::vector<std::uint32_t> worn(entries.size());
  std::vector<std::uint32_t> walks(entries.size());
  for (int back = history_days; back > 0; --back) {
    for (std::size_t index = 0; index < entries.size(); ++index) {
      const WornDay* day = find_day(*entries[index].person, entries[index].date - back);
      worn[index] = day != nullptr ? 1 : 0;
      // A walk that only the minutes after midnight complete would give the first label away.
      walks[index] =
          day != nullptr ? (back == 1 ? day->walks_by_midnight : day->walks).to_ulong() : 0;
    }
    for (unsigned hour = 0; hour < hours_per_day; ++hour) {
      Variable variable{.name = fmt::format("back{}_hour{}", back, hour),
                        .levels = {"missing", "no_walk", "walk"},
                        .codes = std::vector<std::int32_t>(entries.size())};
      for (std::size_t index = 0; index < entries.size(); ++index) {
        variable.codes[index] =
            static_cast<std::int32_t>(worn[index] + ((walks[index] >> hour) & 1U));
      }
      history.push_back(std::move(variable));
    }
  }
  return history;
}

}  // namespace

WalkProblem::WalkProblem(const std::vector<Person>& people, MissingDays missing_days,
                         Coverage coverage)
    : hour_{.name = "hour", .levels = numbers_from(0, hours_per_day)} {
  for (int hour = 0; hour < hours_per_day; ++hour) {
    hour_.codes.push_back(hour);
  }
  observations_.format_time = format_time;
  observations_.horizon_seconds = label_hours * seconds_per_hour;
  const bool covers_all = coverage == Coverage::all;
  std::vector<Entry> entries;
  for (const Person& person : people) {
    for (const std::int32_t date :
         covers_all ? dates_to_predict(person) : dates_with_rows(person, missing_days)) {
      const Entry entry{&person, date};
      const std::vector<bool> labels =
          covers_all ? std::vector<bool>(hours_per_day) : labels_of(entry, missing_days);
      for (std::uint32_t hour = 0; hour < labels.size(); ++hour) {
        observations_.participant.push_back(observations_.participants.size());
        observations_.time.push_back(date * seconds_per_day + hour * seconds_per_hour);
        observations_.labels.push_back(labels[hour] ? 1 : 0);
        hour_of_row_.push_back(hour);
        day_of_row_.push_back(entries.size());
      }
      entries.push_back(entry);
    }
    observations_.participants.push_back(person.name);
  }
  calendar_ = calendar_of(entries);
  history_ = history_of(entries);
}

Inputs WalkProblem::inputs(const Setting& /*setting*/) const {
  InputBlock day{.entry_of_row = day_of_row_};
  for (const auto* variables : {&calendar_, &history_}) {
    for (const Variable& variable : *variables) {
      day.variables.push_back(&variable);
    }
  }
  return {{.variables = {&hour_}, .entry_of_row = hour_of_row_}, day};
}

double WalkProblem::own_rate(std::uint32_t row, double usual_rate) const {
  double days = prior_days;
  double positives = prior_days * usual_rate;
  // The same three hours of each earlier day, where all were worn and lie before the last midnight.
  for (std::size_t first = hour_of_row_[row]; first + label_hours <= history_.size();
       first += hours_per_day) {
    std::int32_t least = walk;
    std::int32_t most = missing;
    for (const Variable& hour : std::span(history_).subspan(first, label_hours)) {
      least = std::min(least, hour.codes[day_of_row_[row]]);
      most = std::max(most, hour.codes[day_of_row_[row]]);
    }
    if (least != missing) {
      days += 1;
      positives += most == walk ? 1 : 0;
    }
  }
  return positives / days;
}

FittedBaseline WalkProblem::fit_baseline(std::string_view name, const Rows& training) const {
  std::array<double, hours_per_day> rows{};
  std::array<double, hours_per_day> rates{};
  double positives = 0;
  for (const std::uint32_t row : training) {
    rows.at(hour_of_row_[row]) += 1;
    rates.at(hour_of_row_[row]) += observations_.labels[row];
    positives += observations_.labels[row];
  }
  for (std::size_t hour = 0; hour < hours_per_day; ++hour) {
    rates.at(hour) =
        rows.at(hour) > 0 ? rates.at(hour) / rows.at(hour) : positives / training.size();
  }
  return [this, rates, is_own = name == "own_hour_of_day"](const Rows& wanted) {
    Forecast forecast{.values = Matrix<double>(wanted.size(), 2)};
    for (std::size_t place = 0; place < wanted.size(); ++place) {
      const double usual_rate = rates.at(hour_of_row_[wanted[place]]);
      const double rate = is_own ? own_rate(wanted[place], usual_rate) : usual_rate;
      forecast.values(place, 0) = 1 - rate;
      forecast.values(place, 1) = rate;
    }
    return forecast;
  };
}

}  // namespace gridwalk::walking
