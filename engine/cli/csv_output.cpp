#include "engine/cli/csv_output.hpp"

#include <algorithm>
#include <fstream>

#include <fmt/format.h>

#include "engine/report/render.hpp"
#include "engine/study/error.hpp"

namespace gridwalk {

void write_csv_output(const std::filesystem::path& output, const Table& table,
                      const std::vector<Source>& sources) {
  const auto is_this_file = [&](const Source& source) {
    return source.name == std::filesystem::canonical(output).filename();
  };
  if (std::filesystem::is_regular_file(output) &&
      (std::ranges::any_of(sources, is_this_file) || output.extension() == ".h5")) {
    throw InputError(
        fmt::format("{} is a data or result file; choose another --out", output.string()));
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
