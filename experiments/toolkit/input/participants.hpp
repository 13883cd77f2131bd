#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "experiments/toolkit/input/dictionary.hpp"
#include "experiments/toolkit/input/table.hpp"

namespace gridwalk {

/// The file's bare name less Fitabase's `_type_from_to` ending, or what `data.participant_pattern`
/// finds in its name. Throws UnfitTable if that finds nothing.
std::string participant_of_file(const std::filesystem::path& path, const DataOptions& options);

/// Refuses files of one name in different folders, which may be of one person or two. `paths` has
/// the files with no participant column; those of the others are empty.
void check_participants_of(const std::vector<std::filesystem::path>& paths,
                           const DataOptions& options, Sources& sources);

/// Tells whose each row is: by the participant column, or else by the file's name.
class ParticipantReader {
 public:
  explicit ParticipantReader(const TextTable& table);
  /// By that column or, with none, by the file's name.
  ParticipantReader(const TextTable& table, std::optional<std::size_t> column);

  std::optional<std::size_t> column() const { return column_; }

  /// Valid until the next row. A row that names nobody is an error.
  std::string_view read(const RowCursor& row) const;
  /// Its code among `people`, who must all have come this way. A name is checked only once.
  std::uint32_t code(const RowCursor& row, Dictionary& people) const {
    const std::size_t known = people.size();
    const std::uint32_t person = people.code(column_ ? row.text(*column_) : of_file_);
    if (person == known) {
      read(row);
    }
    return person;
  }

 private:
  std::optional<std::size_t> column_;
  std::string of_file_;
};

}  // namespace gridwalk
