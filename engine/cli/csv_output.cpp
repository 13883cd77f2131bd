#include "engine/cli/csv_output.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

#include <fmt/format.h>

#include "engine/report/render.hpp"
#include "engine/study/error.hpp"

namespace gridwalk {

namespace {

/// Whether the file is empty, or starts with the table's header.
bool has_columns_of(const std::filesystem::path& file, const Table& table) {
  Table names{table.name};
  for (const Column& column : table.columns) {
    names.columns.push_back({column.name, Texts()});
  }
  std::ostringstream header;
  render(header, names, Format::csv);
  std::string start(header.view().size(), '\0');
  const auto count = std::ifstream(file).read(start.data(), std::ssize(start)).gcount();
  return count == 0 || start == header.view();
}

}  // namespace

void write_csv_output(const std::filesystem::path& output, const Table& table,
                      const std::vector<Source>& sources) {
  const auto is_this_file = [&](const Source& source) {
    return source.name == std::filesystem::canonical(output).filename();
  };
  if (std::filesystem::is_regular_file(output) &&
      (std::ranges::any_of(sources, is_this_file) || !has_columns_of(output, table))) {
    throw InputError(fmt::format(
        "{} may be a data or result file, as it is no earlier output with these columns; remove "
        "it, or choose another --out",
        output.string()));
  }
  std::ofstream file(output);
  render(file, table, Format::csv);
  file.close();
  if (!file) {
    throw InputError(fmt::format("cannot write {}: {}", output.string(),
                                 std::generic_category().message(errno)));
  }
}

}  // namespace gridwalk
