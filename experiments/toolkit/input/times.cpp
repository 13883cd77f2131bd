#include "experiments/toolkit/input/times.hpp"

#include <chrono>

#include <fmt/compile.h>

namespace gridwalk {
namespace {

constexpr std::int64_t earliest_second = -2'208'988'800;  // of earliest_year
constexpr std::int64_t end_second = 7'258'118'400;        // of latest_year

std::size_t main_column(const TextTable& table) {
  const auto& given = table.options().columns;
  const bool date_only = !given.contains(time_role.name) && !table.find(time_role) &&
                         (given.contains(date_role.name) || table.find(date_role));
  return table.column(date_only ? date_role : time_role);
}

/// Eight digits are a date, as in 20160412.
std::optional<std::int64_t> epoch_in(std::string_view cell) {
  const auto epoch = parse_epoch(cell);
  return epoch && cell.size() == 8 && parse_time(cell) ? std::nullopt : epoch;
}

[[noreturn]] void fail_outside_years(const RowCursor& row, std::size_t column) {
  row.fail(column, fmt::format("{} is outside the years {} to {}", quote(row.text(column)),
                               earliest_year, latest_year));
}

}  // namespace

std::string format_time(std::int64_t seconds) {
  const std::int64_t day = floor_divide(seconds, seconds_per_day);
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(day))};
  const std::int64_t clock = seconds - day * seconds_per_day;
  return fmt::format(FMT_COMPILE("{}-{:02}-{:02}T{:02}:{:02}:{:02}"), static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock / seconds_per_hour, clock / seconds_per_minute % 60, clock % 60);
}

TimeReader::TimeReader(const TextTable& table)
    : TimeReader(table, main_column(table), table.find(date_role)) {}

TimeReader::TimeReader(const TextTable& table, std::size_t time, std::optional<std::size_t> date)
    : time_(time),
      date_(date == time ? std::nullopt : date),
      zone_(table.options().zone),
      order_(table.options().date_order) {
  survey(table);
}

/// Reads on until a cell settles how the file writes its times; that is mostly the first.
void TimeReader::survey(const TextTable& table) {
  for (RowCursor row = table.rows(); row.next();) {
    if (const auto epoch = epoch_in(row.text(time_))) {
      if (*epoch >= least_sure_epoch * 1'000) {
        holds_times_ = true;
        return;
      }
      continue;
    }
    auto written = parse_time(row.text(time_));
    if (written && !written->date && date_) {
      written = parse_time(row.text(*date_));
    }
    if (!written || !written->date) {
      continue;
    }
    holds_times_ = true;
    if (order_ || !written->date->may_be_swapped) {
      return;
    }
    order_ = written->date->order_shown();
    if (order_) {
      order_line_ = row.line();
      return;
    }
  }
}

std::optional<Moment> TimeReader::read_any(const RowCursor& row, std::int64_t midnight) {
  if (midnight != no_date) {
    if (const auto time = parse_clock(row.text(time_).substr(iso_date_length + 1))) {
      return on_day(midnight, *time);
    }
  }
  if (const auto epoch = epoch_in(row.text(time_))) {
    return from_epoch(row, *epoch);
  }
  return from_text(row);
}

Moment TimeReader::from_epoch(const RowCursor& row, std::int64_t milliseconds) {
  const std::int64_t utc = floor_divide(milliseconds, 1'000);
  if (!holds_times_) {
    row.fail(time_, fmt::format("{} is too small for a time since 1970; if it is a spreadsheet's "
                                "serial date, format the column as dates and save it again",
                                quote(row.text(time_))));
  }
  if (utc < earliest_second || utc >= end_second) {
    fail_outside_years(row, time_);
  }
  if (!zone_) {
    row.fail(time_,
             "a time since 1970 does not tell the time of day; set data.time_zone, as to "
             "\"Europe/Paris\" or \"UTC\"");
  }
  return {zone_->local(utc), utc, static_cast<int>(milliseconds - utc * 1'000)};
}

std::optional<Moment> TimeReader::from_text(const RowCursor& row) {
  const auto parse = [&](std::size_t column) {
    const auto parsed = parse_time(row.text(column));
    if (!parsed && !is_missing_quantity(row.text(column))) {
      row.fail(column, fmt::format("{} is not a date or time, such as 2016-04-12 15:04:05",
                                   quote(row.text(column))));
    }
    return parsed;
  };
  const auto time = parse(time_);
  if (!time) {
    return std::nullopt;
  }
  const std::size_t dated_column = time->date ? time_ : date_.value_or(time_);
  const auto dated = dated_column == time_ ? time : parse(dated_column);
  if (!dated) {
    return std::nullopt;
  }
  if (!dated->date) {
    row.fail(dated_column,
             fmt::format("{} has no date; name the column of dates with data.columns.date",
                         quote(row.text(dated_column))));
  }
  const std::int64_t midnight = days(row, dated_column, *dated->date) * seconds_per_day;
  if (!time->offset && time->millisecond == 0 && time->clock == usual_clock(row.text(time_))) {
    last_length_ = row.text(time_).size();
    last_date_ = date_text(row);
    last_midnight_ = midnight;
  }
  return on_day(midnight, *time);
}

Moment TimeReader::on_day(std::int64_t midnight, const WrittenTime& time) {
  const std::int64_t written = midnight + time.clock.value_or(0);
  if (!time.offset) {
    return {written, at_local(written).utc, time.millisecond};
  }
  const std::int64_t utc = written - *time.offset;
  return {zone_ ? zone_->local(utc) : written, utc, time.millisecond};
}

std::int64_t TimeReader::days(const RowCursor& row, std::size_t column,
                              const WrittenDate& date) const {
  if (date.year < earliest_year || date.year > latest_year) {
    fail_outside_years(row, column);
  }
  if (!order_ && date.is_ambiguous()) {
    row.fail(column, fmt::format("{} leaves the order of day and month open; set data.date_order "
                                 "to \"day_first\" or \"month_first\"",
                                 quote(row.text(column))));
  }
  const DateOrder order = order_ ? *order_ : date.order_shown().value_or(DateOrder::month_first);
  if (const auto count = date.days(order)) {
    return *count;
  }
  std::string cause = fmt::format("{} is not in the calendar", quote(row.text(column)));
  if (date.may_be_swapped && order_) {
    cause += fmt::format(" with the {} first, as {} has it",
                         order == DateOrder::day_first ? "day" : "month",
                         order_line_ > 0 ? fmt::format("line {}", order_line_) : "data.date_order");
  }
  row.fail(column, cause);
}

}  // namespace gridwalk
