#include "experiments/patterns/read.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "engine/study/hash.hpp"
#include "experiments/toolkit/input/huge_pages.hpp"
#include "experiments/toolkit/input/participants.hpp"
#include "experiments/toolkit/input/times.hpp"
#include "kernels/core/parallel.hpp"

namespace gridwalk::patterns {
namespace {

constexpr Role steps_role{"steps",
                          "steps total_steps step_total step_count daily_steps steps_count"};
constexpr Role age_role{"age", "age age_years age_group age_band"};
constexpr Role gender_role{"gender", "gender sex"};
constexpr Role type_role{"activity_type", "activity_type activity_name workout_type activity"};
constexpr Role minutes_role{"active_minutes", "active_minutes mvpa_minutes mvpa"};
// Fitbit gives active minutes in two parts.
constexpr Role vigorous_role{"vigorous_minutes", "very_active_minutes vigorous_minutes"};
constexpr Role moderate_role{"moderate_minutes",
                             "fairly_active_minutes moderately_active_minutes moderate_minutes"};

/// 0 if the cell is empty.
double amount(const RowCursor& row, std::size_t column) {
  const double value = row.number(column);
  if (value < 0) {
    row.fail(column, fmt::format("{} is negative", quote(row.text(column))));
  }
  return std::isnan(value) ? 0 : std::min(value, 1e9);
}

std::string gender_in(std::string_view cell) {
  std::string gender = absl::AsciiStrToLower(std::string(cell));
  if (gender == "f" || gender == "woman") {
    return "female";
  }
  return gender == "m" || gender == "man" ? "male" : gender;
}

class LogReader {
 public:
  explicit LogReader(const TextTable& table)
      : participants_(table),
        steps_(table.find(steps_role)),
        age_(table.find(age_role)),
        gender_(table.find(gender_role)) {
    if (steps_ || !participants_.column() || !(age_ || gender_)) {
      steps_ = table.column(steps_role);
      find_log_columns(table);
    }
  }

  Log read(RowCursor row) const {
    Log log{.has_active_minutes = !minutes_.empty()};
    reserve_huge(log.entries, times_ ? row.most_rows() : 0);
    std::optional<TimeReader> times = times_;
    while (row.next()) {
      const std::uint32_t person = participants_.code(row, log.people);
      log.traits.resize(log.people.size());
      read_traits(row, log.traits[person]);
      if (times) {
        read_entry(row, times->read(row), person, log);
      }
    }
    return log;
  }

 private:
  void find_log_columns(const TextTable& table) {
    times_.emplace(table);
    type_ = table.find(type_role);
    device_ = table.find(device_role);
    if (const auto total = table.find(minutes_role)) {
      minutes_ = {*total};
    } else {
      for (const Role& role : {vigorous_role, moderate_role}) {
        if (const auto part = table.find(role)) {
          minutes_.push_back(*part);
        }
      }
    }
    std::vector<std::optional<std::size_t>> used{participants_.column(),
                                                 times_->time_column(),
                                                 times_->date_column(),
                                                 steps_,
                                                 type_,
                                                 age_,
                                                 gender_};
    used.insert(used.end(), minutes_.begin(), minutes_.end());
    for (std::size_t column = 0; column < table.names().size(); ++column) {
      // Sums, so that the order of the columns does not count.
      const std::uint64_t name = stable_hash(plain_name(table.names()[column]));
      layout_ += name;
      if (!std::ranges::contains(used, std::optional(column))) {
        others_.emplace_back(column, name);
      }
    }
  }

  void read_traits(const RowCursor& row, Log::Traits& traits) const {
    if (age_ && traits.age.empty()) {
      const auto number = row.try_number(*age_);
      if (!number) {
        traits.age = row.label(*age_);
      } else if (!std::isnan(*number)) {
        traits.age = fmt::to_string(amount(row, *age_));
      }
    }
    if (gender_ && traits.gender.empty()) {
      traits.gender = gender_in(row.label(*gender_));
    }
  }

  void read_entry(const RowCursor& row, const std::optional<Moment>& time, std::uint32_t person,
                  Log& log) const {
    if (!time) {
      ++log.undated_rows;
      return;
    }
    Entry entry{.day = static_cast<std::int32_t>(floor_divide(time->local, seconds_per_day)),
                .layout = layout_,
                .steps = static_cast<float>(amount(row, *steps_)),
                .types = log.type_cells.code(type_ ? row.label(*type_) : ""),
                .rest = static_cast<std::uint32_t>(time->utc * 1'000 + time->millisecond)};
    if (device_) {
      entry.layout += stable_hash(row.text(*device_));
    }
    for (const std::size_t column : minutes_) {
      entry.active_minutes += amount(row, column);
    }
    for (const auto& [column, name] : others_) {
      entry.rest += stable_hash(row.text(column), name);
    }
    if (log.runs.empty() || log.runs.back().person != person) {
      log.runs.push_back({person, static_cast<std::uint32_t>(log.entries.size()), 0});
    }
    ++log.runs.back().count;
    log.entries.push_back(entry);
  }

  ParticipantReader participants_;
  std::optional<std::size_t> steps_;
  std::optional<std::size_t> age_;
  std::optional<std::size_t> gender_;
  std::optional<TimeReader> times_;
  std::optional<std::size_t> type_;
  std::optional<std::size_t> device_;
  std::vector<std::size_t> minutes_;
  /// Each column with no role, and the hash of its name.
  std::vector<std::pair<std::size_t, std::uint64_t>> others_;
  std::uint32_t layout_ = 0;
};

}  // namespace

std::vector<Role> log_roles() {
  return {steps_role,   age_role,      gender_role,   type_role,
          minutes_role, vigorous_role, moderate_role, device_role};
}

std::vector<Log> read_log(const TextTable& table, int threads) {
  const LogReader reader(table);
  const std::vector<RowCursor> parts = table.parts();
  std::vector<Log> logs(parts.size());
  parallel_for(parts.size(), threads,
               [&](std::size_t part) { logs[part] = reader.read(parts[part]); });
  return logs;
}

Log log_of_export(const std::string& person, const std::vector<Measurement>& steps) {
  std::map<std::int32_t, double> of_day;
  for (const Measurement& total : steps) {
    of_day[floor_divide(total.utc + total.offset, seconds_per_day)] += total.value;
  }
  Log log;
  log.people.code(person);
  log.traits.emplace_back();
  for (const auto& [day, sum] : of_day) {
    log.entries.push_back(
        {.day = day, .steps = static_cast<float>(sum), .types = log.type_cells.code("")});
  }
  log.runs.push_back({.count = static_cast<std::uint32_t>(log.entries.size())});
  return log;
}

}  // namespace gridwalk::patterns
