#include "experiments/sedentary/samples.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "experiments/sedentary/logs.hpp"

namespace gridwalk::sedentary {
namespace {

/// Above 9 if it is no digit.
unsigned digit_of(char letter) {
  return static_cast<unsigned char>(letter - '0');
}

bool ends_line(char letter) {
  return letter == '\n' || letter == '\r';
}

/// The time that these first eight of ten digits give, or 0 unless it lies from 2001 to 2191.
std::int64_t hundreds_of_seconds(const char* digits) {
  std::int64_t hundreds = 0;
  for (const char letter : std::string_view(digits, 8)) {
    if (digit_of(letter) > 9) {
      return 0;
    }
    hundreds = 10 * hundreds + digit_of(letter);
  }
  return digits[0] >= '1' && digits[0] <= '6' ? 100 * hundreds : 0;
}

}  // namespace

SampleCounter::Marks& SampleCounter::marks_at(std::int64_t utc, std::int64_t local) {
  const Minute minute = minute_of(local);
  const std::int64_t start = utc - (local - minute * seconds_per_minute);
  if (minutes_.empty() || minutes_.back().utc != start) {
    Marks& added = minutes_.emplace_back();
    added.utc = start;
    added.minute = minute;
  }
  return minutes_.back();
}

std::size_t SampleCounter::take_plain_rows(std::string_view text, char separator, Zone& zone) {
  constexpr std::ptrdiff_t row_bytes = std::string_view("1364356801,0\n").size();
  const char* at = text.data();
  const char* const end = at + text.size();
  std::uint64_t known_digits = 0;
  std::int64_t base = 0;
  Marks* marks = nullptr;
  while (end - at >= row_bytes) {
    if (ends_line(*at)) {
      ++at;
      continue;
    }
    // Neighbouring rows mostly share their first eight digits, and their minute.
    std::uint64_t digits = 0;
    std::memcpy(&digits, at, sizeof digits);
    if (digits != known_digits) {
      known_digits = digits;
      base = hundreds_of_seconds(at);
    }
    const unsigned tens = digit_of(at[8]);
    const unsigned ones = digit_of(at[9]);
    const unsigned code = digit_of(at[11]);
    if (base == 0 || tens > 9 || ones > 9 || at[10] != separator || code >= no_code ||
        !ends_line(at[12])) {
      break;
    }
    const std::int64_t utc = base + (10 * tens + ones);
    if (marks == nullptr || utc < marks->utc || utc >= marks->utc + seconds_per_minute) {
      marks = &marks_at(utc, zone.local(utc));
    }
    marks->seconds[code] |= std::uint64_t{1} << (utc - marks->utc);
    at += row_bytes;
  }
  return at - text.data();
}

void SampleCounter::read(const TextTable& table, std::size_t column, CodeReader read_code) {
  TimeReader times(table);
  Zone zone = table.options().zone.value();
  const bool may_be_plain = table.names().size() == 2 && times.time_column() == 0 && column == 1;
  for (RowCursor row = table.rows(); row.next();) {
    const auto time = times.read(row);
    const std::uint32_t code = read_code(row, column);
    if (time && code != no_code && time->millisecond == 0) {
      Marks& marks = marks_at(time->utc, time->local);
      marks.seconds[code] |= std::uint64_t{1} << (time->utc - marks.utc);
    } else if (time && code != no_code) {
      fine_.push_back({(time->utc * 1'000 + time->millisecond) * 4 + code, minute_of(time->local)});
    }
    if (may_be_plain) {
      row.skip(take_plain_rows(row.rest(), table.separator(), zone));
    }
  }
}

CategoryLog SampleCounter::finish(std::span<const std::string_view> names) {
  CategoryCounter counter(names);
  if (!std::ranges::is_sorted(minutes_, {}, &Marks::utc)) {
    std::ranges::stable_sort(minutes_, {}, &Marks::utc);
  }
  for (auto first = minutes_.begin(); first != minutes_.end();) {
    const auto last = std::find_if(first, minutes_.end(),
                                   [&](const Marks& next) { return next.utc != first->utc; });
    for (std::uint32_t code = 0; code < no_code; ++code) {
      std::uint64_t seconds = 0;
      std::for_each(first, last, [&](const Marks& marks) { seconds |= marks.seconds[code]; });
      if (seconds != 0) {
        counter.add(first->minute, code, std::popcount(seconds));
      }
    }
    first = last;
  }
  std::ranges::stable_sort(fine_, {}, &FineSample::millisecond_and_code);
  fine_.erase(std::ranges::unique(fine_, {}, &FineSample::millisecond_and_code).begin(),
              fine_.end());
  for (const FineSample& sample : fine_) {
    counter.add(sample.minute, static_cast<std::uint32_t>(sample.millisecond_and_code) % 4);
  }
  return counter.finish();
}

}  // namespace gridwalk::sedentary
