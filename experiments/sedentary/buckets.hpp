#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "experiments/sedentary/person.hpp"

namespace gridwalk::sedentary {

/// The three classes, then the level of a bucket with no sample.
inline constexpr std::array<std::string_view, 4> level_names{"active", "sedentary",
                                                             "very_sedentary", ""};
inline constexpr std::uint32_t missing_level = 3;

struct RatedBucket {
  /// Its start.
  Minute minute = 0;
  std::uint32_t level = missing_level;
  /// Of its samples, those that are stationary.
  double still_share = 0;
};

/// The buckets that have a level, in order.
std::vector<RatedBucket> rate_buckets(const CategoryLog& activity, Minute width);

/// Some buckets of one person. They need not adjoin, so a stray date costs no more than any other.
struct Buckets {
  Minute width = 0;
  /// Ascending.
  std::vector<Minute> starts;

  /// For each bucket, `summarise(the items in it, its start)`. The items are in order of minute.
  template <class Item>
  auto map(const std::vector<Item>& items, const auto& summarise) const {
    std::vector<decltype(summarise(std::span(items), Minute()))> summaries;
    summaries.reserve(starts.size());
    auto first = items.begin();
    for (const Minute start : starts) {
      while (first != items.end() && first->minute < start) {
        ++first;
      }
      auto last = first;
      while (last != items.end() && last->minute < start + width) {
        ++last;
      }
      summaries.push_back(summarise(std::span(first, last), start));
      first = last;
    }
    return summaries;
  }
};

}  // namespace gridwalk::sedentary
