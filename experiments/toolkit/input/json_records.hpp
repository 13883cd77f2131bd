#pragma once

#include <filesystem>
#include <string>

namespace gridwalk {

/// By its extension: .json, .jsonl or .ndjson, gzipped or not.
bool is_json_file(const std::filesystem::path& path);

/// Rewrites JSON records as CSV: a header with every key, and then one line for each record.
/// The records are objects, in a list or one after another; the key `b` of an object at their key
/// `a` gives the column "a.b". An object may also hold one list of them, and its other values then
/// go to each. Throws UnfitTable for JSON of any other shape.
std::string json_records_as_csv(const std::filesystem::path& path, const std::string& json);

}  // namespace gridwalk
