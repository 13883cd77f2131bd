#include "experiments/toolkit/input/data_options.hpp"

#include <algorithm>

#include "engine/study/error.hpp"

namespace gridwalk {

Parameters format_options(const Parameters& own) {
  Parameters options{{.name = "time_zone"},
                     {.name = "date_order", .choices = {"day_first", "month_first"}},
                     {.name = "decimal_mark", .choices = {"point", "comma"}}};
  options.insert(options.end(), own.begin(), own.end());
  return options;
}

Parameters data_options(const Parameters& own) {
  Parameters options = format_options(own);
  options.push_back({.name = "columns", .kind = Kind::text_map});
  options.push_back({.name = "participant_pattern"});
  return options;
}

DataOptions read_data_options(const Options& data, const std::vector<Role>& roles) {
  DataOptions options;
  if (data.has("path")) {
    options.paths.assign(data.texts("path").begin(), data.texts("path").end());
  }
  if (data.has("time_zone")) {
    options.zone.emplace(data.text("time_zone"));
  }
  if (data.has("date_order")) {
    const bool day_first = data.text("date_order") == "day_first";
    options.date_order = day_first ? DateOrder::day_first : DateOrder::month_first;
  }
  if (data.has("decimal_mark")) {
    const bool comma = data.text("decimal_mark") == "comma";
    options.decimal_mark = comma ? DecimalMark::comma : DecimalMark::point;
  }
  if (data.has("participant_pattern")) {
    options.participant_pattern = data.text("participant_pattern");
  }
  if (data.has("columns")) {
    Texts known;
    for (const auto& group : {std::vector{participant_role, time_role, date_role}, roles}) {
      for (const Role& role : group) {
        known.emplace_back(role.name);
      }
    }
    for (const auto& [role, column] : data.text_map("columns")) {
      if (!std::ranges::contains(known, role)) {
        throw InputError(unknown_name("key of data.columns", role, known));
      }
      options.columns.emplace(role, column);
    }
  }
  return options;
}

}  // namespace gridwalk
