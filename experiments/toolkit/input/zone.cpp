#include "experiments/toolkit/input/zone.hpp"

#include <array>
#include <atomic>

#include <absl/time/time.h>
#include <fmt/format.h>

#include "engine/study/error.hpp"
#include "experiments/toolkit/input/cells.hpp"

namespace gridwalk {

struct Zone::Rules {
  absl::TimeZone zone;
  /// The offset at some midnights, since rows may come in any order of days. The high half of
  /// each is the day and the low half the offset; 0 is none.
  mutable std::array<std::atomic<std::int64_t>, 4'096> known{};

  std::int64_t offset_on(std::int64_t day) const {
    std::atomic<std::int64_t>& place = known[static_cast<std::size_t>(day) % known.size()];
    std::int64_t entry = place.load(std::memory_order_relaxed);
    if (entry == 0 || entry >> 32U != day) {
      const int offset = zone.At(absl::FromUnixSeconds(day * seconds_per_day)).offset;
      entry = day << 32U | static_cast<std::uint32_t>(offset);
      place.store(entry, std::memory_order_relaxed);
    }
    return static_cast<std::int32_t>(entry);
  }
};

Zone::Zone(const std::string& name) {
  const auto rules = std::make_shared<Rules>();
  // "localtime" would give other rows on each machine.
  if (name == "localtime" || !absl::LoadTimeZone(name, &rules->zone)) {
    throw InputError(fmt::format(
        "data.time_zone: there is no zone {}; give an IANA name, such as \"Europe/Paris\"",
        quote(name)));
  }
  rules_ = rules;
}

void Zone::move_to(std::int64_t time) {
  const std::int64_t day = floor_divide(time, seconds_per_day);
  day_start_ = day * seconds_per_day;
  // No zone changes its clock and changes it back within three days.
  const std::int64_t offset = rules_->offset_on(day - 1);
  const bool steady = offset == rules_->offset_on(day + 2);
  steady_offset_ = steady ? std::optional(offset) : std::nullopt;
}

std::int64_t Zone::offset_at(std::int64_t utc) const {
  return rules_->zone.At(absl::FromUnixSeconds(utc)).offset;
}

std::int64_t Zone::utc_near_change(std::int64_t local) const {
  return absl::ToUnixSeconds(rules_->zone.At(absl::CivilSecond(1970) + local).pre);
}

}  // namespace gridwalk
