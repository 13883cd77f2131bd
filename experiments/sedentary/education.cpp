#include "experiments/sedentary/education.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "experiments/toolkit/input/participants.hpp"

namespace gridwalk::sedentary {
namespace {

using nlohmann::json;

/// In minutes from Monday 00:00. The file counts days from 1 for Monday.
Minute minute_of_week(const json& period, const char* edge) {
  const int day = period.at("day").get<int>();
  const std::string clock = period.at(edge).get<std::string>();
  const auto time = parse_time(clock);
  if (day < 1 || day > 7 || !time || !time->clock) {
    throw InputError(
        fmt::format("a period needs a day from 1 to 7 and a time like \"11:15\", not "
                    "{} and {}",
                    day, quote(clock)));
  }
  return (day - 1) * minutes_per_day + minute_of(*time->clock);
}

std::map<std::string, std::vector<Lesson>> read_timetable(const std::filesystem::path& path,
                                                          Sources& sources) {
  const std::string text = read_text(path);
  sources.add(path, text);
  std::map<std::string, std::vector<Lesson>> timetable;
  std::string place = path.string();
  try {
    const json courses = json::parse(text);
    for (const auto& [course, details] : courses.get_ref<const json::object_t&>()) {
      place = fmt::format("{}: course {}", path.string(), quote(course));
      for (const json& period : details.at("periods")) {
        timetable[plain_name(course)].push_back({course, details.value("location", ""),
                                                 minute_of_week(period, "start"),
                                                 minute_of_week(period, "end")});
      }
    }
  } catch (const json::exception& error) {
    throw InputError(fmt::format("{}: {}", place, error.what()));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", place, error.what()));
  }
  return timetable;
}

/// The day that heads each column, where one does.
std::vector<std::optional<std::int64_t>> header_days(const TextTable& table) {
  std::vector<std::optional<WrittenDate>> dates;
  std::optional<DateOrder> order = table.options().date_order;
  for (const std::string& name : table.names()) {
    dates.push_back(parse_time(name).value_or(WrittenTime()).date);
    if (!order && dates.back()) {
      order = dates.back()->order_shown();
    }
  }
  std::vector<std::optional<std::int64_t>> days(dates.size());
  for (std::size_t column = 0; column < dates.size(); ++column) {
    if (dates[column] && (order || !dates[column]->is_ambiguous())) {
      days[column] = dates[column]->days(order.value_or(DateOrder::month_first));
    }
    if (dates[column] && !days[column]) {
      table.lack(
          fmt::format("column {} is headed by no certain date; see data.date_order", column + 1));
    }
  }
  if (std::ranges::none_of(days, &std::optional<std::int64_t>::has_value)) {
    table.lack("no column is headed by a date");
  }
  return days;
}

}  // namespace

std::map<std::string, std::vector<Lesson>> read_lessons(const std::filesystem::path& enrolment,
                                                        const std::filesystem::path& timetable,
                                                        const DataOptions& options,
                                                        Sources& sources) {
  const auto lessons_of_course = read_timetable(timetable, sources);
  const TextTable table = read_table(enrolment, options, sources,
                                     {.header = TableLayout::Header::absent, .ragged = true});
  std::map<std::string, std::vector<Lesson>> lessons_of_person;
  for (RowCursor row = table.rows(); row.next();) {
    // The file has no header, so the person is whichever cell is no course. A course with no
    // timetable gets an entry too, which nobody asks for.
    Texts people;
    std::vector<Lesson> attended;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string name = plain_name(row.label(column));
      if (const auto course = lessons_of_course.find(name); course != lessons_of_course.end()) {
        attended.insert(attended.end(), course->second.begin(), course->second.end());
      } else {
        people.push_back(name);
      }
    }
    for (const std::string& person : people) {
      std::vector<Lesson>& lessons = lessons_of_person[person];
      lessons.insert(lessons.end(), attended.begin(), attended.end());
    }
  }
  for (auto& [person, lessons] : lessons_of_person) {
    std::ranges::sort(lessons);
    lessons.erase(std::ranges::unique(lessons).begin(), lessons.end());
  }
  return lessons_of_person;
}

std::map<std::string, std::vector<Minute>> read_deadlines(const std::filesystem::path& path,
                                                          const DataOptions& options,
                                                          Sources& sources) {
  const TextTable table = read_table(path, options, sources, {.ragged = true});
  const ParticipantReader participants(table, table.column(participant_role));
  const auto days = header_days(table);
  std::map<std::string, std::vector<Minute>> deadlines_of_person;
  for (RowCursor row = table.rows(); row.next();) {
    std::vector<Minute>& deadlines = deadlines_of_person[plain_name(participants.read(row))];
    for (std::size_t column = 0; column < days.size(); ++column) {
      if (days[column] && row.number(column) > 0) {
        deadlines.push_back(minute_of((*days[column] + 1) * seconds_per_day));
      }
    }
    std::ranges::sort(deadlines);
  }
  return deadlines_of_person;
}

}  // namespace gridwalk::sedentary
