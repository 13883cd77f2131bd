#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "experiments/toolkit/input/measurements.hpp"
#include "experiments/toolkit/input/table.hpp"

namespace gridwalk {

/// A phone writes the steps of up to about ten minutes as one record.
inline constexpr std::int64_t longest_fine_span = 15 * seconds_per_minute;

/// What a study takes from the exports of Fitbit and Apple Health.
struct ExportNeeds {
  std::vector<Quantity> quantities;
  /// Totals over longer spans are left out, and a file is refused if most of its steps are in them.
  std::int64_t longest_span = longest_fine_span;
};

struct TrackerData {
  /// By participant. Totals are in order of time, and each step is in one of them.
  std::map<std::string, Measurements> exported;
  /// All that the exports held of the quantities needed.
  std::size_t records = 0;
  std::size_t files_read = 0;
  /// The reason for each file that was not read.
  Texts passed_over;
  /// What was passed over, and what was done to the exports.
  Texts notes;
};

/// The files of a study that takes both tables and the exports of devices.
class TrackerFiles {
 public:
  /// `options` must outlive it.
  explicit TrackerFiles(const DataOptions& options);

  std::size_t size() const { return files_.size(); }

  /// Reads the exports, and calls `read` for each table as `for_each_table` does, with an index
  /// below `size`.
  TrackerData read(const ExportNeeds& needs, Sources& sources, int threads,
                   const std::function<void(std::size_t, const TextTable&)>& read) const;

 private:
  const DataOptions& options_;
  std::vector<InputFile> files_;
  /// Those that lie in an export's own folders and are not read. They are no further people.
  std::vector<std::filesystem::path> others_;
};

}  // namespace gridwalk
