#include "experiments/toolkit/input/zone.hpp"

#include <absl/time/time.h>
#include <fmt/format.h>

#include "engine/study/error.hpp"
#include "experiments/toolkit/input/cells.hpp"

namespace gridwalk {

struct Zone::Rules {
  absl::TimeZone zone;
};

Zone::Zone(const std::string& name) {
  Rules rules;
  // "localtime" would give other rows on each machine.
  if (name == "localtime" || !absl::LoadTimeZone(name, &rules.zone)) {
    throw InputError(fmt::format(
        "data.time_zone: there is no zone {}; give an IANA name, such as \"Europe/Paris\"",
        quote(name)));
  }
  rules_ = std::make_shared<const Rules>(rules);
}

void Zone::move_to(std::int64_t time) {
  day_start_ = floor_divide(time, seconds_per_day) * seconds_per_day;
  // No zone changes its clock and changes it back within three days.
  const std::int64_t offset = offset_at(day_start_ - seconds_per_day);
  const bool steady = offset == offset_at(day_start_ + 2 * seconds_per_day);
  steady_offset_ = steady ? std::optional(offset) : std::nullopt;
}

std::int64_t Zone::offset_at(std::int64_t utc) const {
  return rules_->zone.At(absl::FromUnixSeconds(utc)).offset;
}

std::int64_t Zone::utc_near_change(std::int64_t local) const {
  return absl::ToUnixSeconds(rules_->zone.At(absl::CivilSecond(1970) + local).pre);
}

}  // namespace gridwalk
