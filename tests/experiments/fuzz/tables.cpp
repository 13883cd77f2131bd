#include <algorithm>
#include <cmath>

#include "experiments/toolkit/input/file_frame.hpp"
#include "tests/experiments/fuzz/target.hpp"

namespace gridwalk::fuzz {
namespace {

std::vector<std::string> table_seeds() {
  const std::string row = "007,2024-01-15 09:00:02,1.5,\"a, \"\"b\"\"\nc\",NA\n";
  const std::string plain = "p2 , 2024-01-16T10:00Z,-2e3,\"d\",7\r\n";
  return {"id,time,x,note,y\n" + row + plain + plain + "\n" + row + plain + plain + plain,
          "Title\n\nid;date;x;y\na;13.04.16;1.234,5;1,250\nb;01.05.16;2,5;3,125\n;;;\n",
          "x\ty\tz\n1,234.5\tTRUE\t\n2\tfalse\t3\n",
          R"([{"id": "a", "v": {"bpm": 70, "c": null}}, {"id": "b\"", "x": 1.5e1, "t": true}])",
          R"({"id": "a", "rows": [{"x": 1}, {"x": 2}], "site": "n"} {"id": "b", "x": 3})"};
}

void append_cells(RowCursor row, std::vector<Texts>& rows) {
  while (row.next()) {
    Texts& cells = rows.emplace_back();
    for (std::size_t column = 0; column < row.size(); ++column) {
      cells.emplace_back(row.text(column));
    }
  }
}

bool accepts_table(std::string_view bytes) {
  const std::string name = bytes.starts_with('[') || bytes.starts_with('{') ? "t.json" : "t.csv";
  static const DataOptions options{.zone = Zone("Europe/Paris")};
  try {
    const TextTable table(name, std::string(bytes), options);
    std::vector<Texts> whole;
    append_cells(table.rows(), whole);
    // Short parts are split without vector instructions, so this holds the two ways together too.
    std::vector<Texts> joined;
    for (const RowCursor& part : table.parts(7)) {
      append_cells(part, joined);
    }
    require(joined == whole, "a table has the same cells in parts as whole");
    require(whole.size() <= table.rows().most_rows(), "there is room for every row");

    FramePlan plan{.participants = ParticipantReader(table)};
    if (table.find(time_role) || table.find(date_role)) {
      plan.times.emplace(table);
    }
    add_input_columns(plan, table, {});
    const Frame frame = read_file_frame(table, plan, 1);
    require(frame.rows == whole.size(), "a frame has every row");
    for (const FrameColumn& column : frame.columns) {
      require(column.is_blank() || column.codes.size() + column.numbers.size() == frame.rows,
              "a column has every row");
      require(std::ranges::none_of(column.numbers, [](double value) { return std::isinf(value); }),
              "no number is infinite");
    }
    return true;
  } catch (const InputError& error) {
    require(std::string_view(error.what()).starts_with(name), "a message names its file");
    return false;
  }
}

const bool has_tables = add_target("tables", {table_seeds, accepts_table});

}  // namespace
}  // namespace gridwalk::fuzz
