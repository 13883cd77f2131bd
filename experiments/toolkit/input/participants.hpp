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

/// As are record_id, "Visit ID" and visitId, but not lipid.
bool is_named_like_id(std::string_view name);

/// Of a column with so many different values. A few repeats are only copied rows.
inline bool groups_rows(std::size_t values, std::size_t rows) {
  return values > 1 && 10 * values < 9 * rows;
}

/// Whether it is named like an id and groups the rows, so that it could be what names people.
bool may_name_people(const TextTable& table, std::size_t column);

/// Refuses two of these files that have the same content, as a second download has.
void refuse_copies(const std::vector<std::filesystem::path>& paths, const Sources& sources);

/// Refuses files that may be of one person or two: of one name in different folders, of one name
/// but for the mark of a copy, or of the same content. `paths` has the files with no participant
/// column; those of the others are empty.
void check_participants_of(const std::vector<std::filesystem::path>& paths,
                           const DataOptions& options, Sources& sources);

/// Tells whose each row is: by the participant column, or else by the file's name.
class ParticipantReader {
 public:
  /// With no such column, it refuses a table in which another may name people.
  explicit ParticipantReader(const TextTable& table);
  /// By that column or, with none, by the file's name.
  ParticipantReader(const TextTable& table, std::optional<std::size_t> column);

  std::optional<std::size_t> column() const { return column_; }

  /// Valid until the next row. A row that names nobody is an error.
  std::string_view read(const RowCursor& row) const;
  /// Its code among `people`, who must all have come this way. A name is checked only once.
  std::uint32_t code(const RowCursor& row, Dictionary& people) const {
    const std::size_t known = people.size();
    const std::uint32_t person = people.code(column_ ? as_id(row.text(*column_)) : of_file_);
    if (person == known) {
      read(row);
    }
    return person;
  }

 private:
  /// pandas writes 3 as 3.0 in a column that has a gap.
  static std::string_view as_id(std::string_view cell) {
    const bool is_whole =
        cell.ends_with(".0") && cell.find_first_not_of("0123456789") == cell.size() - 2;
    return is_whole && cell.size() > 2 ? cell.substr(0, cell.size() - 2) : cell;
  }

  std::optional<std::size_t> column_;
  std::string of_file_;
};

}  // namespace gridwalk
