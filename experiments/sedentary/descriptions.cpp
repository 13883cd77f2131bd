#include "experiments/sedentary/descriptions.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>

#include "experiments/sedentary/contexts.hpp"
#include "experiments/toolkit/input/times.hpp"

namespace gridwalk::sedentary {
namespace {

constexpr Minute minutes_per_hour = 60;
constexpr std::int64_t hours_per_day = 24;
constexpr std::int64_t hours_per_week = 7 * hours_per_day;

struct MeanLevel {
  std::int64_t buckets = 0;
  double sum = 0;

  void add(const RatedBucket& bucket) {
    ++buckets;
    sum += bucket.still_share;
  }
  void write(TableBuilder& table) const {
    table.set("buckets", buckets).set("mean_level", buckets > 0 ? sum / buckets : NAN);
  }
};

/// For each hour of the week, the meetings that touch it, counted once for each student.
Integers course_meetings(const std::vector<Person>& people) {
  Integers meetings(hours_per_week);
  for (const Person& person : people) {
    if (!person.sensors || !person.sensors->lessons) {
      continue;
    }
    for (const Lesson& lesson : *person.sensors->lessons) {
      for (Minute hour = lesson.begin / minutes_per_hour; hour * minutes_per_hour < lesson.end;
           ++hour) {
        ++meetings[hour % hours_per_week];
      }
    }
  }
  return meetings;
}

std::vector<Table> describe_times(const std::vector<Person>& people) {
  std::vector<MeanLevel> week(hours_per_week);
  std::vector<std::set<const Person*>> present(hours_per_week);
  TableBuilder by_day("level_by_day", "Each person's mean level on each day");
  for (const Person& person : people) {
    std::map<std::int64_t, MeanLevel> days;
    for (const RatedBucket& bucket : rate_buckets(person.activity, minutes_per_hour)) {
      const std::int64_t day = floor_divide(bucket.minute, minutes_per_day);
      const std::int64_t hour = (bucket.minute - day * minutes_per_day) / minutes_per_hour;
      week[weekday_of(day) * hours_per_day + hour].add(bucket);
      present[weekday_of(day) * hours_per_day + hour].insert(&person);
      days[day].add(bucket);
    }
    for (const auto& [day, level] : days) {
      const std::string midnight = format_time(day * seconds_per_day);
      by_day.row().set("participant", person.name);
      level.write(by_day.set("date", midnight.substr(0, midnight.find('T'))));
    }
  }
  const Integers meetings = course_meetings(people);
  TableBuilder by_hour("level_by_hour", "Mean level and course meetings by weekday and hour");
  for (std::int64_t hour = 0; hour < hours_per_week; ++hour) {
    by_hour.row().set("weekday", std::string(weekday_names[hour / hours_per_day]));
    week[hour].write(by_hour.set("hour", hour % hours_per_day));
    by_hour.set("course_meetings", meetings[hour]).set("people", std::ssize(present[hour]));
  }
  return {by_hour.finish(), by_day.finish()};
}

struct Usage {
  std::int64_t records = 0;
  std::set<const Person*> people;
  std::set<std::string> apps;
};

/// The most used first.
template <class Key>
auto ranked(const std::map<Key, Usage>& usage, const auto& amount) {
  std::vector<std::pair<Key, Usage>> list(usage.begin(), usage.end());
  std::ranges::stable_sort(list, std::greater(),
                           [&](const auto& entry) { return amount(entry.second); });
  return list;
}

std::vector<Table> describe_apps(const std::vector<Person>& people) {
  std::map<std::pair<std::string, std::string>, Usage> of_app;
  std::map<std::string, Usage> of_category;
  for (const Person& person : people) {
    if (!person.sensors) {
      continue;
    }
    for (const auto& [app, records] : person.sensors->records_of_app) {
      for (Usage* usage : {&of_app[app], &of_category[app.first]}) {
        usage->records += records;
        usage->people.insert(&person);
      }
      of_category[app.first].apps.insert(app.second);
    }
  }
  TableBuilder apps("apps", "Each app's users and records");
  const auto users = [](const Usage& usage) {
    return std::pair(usage.people.size(), usage.records);
  };
  for (const auto& [app, usage] : ranked(of_app, users)) {
    apps.row().set("app", app.second).set("category", app.first);
    apps.set("people", std::ssize(usage.people)).set("records", usage.records);
  }
  TableBuilder categories("app_categories", "Each category's apps, users and records");
  for (const auto& [name, usage] : ranked(of_category, std::mem_fn(&Usage::records))) {
    categories.row().set("category", name).set("apps", std::ssize(usage.apps));
    categories.set("people", std::ssize(usage.people)).set("records", usage.records);
  }
  return {apps.finish(), categories.finish()};
}

}  // namespace

Table describe_hours(const std::vector<Person>& people) {
  Table table = std::move(describe_times(people).front());
  table.caption.clear();
  return table;
}

std::vector<Table> describe_times_and_apps(const std::vector<Person>& people) {
  std::vector<Table> tables = describe_times(people);
  std::ranges::move(describe_apps(people), std::back_inserter(tables));
  return tables;
}

}  // namespace gridwalk::sedentary
