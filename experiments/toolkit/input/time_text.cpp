#include "experiments/toolkit/input/time_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <string>

#include <boost/spirit/home/x3.hpp>

#include "experiments/toolkit/input/cells.hpp"

namespace gridwalk {
namespace {

namespace x3 = boost::spirit::x3;

template <unsigned fewest, int most = fewest>
constexpr x3::uint_parser<unsigned, 10, fewest, most> digits{};

auto into(auto& target) {
  return [&target](const auto& context) { target = x3::_attr(context); };
}

/// From 1, for an English name or its first three or more letters; else 0.
unsigned month_named(std::string_view name) {
  static constexpr std::array<std::string_view, 12> months{
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  const std::string plain = plain_name(name);
  for (unsigned month = 0; month < months.size(); ++month) {
    if (plain.size() >= 3 && months[month].starts_with(plain)) {
      return month + 1;
    }
  }
  return 0;
}

/// Each of these moves `at` past what it reads, and leaves it alone where it finds nothing.
std::optional<WrittenDate> take_date(const char*& at, const char* end) {
  WrittenDate date;
  const auto set_short_year = [&](const auto& context) {
    const unsigned year = x3::_attr(context);
    date.year = static_cast<int>(year + (year < 69 ? 2000 : 1900));  // as POSIX reads %y
  };
  const auto set_named_month = [&](const auto& context) {
    date.month = month_named({x3::_attr(context).begin(), x3::_attr(context).end()});
    x3::_pass(context) = date.month != 0;
  };
  const auto mark = x3::lit('-') | '/' | '.';
  const auto gap = +(mark | ' ' | ',');
  const auto long_year = digits<4>[into(date.year)];
  const auto year = long_year | digits<2>[set_short_year];
  const auto month = digits<1, 2>[into(date.month)];
  const auto day = digits<1, 2>[into(date.day)];
  const auto name = x3::raw[+(x3::char_('a', 'z') | x3::char_('A', 'Z'))][set_named_month];
  const auto take = [&](const auto& form) { return x3::parse(at, end, form); };

  if (take(long_year >> mark >> month >> mark >> day)) {
    return date;
  }
  date.may_be_swapped = take(month >> mark >> day >> mark >> year);
  if (date.may_be_swapped || take(day >> *(mark | ' ') >> name >> *(mark | ' ' | ',') >> year) ||
      take(name >> gap >> day >> gap >> year) ||
      take(long_year >> digits<2>[into(date.month)] >> digits<2>[into(date.day)])) {
    return date;
  }
  return std::nullopt;
}

bool take_clock(const char*& at, const char* end, WrittenTime& time) {
  unsigned hour = 0;
  unsigned minute = 0;
  unsigned second = 0;
  int place = 100;
  const auto add_decimal = [&](const auto& context) {
    time.millisecond += place * static_cast<int>(x3::_attr(context));
    place /= 10;
  };
  const auto fraction = (x3::lit('.') | ',') >> +digits<1>[add_decimal];
  if (!x3::parse(at, end,
                 digits<1, 2>[into(hour)] >> ':' >> digits<2>[into(minute)] >>
                     -(':' >> digits<2>[into(second)] >> -fraction))) {
    return false;
  }
  const auto takes_half = [&](char lower, char upper) {
    const auto space = *(x3::lit(' ') | "\u00a0" | "\u202f");  // the last as Apple writes it
    return x3::parse(at, end,
                     space >> (x3::lit(lower) | upper) >> -x3::lit('.') >> (x3::lit('m') | 'M') >>
                         -x3::lit('.'));
  };
  const bool morning = takes_half('a', 'A');
  if (morning || takes_half('p', 'P')) {
    if (hour > 12) {
      return false;
    }
    hour = hour % 12 + (morning ? 0 : 12);
  }
  time.clock = (hour * 60 + minute) * 60 + second;
  // A leap second is written as second 60, and the end of a day as 24:00.
  return minute < 60 && second <= 60 && *time.clock <= 24 * 3'600;
}

std::optional<int> take_offset(const char*& at, const char* end) {
  char sign = '+';
  unsigned hours = 0;
  unsigned minutes = 0;
  const char* const start = at;
  const auto space = *x3::lit(' ');
  const bool named = x3::parse(at, end, space >> (x3::lit('Z') | 'z' | "UTC" | "GMT"));
  const bool counted =
      x3::parse(at, end,
                space >> (x3::char_('+')[into(sign)] | x3::char_('-')[into(sign)]) >>
                    digits<2>[into(hours)] >> -(-x3::lit(':') >> digits<2>[into(minutes)]));
  if (!(named || counted) || hours > 14 || minutes > 59) {
    at = start;
    return std::nullopt;
  }
  return (sign == '-' ? -60 : 60) * static_cast<int>(hours * 60 + minutes);
}

/// An epoch time in scientific notation, as NumPy writes it, in milliseconds or a finer unit.
/// A spreadsheet's 1.36E+09 has lost the digits that matter, and gives nothing.
std::optional<std::int64_t> with_exponent(std::string_view text, std::ptrdiff_t decimals) {
  constexpr int decimals_down_to_seconds = 9;
  const auto value = parse_number(text, DecimalMark::point);
  if (!value || decimals < decimals_down_to_seconds || *value < 1e8 || *value > 9e18) {
    return std::nullopt;
  }
  return std::llround(*value < 1e11 ? *value * 1'000 : *value);
}

}  // namespace

std::optional<DateOrder> WrittenDate::order_shown() const {
  if (!may_be_swapped || (month <= 12 && day <= 12)) {
    return std::nullopt;
  }
  return month > 12 ? DateOrder::day_first : DateOrder::month_first;
}

std::optional<std::int64_t> WrittenDate::days(DateOrder order) const {
  const bool swap = may_be_swapped && order == DateOrder::day_first;
  const std::chrono::year_month_day date{std::chrono::year(year),
                                         std::chrono::month(swap ? day : month),
                                         std::chrono::day(swap ? month : day)};
  if (!date.ok()) {
    return std::nullopt;
  }
  return std::chrono::sys_days(date).time_since_epoch().count();
}

std::optional<WrittenTime> parse_clock(std::string_view text) {
  const char* at = text.data();
  const char* const end = at + text.size();
  WrittenTime time;
  if (!take_clock(at, end, time)) {
    return std::nullopt;
  }
  if (at != end) {
    time.offset = take_offset(at, end);
  }
  return at == end ? std::optional(time) : std::nullopt;
}

std::optional<WrittenTime> parse_time(std::string_view text) {
  const char* at = text.data();
  const char* const end = at + text.size();
  const auto date = take_date(at, end);
  if (date && at == end) {
    return WrittenTime{.date = date};
  }
  if (date && !x3::parse(at, end, +(x3::lit('T') | ' ' | ','))) {
    return std::nullopt;
  }
  auto time = parse_clock({at, end});
  if (time) {
    time->date = date;
  }
  return time;
}

std::optional<std::int64_t> parse_epoch(std::string_view text) {
  std::int64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc()) {
    return std::nullopt;
  }
  int fraction = 0;
  if (end != text.end()) {
    if (*end != '.' && *end != ',') {
      return std::nullopt;
    }
    const std::string_view decimals(end + 1, text.end());
    const auto word =
        std::ranges::find_if(decimals, [](char letter) { return letter < '0' || letter > '9'; });
    if (word != decimals.end()) {
      const auto whole = with_exponent(text, word - decimals.begin());
      return whole ? parse_epoch(std::to_string(*whole)) : std::nullopt;
    }
    int place = 100;
    for (const char digit : decimals.substr(0, 3)) {
      fraction += place * (digit - '0');
      place /= 10;
    }
  }
  // In seconds this is the year 5138; in milliseconds, 1973.
  constexpr std::int64_t next_unit = 100'000'000'000;
  if (count > -next_unit && count < next_unit) {
    return count * 1'000 + (count < 0 ? -fraction : fraction);
  }
  while (count / 1'000 >= next_unit) {
    count /= 1'000;
  }
  return count;
}

}  // namespace gridwalk
