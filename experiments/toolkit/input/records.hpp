#pragma once

#include <cstddef>
#include <forward_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gridwalk {

inline constexpr std::size_t most_record_bytes = std::size_t{16} << 20U;
inline constexpr std::size_t most_columns = 100'000;

/// Cuts delimited text into records and their cells: RFC 4180, with any separator and line end.
class Records {
 public:
  Records(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  /// Moves to the next record that holds anything. False at the end, and at a fault.
  bool next();

  /// Without quotes and the spaces around them. Valid until the next record.
  std::span<const std::string_view> cells() const { return {cells_.data(), count_}; }
  /// Where the record starts.
  const char* position() const { return position_; }
  /// The text after the record and its line end.
  std::string_view rest() const { return rest_; }
  /// Passes over whole records at the start of `rest`.
  void skip(std::size_t bytes) { rest_.remove_prefix(bytes); }
  /// Why the cell after the last of `cells` could not be read, or empty.
  std::string_view fault() const { return fault_; }

 private:
  bool split_plain_line();
  bool split_record();
  bool take_quoted(const char*& at, const char* end, std::string_view& cell);

  std::string_view rest_;
  char separator_;
  const char* position_ = nullptr;
  std::vector<std::string_view> cells_;
  std::size_t count_ = 0;
  /// Cells whose doubled quotes had to be rewritten.
  std::forward_list<std::string> unescaped_;
  std::string_view fault_;
};

/// The one of tab, semicolon, bar and comma that cuts the first records most evenly.
char find_separator(std::string_view text);

/// The text from the first record that is no title or comment.
std::string_view skip_titles(std::string_view text, char separator);

}  // namespace gridwalk
