#include "experiments/toolkit/input/participants.hpp"

#include <cctype>
#include <map>
#include <ranges>
#include <regex>

#include <fmt/format.h>

namespace gridwalk {
namespace {

/// Browsers and file managers add such a mark to a second file of one name.
std::string without_copy_mark(const std::string& name) {
  static const std::regex mark(R"(( ?\(\d+\)|( -)? [Cc]opy( \d+| \(\d+\))?)$)");
  return std::regex_replace(name, mark, "");
}

std::optional<std::size_t> participant_column(const TextTable& table) {
  if (table.options().columns.contains(participant_role.name)) {
    return table.column(participant_role);
  }
  const auto found = table.find(participant_role);
  if (found || !table.options().participant_pattern.empty()) {
    return found;
  }
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    if (may_name_people(table, column)) {
      throw InputError(fmt::format(
          "{}: column {} may name people; if it does, set data.columns.participant to it, and if "
          "the file's name does, set data.participant_pattern to '[^.]+'",
          table.path().string(), quote(table.names()[column])));
    }
  }
  return {};
}

void refuse_marked_copies(const std::vector<std::filesystem::path>& paths,
                          const DataOptions& options) {
  std::map<std::string, std::filesystem::path> first_of_name;
  for (const std::filesystem::path& path : paths) {
    if (path.empty()) {
      continue;
    }
    const auto& first =
        first_of_name.try_emplace(without_copy_mark(bare_name(path)), path).first->second;
    if (participant_of_file(first, options) != participant_of_file(path, options)) {
      throw InputError(fmt::format(
          "{} and {} have no participant column, and may be two downloads for one person; remove "
          "one, or name each file after its person",
          first.string(), path.string()));
    }
  }
}

}  // namespace

bool is_named_like_id(std::string_view name) {
  if (name.size() < 2 || plain_name(name.substr(name.size() - 2)) != "id") {
    return false;
  }
  const unsigned char before = name.size() > 2 ? name[name.size() - 3] : ' ';
  return std::isalpha(before) == 0 || (std::islower(before) != 0 && name[name.size() - 2] == 'I');
}

bool may_name_people(const TextTable& table, std::size_t column) {
  if (!is_named_like_id(table.names()[column])) {
    return false;
  }
  Dictionary names;
  std::size_t rows = 0;
  for (RowCursor row = table.rows(); row.next(); ++rows) {
    names.code(row.text(column));
  }
  return groups_rows(names.size(), rows);
}

void refuse_copies(const std::vector<std::filesystem::path>& paths, const Sources& sources) {
  // Shorter files, such as a header alone, can be equal by chance.
  constexpr std::size_t least_telling_bytes = 1'000;
  std::map<std::string, std::filesystem::path> by_name;
  for (const std::filesystem::path& path : paths) {
    by_name.emplace(path.filename(), path);
  }
  std::map<std::uint64_t, std::string> first_of_content;
  for (const Source& source : sources.sorted()) {
    if (source.bytes < least_telling_bytes || !by_name.contains(source.name)) {
      continue;
    }
    if (const auto [first, is_new] = first_of_content.emplace(source.hash, source.name); !is_new) {
      throw InputError(fmt::format("{} is a copy of another file, {}; remove one",
                                   by_name.at(source.name).string(), first->second));
    }
  }
}

std::string participant_of_file(const std::filesystem::path& path, const DataOptions& options) {
  std::smatch match;
  if (options.participant_pattern.empty()) {
    static const std::regex fitabase(R"((.+)_[A-Za-z0-9]+_\d{8}_\d{8})");
    const std::string unmarked = without_copy_mark(bare_name(path));
    return std::regex_match(unmarked, match, fitabase) ? match.str(1) : bare_name(path);
  }
  const std::string name = !options.participant_pattern.contains('/')
                               ? path.filename()
                               : std::filesystem::absolute(path).lexically_normal();
  try {
    std::regex_search(name, match, std::regex(options.participant_pattern));
  } catch (const std::regex_error& error) {
    throw InputError(fmt::format("data.participant_pattern: {} is no regular expression: {}",
                                 quote(options.participant_pattern), error.what()));
  }
  std::string participant = match.str(match.size() > 1 ? 1 : 0);
  if (participant.empty()) {
    throw UnfitTable(
        fmt::format("{}: data.participant_pattern finds nobody in this name", path.string()));
  }
  return participant;
}

void check_participants_of(const std::vector<std::filesystem::path>& paths,
                           const DataOptions& options, Sources& sources) {
  std::map<std::string, std::filesystem::path> first_of_name;
  for (const std::filesystem::path& path : paths) {
    if (path.empty()) {
      continue;
    }
    if (options.participant_pattern.contains('/')) {
      // Folders' names now decide the folds, so a resume must see when they change.
      const std::string participant = participant_of_file(path, options);
      sources.add(participant, participant);
    }
    const auto& first = first_of_name.try_emplace(bare_name(path), path).first->second;
    if (options.participant_pattern.empty() && first.parent_path() != path.parent_path()) {
      throw InputError(fmt::format(
          "{} and {} have one name and no participant column, so they may be of one person or "
          "two; set data.participant_pattern to '([^/]+)/[^/]+$' if folders name people, or to "
          "'[^.]+' if files do",
          first.string(), path.string()));
    }
  }
  if (options.participant_pattern.empty()) {
    refuse_marked_copies(paths, options);
    std::map<std::string, std::filesystem::path> one_of_each;
    for (const std::filesystem::path& path : paths) {
      one_of_each.emplace(participant_of_file(path, options), path);
    }
    refuse_copies(one_of_each | std::views::values | std::ranges::to<std::vector>(), sources);
  }
}

ParticipantReader::ParticipantReader(const TextTable& table)
    : ParticipantReader(table, participant_column(table)) {}

ParticipantReader::ParticipantReader(const TextTable& table, std::optional<std::size_t> column)
    : column_(column),
      of_file_(column_ ? "" : participant_of_file(table.path(), table.options())) {}

std::string_view ParticipantReader::read(const RowCursor& row) const {
  if (!column_) {
    return of_file_;
  }
  const std::string_view participant = row.label(*column_);
  if (participant.empty()) {
    row.fail(*column_, "the participant is missing");
  }
  return as_id(participant);
}

}  // namespace gridwalk
