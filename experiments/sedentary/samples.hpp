#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "experiments/sedentary/person.hpp"
#include "experiments/toolkit/input/times.hpp"

namespace gridwalk::sedentary {

using CodeReader = std::uint32_t (*)(const RowCursor& row, std::size_t column);

/// Counts one person's activity or audio by the minute: millions of rows of a time and one of four
/// codes, in any order. Rows of the same instant and code count once.
class SampleCounter {
 public:
  /// The table's options must have a zone.
  void read(const TextTable& table, std::size_t column, CodeReader read_code);

  CategoryLog finish(std::span<const std::string_view> names);

 private:
  /// The samples at whole seconds of one minute, as a bit for each code and second. A copy of a row
  /// sets no new bit, so only minutes need sorting.
  struct Marks {
    std::int64_t utc = 0;  ///< of its start
    Minute minute = 0;
    std::array<std::uint64_t, 4> seconds{};
  };

  struct FineSample {
    std::int64_t millisecond_and_code;
    Minute minute;
  };

  Marks& marks_at(std::int64_t utc, std::int64_t local);
  /// Takes the leading rows that are just as StudentLife writes them, and gives their bytes.
  std::size_t take_plain_rows(std::string_view text, char separator, Zone& zone);

  std::vector<Marks> minutes_;
  std::vector<FineSample> fine_;
};

}  // namespace gridwalk::sedentary
