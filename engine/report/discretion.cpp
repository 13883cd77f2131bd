#include "engine/report/discretion.hpp"

#include <algorithm>
#include <array>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "engine/report/columns.hpp"

namespace gridwalk {
namespace {

/// Shorter numbers cannot be told from counts and settings.
constexpr std::size_t fewest_id_digits = 5;

bool is_in_word(char letter) {
  return absl::ascii_isalnum(letter) || static_cast<unsigned char>(letter) >= 0x80U;
}

bool could_be_id(const std::string& name) {
  return name.size() >= (std::ranges::all_of(name, absl::ascii_isdigit) ? fewest_id_digits : 2);
}

bool is_file_name(const std::string& word) {
  constexpr std::array sections{"data.", "evaluation.", "search.", "budget.", "output."};
  if (word.starts_with('/') || word.starts_with("./") || word.starts_with("../")) {
    return true;
  }
  const auto starts_extension = [](char one, char next) {
    return one == '.' && absl::ascii_isalpha(next);
  };
  return std::ranges::none_of(sections, [&](const char* key) { return word.starts_with(key); }) &&
         std::ranges::adjacent_find(word, starts_extension) != word.end();
}

void rewrite_cells(Table& table, std::string_view name, const auto& rewrite) {
  const auto column = std::ranges::find(table.columns, name, &Column::name);
  if (column == table.columns.end() || !std::holds_alternative<Texts>(column->cells)) {
    return;
  }
  // Long columns repeat their texts in runs.
  std::string before;
  std::string after;
  for (std::string& cell : std::get<Texts>(column->cells)) {
    if (cell != before) {
      before = cell;
      after = cell.empty() ? "" : rewrite(cell);
    }
    cell = after;
  }
}

/// A split may list the people whom it tests, as in "time (day 8 on, people 1-3,7)".
class GroupNames {
 public:
  std::string operator()(const std::string& split) {
    const std::size_t start = std::min(split.find("people "), split.find("person "));
    if (start == std::string::npos) {
      return split;
    }
    const std::size_t end = std::min(split.find(')', start), split.size());
    const auto group = groups_.emplace(split.substr(start, end - start), groups_.size() + 1).first;
    return fmt::format("{}group {}{}", split.substr(0, start), group->second, split.substr(end));
  }

 private:
  std::map<std::string, std::size_t> groups_;
};

}  // namespace

Discretion::Discretion(const Results& results) : is_active_(true) {
  const auto learn = [&](const std::string& name) {
    if (could_be_id(name) && ids_.try_emplace(name, ids_.size() + 1).second) {
      id_lengths_.insert(name.size());
    }
  };
  for (const Table& table : results.tables) {
    if (const Column* people = table.find("participant"); people != nullptr && people->is_text()) {
      std::ranges::for_each(std::get<Texts>(people->cells), learn);
    }
  }
  for (const std::string& source : results.at("sources").cells<Texts>("file")) {
    if (!is_file_name(source)) {
      learn(source);
    }
  }
}

std::string Discretion::without_ids(const std::string& text) const {
  std::string result;
  for (std::size_t start = 0; start < text.size();) {
    const auto is_id = [&](std::size_t length) {
      const std::size_t end = start + length;
      return (end == text.size() || (end < text.size() && !is_in_word(text[end]))) &&
             ids_.contains(std::string_view(text).substr(start, length));
    };
    const bool starts_word = start == 0 || !is_in_word(text[start - 1]);
    const auto length = starts_word ? std::ranges::find_if(id_lengths_, is_id) : id_lengths_.end();
    if (length == id_lengths_.end()) {
      result += text[start++];
    } else {
      result += fmt::format("[person {}]", ids_.at(text.substr(start, *length)));
      start += *length;
    }
  }
  return result;
}

bool Discretion::names_a_file(const std::string& text) const {
  const Texts words = absl::StrSplit(text, absl::ByAnyChar(" \"'(="));
  return is_active_ && std::ranges::any_of(words, is_file_name);
}

std::string Discretion::first_clause(std::string error) const {
  if (const std::size_t end = error.find(": "); error.starts_with("fold ") && end < error.size()) {
    error.erase(0, end + 2);
  }
  const Texts clauses = absl::StrSplit(error, absl::ByAnyChar(":;\n"));
  const auto is_cause = [&](const std::string& clause) {
    return !names_a_file(clause) && !clause.starts_with(" line ");
  };
  // After a file and a line comes the cause; after anything else, what a program wrote.
  const bool starts_with_place = clauses.front().starts_with('/');
  const auto cause = starts_with_place ? std::ranges::find_if(clauses, is_cause) : clauses.begin();
  if (cause == clauses.end() || !is_cause(*cause)) {
    return "[withheld]";
  }
  const std::string kept(absl::StripAsciiWhitespace(cause->substr(0, cause->find('"'))));
  return without_ids(kept) + (kept == error ? "" : " […]");
}

void Discretion::screen_notes(Table& notes) const {
  auto& lines = std::get<Texts>(notes.columns.front().cells);
  const auto withheld = std::erase_if(lines, [&](const auto& line) { return names_a_file(line); });
  rewrite_cells(notes, "note", [&](const std::string& line) { return without_ids(line); });
  if (withheld > 0) {
    lines.push_back(fmt::format(
        "Not shown, for naming files: {}, such as of files passed over. They are in the table "
        "notes.",
        counted(withheld, "note")));
  }
}

void Discretion::apply_to(Results& results) const {
  if (!is_active_) {
    return;
  }
  GroupNames groups;
  const auto hide = [&](const std::string& text) { return without_ids(text); };
  for (Table& table : results.tables) {
    if (table.name == "notes") {
      screen_notes(table);
      continue;
    }
    rewrite_cells(table, "split", [&](const std::string& split) { return groups(split); });
    if (table.name == "trials") {
      const Texts& states = table.cells<Texts>("state");
      auto& errors =
          std::get<Texts>(std::ranges::find(table.columns, "error", &Column::name)->cells);
      for (std::size_t row = 0; row < errors.size(); ++row) {
        errors[row] = states[row] == "failed" ? first_clause(errors[row]) : errors[row];
      }
    }
    for (Column& column : table.columns) {
      if (column.name != "participant" && column.name != "time" && table.name != "pictures") {
        rewrite_cells(table, column.name, hide);
      }
      if (table.name == "predictions" && column.name.starts_with("p_")) {
        column.name = "p_" + without_ids(column.name.substr(2));
      }
    }
  }
}

}  // namespace gridwalk
