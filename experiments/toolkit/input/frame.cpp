#include "experiments/toolkit/input/frame.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/ranges.h>

#include "kernels/core/parallel.hpp"

namespace gridwalk {
namespace {

using As = ColumnPlan::As;

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

enum class Content { nothing, numbers, words };

struct Evidence {
  int numbers = 0;
  int fractions = 0;
  int words = 0;

  void add(std::optional<double> value) {
    words += value ? 0 : 1;
    numbers += value && !std::isnan(*value) ? 1 : 0;
    fractions += value && std::abs(*value - std::trunc(*value)) > 0 ? 1 : 0;
  }

  /// Categories are seldom fractions, so even a few tell of measurements that are written oddly.
  Content verdict() const {
    if (numbers + words == 0) {
      return Content::nothing;
    }
    return numbers > words || 10 * fractions > words ? Content::numbers : Content::words;
  }
};

/// What each column holds, by its plan or else by its first filled cells.
std::vector<Content> survey(const TextTable& table, const std::vector<ColumnPlan>& columns) {
  constexpr int enough_cells = 200;
  std::vector<Evidence> evidence(columns.size());
  std::vector<std::size_t> open;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (columns[index].as == As::numbers) {
      evidence[index].numbers = 1;
    } else if (columns[index].as == As::categories) {
      evidence[index].words = 1;
    } else {
      open.push_back(index);
    }
  }
  for (RowCursor row = table.rows(); !open.empty() && row.next();) {
    std::erase_if(open, [&](std::size_t index) {
      evidence[index].add(row.try_number(columns[index].column));
      return evidence[index].numbers + evidence[index].words >= enough_cells;
    });
  }
  std::vector<Content> contents(columns.size());
  std::ranges::transform(evidence, contents.begin(), &Evidence::verdict);
  return contents;
}

/// Spreadsheets, R and Python each spell truth in their own letter case.
std::string_view category_in(const RowCursor& row, std::size_t column) {
  const std::string_view label = row.label(column);
  if (label == "TRUE" || label == "True") {
    return "true";
  }
  return label == "FALSE" || label == "False" ? "false" : label;
}

void read_cell(const RowCursor& row, const ColumnPlan& plan, Content content, FrameColumn& column) {
  if (content == Content::words) {
    column.codes.push_back(column.levels.code(category_in(row, plan.column)));
    return;
  }
  if (plan.as == As::numbers) {
    column.numbers.push_back(plan.read_number ? plan.read_number(row, plan.column)
                                              : row.number(plan.column));
    return;
  }
  const std::string_view cell = row.text(plan.column);
  const auto value = row.try_number(plan.column);
  if (!value) {
    row.fail(plan.column,
             fmt::format("{} is not a number, as others in this column are; correct it, "
                         "or list the column in data.categorical",
                         quote(cell)));
  }
  if (plan.as == As::content) {
    column.numbers.push_back(*value);
  } else if (std::isnan(*value)) {
    column.codes.push_back(column.levels.code(""));
  } else {
    const bool all_digits = cell.find_first_not_of("0123456789") == std::string_view::npos;
    column.codes.push_back(all_digits ? column.levels.code(cell)
                                      : column.levels.code(fmt::format("{}", *value)));
  }
}

Frame read_part(RowCursor row, const FramePlan& plan, const std::vector<Content>& contents) {
  Frame part;
  part.columns.resize(plan.columns.size());
  std::optional<TimeReader> times = plan.times;
  for (; row.next(); ++part.rows) {
    if (plan.participants) {
      part.participant.codes.push_back(part.participant.levels.code(plan.participants->read(row)));
    }
    if (times) {
      const auto time = times->read(row);
      part.utc_milliseconds.push_back(time ? time->utc * 1'000 + time->millisecond
                                           : Frame::no_time);
      part.local_seconds.push_back(time ? time->local : Frame::no_time);
    }
    for (std::size_t index = 0; index < contents.size(); ++index) {
      if (contents[index] != Content::nothing) {
        read_cell(row, plan.columns[index], contents[index], part.columns[index]);
      }
    }
  }
  return part;
}

/// Some rows of one file.
struct Part {
  std::string path;
  Frame frame;
};

std::vector<Part> read_parts(const TextTable& table, const FramePlan& plan, int threads) {
  std::vector<Content> contents = survey(table, plan.columns);
  if (plan.skips_words) {
    std::ranges::replace(contents, Content::words, Content::nothing);
  }
  // Each part has its own vectors, so that of a wide table must hold more bytes to be worth them.
  const std::vector<RowCursor> cursors = table.parts((1U << 20U) + 2'048 * plan.columns.size());
  std::vector<Part> parts(cursors.size(), {.path = table.path()});
  parallel_for(parts.size(), threads, [&](std::size_t index) {
    Frame& frame = parts[index].frame;
    frame = read_part(cursors[index], plan, contents);
    for (std::size_t column = 0; column < plan.columns.size(); ++column) {
      frame.columns[column].name = plan.columns[column].name;
    }
  });
  return parts;
}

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

/// Empties the pieces, so that the rows are not held twice.
FrameColumn join(std::vector<Piece> pieces, std::size_t rows, std::size_t most_levels) {
  FrameColumn joined{.name = pieces.empty() ? "" : pieces[0].column->name};
  std::erase_if(pieces, [](const Piece& piece) { return piece.column->is_blank(); });
  check_alike(pieces);
  if (pieces.empty()) {
    return joined;
  }
  if (!pieces[0].column->is_categorical()) {
    joined.numbers.assign(rows, missing);
    for (const Piece& piece : pieces) {
      std::ranges::copy(std::exchange(piece.column->numbers, {}),
                        joined.numbers.data() + piece.first_row);
    }
    return joined;
  }
  std::size_t covered = 0;
  for (const Piece& piece : pieces) {
    joined.levels.merge(piece.column->levels);
    covered += piece.column->codes.size();
    if (joined.levels.size() > most_levels) {
      throw InputError(fmt::format(
          "{}: column {} has more than the limit of {} categories; list an id or free text in "
          "data.ignore, and for a numeric target set data.task = \"regression\"",
          piece.part->path, quote(joined.name), most_levels));
    }
  }
  const std::uint32_t absent = covered < rows ? joined.levels.code("") : 0;
  joined.codes.assign(rows, joined.levels.sort()[absent]);
  for (const Piece& piece : pieces) {
    const std::vector<std::uint32_t> codes = joined.levels.merge(piece.column->levels);
    std::ranges::transform(std::exchange(piece.column->codes, {}),
                           joined.codes.data() + piece.first_row,
                           [&](std::uint32_t code) { return codes[code]; });
  }
  return joined;
}

void append_times(std::vector<std::int64_t>& all, std::vector<std::int64_t>& part,
                  std::size_t first_row, std::size_t rows) {
  if (!part.empty()) {
    all.resize(rows, Frame::no_time);
    std::ranges::copy(std::exchange(part, {}), all.data() + first_row);
  }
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
    append_times(frame.utc_milliseconds, part.frame.utc_milliseconds, first_row, frame.rows);
    append_times(frame.local_seconds, part.frame.local_seconds, first_row, frame.rows);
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
  frame.participant = join(participants, frame.rows, frame.rows + 1);
  frame.columns.resize(columns.size());
  parallel_for(columns.size(), threads, [&](std::size_t index) {
    frame.columns[index] = join(columns[index], frame.rows, most_categories);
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
  std::vector<std::vector<Part>> parts_of_file(files.size());
  std::vector<std::filesystem::path> named_by_path(files.size());
  const Texts passed_over =
      for_each_table(files, options, sources, threads, [&](std::size_t index, const auto& table) {
        const FramePlan planned = plan(table);
        parts_of_file[index] = read_parts(table, planned, threads);
        if (planned.participants && !planned.participants->column()) {
          named_by_path[index] = table.path();
        }
      });
  check_participants_of(named_by_path, options, sources);
  std::vector<Part> parts;
  for (std::vector<Part>& more : parts_of_file) {
    std::ranges::move(more, std::back_inserter(parts));
  }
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
