#include "experiments/toolkit/input/participants.hpp"

#include <map>
#include <regex>

#include <fmt/format.h>

namespace gridwalk {

std::string participant_of_file(const std::filesystem::path& path, const DataOptions& options) {
  std::smatch match;
  if (options.participant_pattern.empty()) {
    static const std::regex fitabase(R"((.+)_[A-Za-z0-9]+_\d{8}_\d{8})");
    const std::string name = bare_name(path);
    return std::regex_match(name, match, fitabase) ? match.str(1) : name;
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
}

ParticipantReader::ParticipantReader(const TextTable& table)
    : ParticipantReader(table, table.options().columns.contains(participant_role.name)
                                   ? table.column(participant_role)
                                   : table.find(participant_role)) {}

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
  return participant;
}

}  // namespace gridwalk
