#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "experiments/toolkit/input/dictionary.hpp"
#include "experiments/toolkit/input/measurements.hpp"
#include "experiments/toolkit/input/table.hpp"

namespace gridwalk::patterns {

/// One row of a log. Two are equal if their rows are.
struct Entry {
  std::int32_t day;
  std::uint32_t layout;  ///< a hash of the file's header, and of the row's device
  float steps;
  float active_minutes;
  std::uint32_t types;  ///< the code of the cell, which may list several
  std::uint32_t rest;   ///< a hash of the time of day and of the cells that have no role

  auto operator<=>(const Entry&) const = default;
};

/// Some rows of one file.
struct Log {
  /// Rows of one person that follow each other.
  struct Run {
    std::uint32_t person;
    std::uint32_t first;
    std::uint32_t count;
  };
  struct Traits {
    std::string age;
    std::string gender;
  };

  Dictionary people;
  std::vector<Traits> traits;  ///< the first given for each of `people`
  Dictionary type_cells;
  std::vector<Entry> entries;
  std::vector<Run> runs;
  std::size_t undated_rows = 0;
  bool has_active_minutes = false;
};

/// The keys of `data.columns`, besides participant, time and date.
std::vector<Role> log_roles();

/// Reads a file of steps, or one that only gives people's age or gender.
std::vector<Log> read_log(const TextTable& table, int threads);

/// An entry for each day of the steps that a person's export holds. A total counts for the day on
/// which it starts.
Log log_of_export(const std::string& person, const std::vector<Measurement>& steps);

}  // namespace gridwalk::patterns
