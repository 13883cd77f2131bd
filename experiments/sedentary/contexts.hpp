#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "experiments/sedentary/buckets.hpp"
#include "experiments/toolkit/evaluation/problem.hpp"
#include "experiments/toolkit/input/dictionary.hpp"

namespace gridwalk::sedentary {

inline constexpr std::array<std::string_view, 7> weekday_names{
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

/// One for each bucket. Missing is empty.
using Categories = std::vector<std::string_view>;

/// The commonest category of each bucket, or `otherwise` where it has none.
Categories majors(const CategoryLog& log, const Buckets& buckets, std::string_view otherwise = "");

/// Whether any span touches each bucket: `yes` or `no`.
Categories touched(const std::optional<std::vector<Span>>& spans, const Buckets& buckets);

/// The level and the contexts of buckets, with one entry for each. No value of a bucket rests on
/// anything that was logged after its end.
class BucketTable {
 public:
  /// Reserves memory for that many entries.
  explicit BucketTable(std::size_t entries);

  /// Appends one person's buckets. `levels` are those of them that have one.
  void add(const Person& person, const Buckets& buckets, const std::vector<RatedBucket>& levels);

  /// The level comes first, and its codes are positions in `level_names`.
  std::vector<Variable> finish();

 private:
  void add_clock(const Buckets& buckets);
  void add_sensors(const Sensors& sensors, const Buckets& buckets);

  /// Each goes to the next variable in turn.
  void put(std::string_view name, const std::vector<std::string_view>& categories);
  void put(std::string_view name, const std::vector<double>& numbers);
  Variable& next_variable(std::string_view name);

  std::size_t entries_;
  std::vector<Variable> variables_;
  std::vector<Dictionary> levels_;
  std::size_t next_ = 0;
};

}  // namespace gridwalk::sedentary
