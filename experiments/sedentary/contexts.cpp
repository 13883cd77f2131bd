#include "experiments/sedentary/contexts.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

namespace gridwalk::sedentary {
namespace {

using Numbers = std::vector<double>;

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

std::string_view yes_or_no(bool yes) {
  return yes ? "yes" : "no";
}

/// `value(start)` for each bucket.
auto each_start(const Buckets& buckets, const auto& value) {
  std::vector<decltype(value(Minute()))> values(buckets.starts.size());
  std::ranges::transform(buckets.starts, values.begin(), value);
  return values;
}

Categories majors_or_none(const std::optional<CategoryLog>& log, const Buckets& buckets) {
  return log ? majors(*log, buckets, "none") : Categories(buckets.starts.size());
}

template <class Item>
double mean(std::span<const Item> items, double Item::* member) {
  double sum = 0;
  for (const Item& item : items) {
    sum += item.*member;
  }
  return items.empty() ? missing : sum / items.size();
}

template <class Item>
Numbers means(const std::vector<Item>& items, double Item::* member, const Buckets& buckets) {
  return buckets.map(items, [&](std::span<const Item> some, Minute) { return mean(some, member); });
}

/// Metres from the mean position to the farthest fix, on a map that is flat around that position.
double radius(std::span<const Fix> fixes, Minute /*start*/) {
  constexpr double radians_per_degree = std::numbers::pi / 180;
  constexpr double metres_per_degree = 6'371'000 * radians_per_degree;
  if (fixes.size() < 2) {
    return fixes.empty() ? missing : 0;
  }
  const double latitude = mean(fixes, &Fix::latitude);
  const double longitude = mean(fixes, &Fix::longitude);
  const double shrink = std::cos(latitude * radians_per_degree);
  double farthest = 0;
  for (const Fix& fix : fixes) {
    const double north = fix.latitude - latitude;
    const double east = (fix.longitude - longitude) * shrink;
    farthest = std::max(farthest, north * north + east * east);
  }
  return metres_per_degree * std::sqrt(farthest);
}

/// The lesson that fills most of the bucket, if any. Of equal ones, the first by name.
const Lesson* main_lesson(const std::vector<Lesson>& lessons, Minute start, Minute width) {
  const auto day = static_cast<Minute>(floor_divide(start, minutes_per_day));
  const Minute begin = start - (day - weekday_of(day)) * minutes_per_day;
  const Lesson* main = nullptr;
  Minute longest = 0;
  for (const Lesson& lesson : lessons) {
    // A bucket may run on into the next week.
    for (Minute week = 0; week < begin + width; week += minutes_per_week) {
      const Minute shared =
          std::min(week + lesson.end, begin + width) - std::max(week + lesson.begin, begin);
      if (shared > longest) {
        main = &lesson;
        longest = shared;
      }
    }
  }
  return main;
}

Categories of_lessons(const std::optional<std::vector<Lesson>>& lessons,
                      std::string Lesson::* member, const Buckets& buckets) {
  return each_start(buckets, [&](Minute start) -> std::string_view {
    if (!lessons) {
      return "";
    }
    const Lesson* lesson = main_lesson(*lessons, start, buckets.width);
    return lesson == nullptr ? "none" : std::string_view(lesson->*member);
  });
}

/// Seconds from the last deadline to the end of each bucket, and from there to the next one.
std::pair<Numbers, Numbers> around_deadlines(const std::vector<Minute>& deadlines,
                                             const Buckets& buckets) {
  Numbers after_last;
  Numbers before_next;
  for (const Minute start : buckets.starts) {
    const Minute end = start + buckets.width;
    const auto next = std::ranges::upper_bound(deadlines, end);
    after_last.push_back(next == deadlines.begin() ? missing : 60.0 * (end - next[-1]));
    before_next.push_back(next == deadlines.end() ? missing : 60.0 * (*next - end));
  }
  return {after_last, before_next};
}

Categories booked(const std::optional<std::vector<Appointment>>& calendar, const Buckets& buckets) {
  if (!calendar) {
    return Categories(buckets.starts.size());
  }
  return buckets.map(*calendar, [&](std::span<const Appointment> appointments, Minute start) {
    return yes_or_no(std::ranges::any_of(appointments, [&](const Appointment& appointment) {
      return appointment.known < start + buckets.width;
    }));
  });
}

std::string_view numeral(std::int64_t below_sixty) {
  static const auto numerals = [] {
    std::array<std::string, 60> texts;
    for (std::size_t number = 0; number < texts.size(); ++number) {
      texts[number] = std::to_string(number);
    }
    return texts;
  }();
  return numerals[below_sixty];
}

}  // namespace

Categories majors(const CategoryLog& log, const Buckets& buckets, std::string_view otherwise) {
  std::vector<std::uint32_t> counts(log.names.size());
  return buckets.map(log.tallies, [&](std::span<const Tally> tallies, Minute) {
    if (tallies.empty()) {
      return otherwise;
    }
    std::uint32_t best = tallies[0].code;
    for (const Tally& tally : tallies) {
      counts[tally.code] += tally.count;
      if (std::pair(counts[tally.code], best) > std::pair(counts[best], tally.code)) {
        best = tally.code;
      }
    }
    for (const Tally& tally : tallies) {
      counts[tally.code] = 0;
    }
    return std::string_view(log.names[best]);
  });
}

Categories touched(const std::optional<std::vector<Span>>& spans, const Buckets& buckets) {
  if (!spans) {
    return Categories(buckets.starts.size());
  }
  Categories flags;
  auto next = spans->begin();
  Minute reach = std::numeric_limits<Minute>::min();
  for (const Minute start : buckets.starts) {
    for (; next != spans->end() && next->first < start + buckets.width; ++next) {
      reach = std::max(reach, next->last);
    }
    flags.push_back(yes_or_no(reach >= start));
  }
  return flags;
}

BucketTable::BucketTable(std::size_t entries) : entries_(entries) {
  next_variable("level");
  for (const std::string_view name : level_names) {
    levels_[0].code(name);
  }
}

void BucketTable::add(const Person& person, const Buckets& buckets,
                      const std::vector<RatedBucket>& levels) {
  next_ = 0;
  put("level", buckets.map(levels, [](std::span<const RatedBucket> rated, Minute) {
    return level_names[rated.empty() ? missing_level : rated[0].level];
  }));
  add_clock(buckets);
  put("activity_major", majors(person.activity, buckets));
  if (person.sensors) {
    add_sensors(*person.sensors, buckets);
  }
  for (const OwnContext& context : person.own_contexts) {
    if (const auto* categories = std::get_if<CategoryLog>(&context.log)) {
      put(context.name, majors(*categories, buckets));
    } else {
      put(context.name,
          means(std::get<std::vector<Measure>>(context.log), &Measure::value, buckets));
    }
  }
}

void BucketTable::add_clock(const Buckets& buckets) {
  const auto day = [](Minute start) { return floor_divide(start, minutes_per_day); };
  const auto clock = [&](Minute start) { return start - day(start) * minutes_per_day; };
  put("date_of_month", each_start(buckets, [&](Minute start) {
        const std::chrono::year_month_day date{
            std::chrono::sys_days(std::chrono::days(day(start)))};
        return numeral(static_cast<unsigned>(date.day()));
      }));
  put("day_of_week",
      each_start(buckets, [&](Minute start) { return weekday_names[weekday_of(day(start))]; }));
  put("hour_of_day", each_start(buckets, [&](Minute start) { return numeral(clock(start) / 60); }));
  put("minute_of_hour",
      each_start(buckets, [&](Minute start) { return numeral(clock(start) % 60); }));
}

void BucketTable::add_sensors(const Sensors& sensors, const Buckets& buckets) {
  put("audio_major", majors(sensors.audio, buckets));
  put("radius", buckets.map(sensors.fixes, radius));
  put("latitude", means(sensors.fixes, &Fix::latitude, buckets));
  put("longitude", means(sensors.fixes, &Fix::longitude, buckets));
  put("travel_state", majors(sensors.travel, buckets));
  put("location_major", majors(sensors.places, buckets));
  put("is_charging", touched(sensors.charging, buckets));
  put("is_locked", touched(sensors.locked, buckets));
  put("is_in_dark", touched(sensors.dark, buckets));
  put("is_in_conversation", touched(sensors.conversations, buckets));
  put("app_name_major", majors(sensors.apps, buckets));
  put("app_category_major", majors(sensors.app_categories, buckets));
  put("dining_place", majors_or_none(sensors.dining_places, buckets));
  put("dining_type", majors_or_none(sensors.meals, buckets));
  put("course_name", of_lessons(sensors.lessons, &Lesson::course, buckets));
  put("course_wifi", of_lessons(sensors.lessons, &Lesson::building, buckets));
  const auto [after_last, before_next] = around_deadlines(sensors.deadlines, buckets);
  put("after_last_deadline", after_last);
  put("before_next_deadline", before_next);
  put("has_calendar_event", booked(sensors.calendar, buckets));
}

void BucketTable::put(std::string_view name, const Categories& categories) {
  std::vector<std::int32_t>& codes = next_variable(name).codes;
  Dictionary& levels = levels_[next_ - 1];
  codes.reserve(entries_);
  for (const std::string_view category : categories) {
    codes.push_back(static_cast<std::int32_t>(levels.code(category)));
  }
}

void BucketTable::put(std::string_view name, const Numbers& numbers) {
  Numbers& all = next_variable(name).numbers;
  all.reserve(entries_);
  all.insert(all.end(), numbers.begin(), numbers.end());
}

Variable& BucketTable::next_variable(std::string_view name) {
  if (next_ == variables_.size()) {
    const bool taken = std::ranges::contains(variables_, name, &Variable::name);
    variables_.push_back({.name = (taken ? "own_" : "") + std::string(name)});
    levels_.emplace_back();
  }
  return variables_[next_++];
}

std::vector<Variable> BucketTable::finish() {
  for (std::size_t index = 0; index < variables_.size(); ++index) {
    variables_[index].levels = levels_[index].names();
  }
  return std::move(variables_);
}

}  // namespace gridwalk::sedentary
