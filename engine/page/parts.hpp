#pragma once

#include <set>

#include "engine/page/run_view.hpp"

/// The data behind each part of the page. The scripts in assets/ only draw it.

namespace gridwalk::page {

/// For each target and split: the verdict, the fronts and the trials, thinned to about that size.
Json boards_part(const RunView& run, std::size_t most_bytes);

/// By trial: ROC and calibration curves, and the spread over people.
Json held_out_part(const RunView& run, std::size_t most_trials);

/// By trial: its confusion matrix; its losses by epoch.
Json confusion_part(const RunView& run, std::size_t most_trials);
Json learning_part(const RunView& run, std::size_t most_trials);

/// Failed and skipped trials, by reason.
Json failures_part(const RunView& run);

/// Which model each core worked on, at some hundreds of moments.
Json timeline_part(const RunView& run);

/// The study's own pictures, with at most so many points in all.
Json pictures_part(const RunView& run, std::size_t most_points);

/// The trials that two runs share, and what keeps their times from being compared.
Json comparison_part(const RunView& first, const RunView& other);

/// Of the trials in a table, those that a reader will ask for: of each board the best, the
/// cheapest, the front, the baseline and then the next best.
std::set<std::int64_t> featured_trials(const RunView& run, const Table& table, std::size_t most);

}  // namespace gridwalk::page
