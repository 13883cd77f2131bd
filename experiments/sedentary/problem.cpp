#include "experiments/sedentary/problem.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "experiments/sedentary/buckets.hpp"
#include "experiments/sedentary/contexts.hpp"
#include "experiments/toolkit/input/times.hpp"

namespace gridwalk::sedentary {
namespace {

constexpr std::size_t classes = 3;

/// One person's share of the bucket table.
struct Share {
  const Person* person;
  std::vector<RatedBucket> levels;
  Buckets buckets;
};

}  // namespace

bool has_rows(const Person& person, Minute width) {
  const std::vector<RatedBucket> levels = rate_buckets(person.activity, width);
  return std::ranges::adjacent_find(levels, [&](const auto& bucket, const auto& next) {
           return next.minute == bucket.minute + width;
         }) != levels.end();
}

NextLevelProblem::NextLevelProblem(const std::vector<Person>& people, Minute width,
                                   Coverage coverage)
    : level_{.name = "level",
             .levels = {level_names.begin(), level_names.end()},
             .codes = {0, 1, 2, missing_level}} {
  observations_.format_time = format_time;
  observations_.horizon_seconds = 2 * seconds_per_minute * width;
  std::vector<Share> shares;
  std::size_t entries = 0;
  for (const Person& person : people) {
    Share share{&person, rate_buckets(person.activity, width), {.width = width}};
    std::vector<Minute>& starts = share.buckets.starts;
    for (std::size_t next = 1; next <= share.levels.size(); ++next) {
      const Minute start = share.levels[next - 1].minute;
      const bool has_label =
          next < share.levels.size() && share.levels[next].minute == start + width;
      if (!has_label && coverage == Coverage::labelled) {
        continue;
      }
      const Minute oldest = start - (highest_order - 1) * width;
      Minute added = starts.empty() ? oldest : std::max(oldest, starts.back() + width);
      for (; added <= start; added += width) {
        starts.push_back(added);
      }
      entry_of_row_.push_back(entries + starts.size() - 1);
      observations_.participant.push_back(shares.size());
      observations_.time.push_back(start * seconds_per_minute);
      observations_.labels.push_back(has_label ? static_cast<std::int32_t>(share.levels[next].level)
                                               : 0);
    }
    if (!starts.empty()) {
      entries += starts.size();
      observations_.participants.push_back(person.name);
      shares.push_back(std::move(share));
    }
  }
  BucketTable table(entries);
  for (const Share& share : shares) {
    table.add(*share.person, share.buckets, share.levels);
  }
  variables_ = table.finish();
}

const NextLevelProblem::Lag& NextLevelProblem::lag(int back) const {
  Lag& lag = lags_.at(back);
  std::call_once(lag.made, [&] {
    lag.entries.resize(entry_of_row_.size());
    lag.levels.resize(entry_of_row_.size());
    for (std::size_t row = 0; row < entry_of_row_.size(); ++row) {
      lag.entries[row] = entry_of_row_[row] - back;
      lag.levels[row] = variables_[0].codes[lag.entries[row]];
    }
  });
  return lag;
}

Inputs NextLevelProblem::inputs(const Setting& setting) const {
  const std::string& category = setting.text("category");
  Inputs blocks;
  for (int back = 0; back < setting.integer("order"); ++back) {
    InputBlock block{.suffix = back == 0 ? "" : fmt::format("_lag{}", back)};
    if (category == "all" || (category == "current" && back == 0)) {
      for (const Variable& variable : variables_) {
        block.variables.push_back(&variable);
      }
      block.entry_of_row = lag(back).entries;
    } else {
      block.variables = {&level_};
      block.entry_of_row = lag(back).levels;
    }
    blocks.push_back(std::move(block));
  }
  return blocks;
}

FittedBaseline NextLevelProblem::fit_baseline(std::string_view /*name*/,
                                              const Rows& training) const {
  const std::vector<std::uint32_t>& levels = lag(0).levels;
  Matrix<double> steps(classes, classes, 1);  // Laplace's smoothing keeps the log loss finite
  for (const std::uint32_t row : training) {
    ++steps(levels[row], observations_.labels[row]);
  }
  for (std::size_t level = 0; level < classes; ++level) {
    const std::span<double> counts = steps.row(level);
    const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
    std::ranges::transform(counts, counts.begin(), [&](double count) { return count / total; });
  }
  return [&levels, steps](const Rows& rows) {
    Forecast forecast{.values = Matrix<double>(rows.size(), classes)};
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const std::uint32_t level = levels[rows[index]];
      std::ranges::copy(steps.row(level), forecast.values.row(index).begin());
      forecast.labels.push_back(static_cast<std::int32_t>(level));
    }
    return forecast;
  };
}

}  // namespace gridwalk::sedentary
