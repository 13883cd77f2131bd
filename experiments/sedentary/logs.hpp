#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "experiments/sedentary/person.hpp"
#include "experiments/toolkit/input/dictionary.hpp"
#include "experiments/toolkit/input/table.hpp"

namespace gridwalk::sedentary {

inline constexpr Role activity_role{"activity",
                                    "activity_inference activity activity_type activity_name"};
inline constexpr Role audio_role{"audio", "audio_inference audio"};
inline constexpr Role start_role{"start", "start start_timestamp"};
inline constexpr Role end_role{"end", "end end_timestamp"};

inline constexpr std::uint32_t no_code = 4;

/// The position in `activity_names` of a code or a word; `no_code` if the cell is missing.
std::uint32_t read_activity(const RowCursor& row, std::size_t column);
/// Likewise in `audio_names`.
std::uint32_t read_audio(const RowCursor& row, std::size_t column);

/// Counts categories by the minute, from rows in any order.
class CategoryCounter {
 public:
  CategoryCounter() = default;
  /// These names keep their order, and their positions are their codes.
  explicit CategoryCounter(std::span<const std::string_view> names);

  void add(Minute minute, std::uint32_t code) {
    // Rows mostly come in order, so this keeps the list short; `finish` merges the rest.
    for (std::size_t back = 1; back <= std::min<std::size_t>(tallies_.size(), 4); ++back) {
      Tally& tally = tallies_[tallies_.size() - back];
      if (tally.minute == minute && tally.code == code) {
        ++tally.count;
        return;
      }
    }
    tallies_.push_back({minute, code, 1});
  }
  /// An empty name is missing, and not counted.
  void add(Minute minute, std::string_view name);

  CategoryLog finish();

 private:
  Dictionary names_;
  bool keeps_order_ = false;
  std::vector<Tally> tallies_;
};

}  // namespace gridwalk::sedentary
