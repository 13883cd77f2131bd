#pragma once

#include <filesystem>

#include "experiments/table/read.hpp"

/// Taken for an input, a column of people would put each of them on both sides of every fold. These
/// refuse one that may be such, unless a key of [data] lists it.

namespace gridwalk::table {

/// By a name such as record_id, in one file that has no participant column.
void refuse_unnamed_ids(const TextTable& table, const Options& data, std::size_t target);

/// By a name such as `volunteer`, or by words that each fill one run of rows.
void refuse_unnamed_people(const Dataset& dataset, const Options& data,
                           const std::filesystem::path& path);

}  // namespace gridwalk::table
