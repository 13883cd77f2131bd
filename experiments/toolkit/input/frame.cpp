#include "experiments/toolkit/input/frame.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <utility>

#include <fmt/ranges.h>

#include "experiments/toolkit/input/file_frame.hpp"
#include "experiments/toolkit/input/huge_pages.hpp"
#include "kernels/core/parallel.hpp"

namespace gridwalk {
namespace {

using As = ColumnPlan::As;

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

/// The rows of one file.
struct Part {
  std::string path;
  Frame frame;
};

/// The rows that one part gives to a column.
struct Piece {
  const Part* part;
  std::size_t first_row;
  FrameColumn* column;
};

void check_alike(const std::vector<Piece>& pieces) {
  const auto words = [](const Piece& piece) { return piece.column->is_categorical(); };
  const auto with_words = std::ranges::find_if(pieces, words);
  const auto with_numbers = std::ranges::find_if_not(pieces, words);
  if (with_words != pieces.end() && with_numbers != pieces.end()) {
    throw InputError(fmt::format(
        "{}: column {} holds words, but numbers in {}; correct it, or list it in data.categorical",
        with_words->part->path, quote(with_words->column->name), with_numbers->part->path));
  }
}

/// Moves a part's values to their place among all, so that the rows are not held twice.
template <class T>
void place(std::vector<T>& all, std::vector<T>& part, std::size_t first_row, std::size_t rows,
           T absent) {
  if (part.size() == rows) {
    all = std::move(part);
  } else if (!part.empty()) {
    reserve_huge(all, rows);
    all.resize(rows, absent);
    std::ranges::copy(std::exchange(part, {}), all.data() + first_row);
  }
}

enum class Levels { limited, any };

FrameColumn join(std::vector<Piece> pieces, std::size_t rows, Levels levels) {
  FrameColumn joined{.name = pieces.empty() ? "" : pieces[0].column->name};
  std::erase_if(pieces, [](const Piece& piece) { return piece.column->is_blank(); });
  check_alike(pieces);
  if (pieces.empty() || !pieces[0].column->is_categorical()) {
    for (const Piece& piece : pieces) {
      place(joined.numbers, piece.column->numbers, piece.first_row, rows, missing);
    }
    return joined;
  }
  std::size_t covered = 0;
  for (const Piece& piece : pieces) {
    joined.levels.merge(piece.column->levels);
    covered += piece.column->codes.size();
    if (levels == Levels::limited) {
      check_categories(joined.levels.size(), piece.part->path, joined.name);
    }
  }
  const std::uint32_t unsorted_absent = covered < rows ? joined.levels.code("") : 0;
  const std::uint32_t absent = joined.levels.sort()[unsorted_absent];
  for (const Piece& piece : pieces) {
    const std::vector<std::uint32_t> codes = joined.levels.merge(piece.column->levels);
    for (std::uint32_t& code : piece.column->codes) {
      code = codes[code];
    }
    place(joined.codes, piece.column->codes, piece.first_row, rows, absent);
  }
  return joined;
}

Frame join(std::vector<Part>& parts, int threads) {
  Frame frame;
  for (const Part& part : parts) {
    frame.rows += part.frame.rows;
  }
  std::vector<Piece> participants;
  std::vector<std::vector<Piece>> columns;
  Dictionary keys;
  std::size_t first_row = 0;
  for (Part& part : parts) {
    place(frame.utc_milliseconds, part.frame.utc_milliseconds, first_row, frame.rows,
          Frame::no_time);
    place(frame.local_seconds, part.frame.local_seconds, first_row, frame.rows, Frame::no_time);
    participants.push_back({&part, first_row, &part.frame.participant});
    std::map<std::string, int> namesakes;  // "a+" and "a-" have one plain name
    for (FrameColumn& column : part.frame.columns) {
      const std::string name = plain_name(column.name);
      const std::uint32_t key = keys.code(fmt::format("{} {}", name, namesakes[name]++));
      columns.resize(keys.size());
      columns[key].push_back({&part, first_row, &column});
    }
    first_row += part.frame.rows;
  }
  frame.participant = join(participants, frame.rows, Levels::any);
  frame.columns.resize(columns.size());
  parallel_for(columns.size(), threads, [&](std::size_t index) {
    frame.columns[index] = join(columns[index], frame.rows, Levels::limited);
  });
  return frame;
}

/// For each column, whether the list under that key of [data] names it.
std::vector<bool> listed(const TextTable& table, const Options& data, const std::string& key) {
  std::vector<bool> flags(table.names().size());
  for (const std::string& name : data.has(key) ? data.texts(key) : Texts()) {
    flags[table.column(name, "data." + key)] = true;
  }
  return flags;
}

}  // namespace

Frame read_frame(const DataOptions& options, Sources& sources, int threads,
                 const std::function<FramePlan(const TextTable&)>& plan) {
  const std::vector<InputFile> files = find_files(options.paths);
  std::vector<Part> parts(files.size());
  std::vector<std::filesystem::path> named_by_path(files.size());
  const Texts passed_over =
      for_each_table(files, options, sources, threads, [&](std::size_t index, const auto& table) {
        const FramePlan planned = plan(table);
        parts[index] = {table.path(), read_file_frame(table, planned, threads)};
        if (planned.participants && !planned.participants->column()) {
          named_by_path[index] = table.path();
        }
      });
  check_participants_of(named_by_path, options, sources);
  refuse_copies(files | std::views::transform(&InputFile::path) | std::ranges::to<std::vector>(),
                sources);
  std::erase_if(parts, [](const Part& part) { return part.frame.rows == 0; });
  Frame frame = join(parts, threads);
  if (frame.rows == 0) {
    throw InputError(
        fmt::format("{}: there is no row below the header", options.paths[0].string()));
  }
  const std::size_t used = files.size() - passed_over.size();
  frame.notes = {
      fmt::format("Read {} rows from {} file{}.", frame.rows, used, used > 1 ? "s" : "")};
  for (const std::string& reason : passed_over) {
    frame.notes.push_back(fmt::format("Passed over {}.", reason));
  }
  return frame;
}

Parameters input_column_options(const Parameters& own) {
  Parameters options = own;
  for (const char* name : {"inputs", "ignore", "categorical"}) {
    options.push_back({.name = name, .kind = Kind::texts});
  }
  return options;
}

void add_input_columns(FramePlan& plan, const TextTable& table, const Options& data) {
  const std::vector<bool> inputs = listed(table, data, "inputs");
  const std::vector<bool> categorical = listed(table, data, "categorical");
  std::vector<bool> left_out = listed(table, data, "ignore");
  const auto give_role = [&](std::optional<std::size_t> column) {
    if (column && inputs[*column]) {
      throw InputError(
          fmt::format("{}: column {} is in data.inputs, but a column with a role, such "
                      "as the target or the participant, is never an input",
                      table.path().string(), quote(table.names()[*column])));
    }
    if (column) {
      left_out[*column] = true;
    }
  };
  give_role(plan.participants ? plan.participants->column() : std::nullopt);
  give_role(plan.times ? std::optional(plan.times->time_column()) : std::nullopt);
  give_role(plan.times ? plan.times->date_column() : std::nullopt);
  for (ColumnPlan& column : plan.columns) {
    give_role(column.column);
    if (column.as == As::classes && categorical[column.column]) {
      column.as = As::categories;
    }
  }
  Dictionary taken_names;
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    const std::string& name = table.names()[column];
    // pandas and R write row numbers there, and in a sorted table those give the target away.
    const bool row_numbers = column == 0 && (name == "column_1" || name == "Unnamed: 0");
    if (left_out[column] || (data.has("inputs") ? !inputs[column] : row_numbers)) {
      continue;
    }
    if (const std::size_t known = taken_names.size(); taken_names.code(name) < known) {
      table.find(name);  // throws, and names both columns
    }
    plan.columns.push_back({name, column, categorical[column] ? As::categories : As::content});
  }
}

std::vector<ColumnPlan> locate_columns(std::vector<ColumnPlan> columns, const TextTable& table) {
  Texts lacking;
  for (ColumnPlan& wanted : columns) {
    if (const auto column = table.find(wanted.name)) {
      wanted.column = *column;
    } else {
      lacking.push_back(quote(wanted.name));
    }
  }
  if (!lacking.empty()) {
    table.lack(fmt::format("the model needs the column{} {}", lacking.size() > 1 ? "s" : "",
                           fmt::join(lacking, ", ")));
  }
  return columns;
}

}  // namespace gridwalk
