#include "experiments/toolkit/input/spans.hpp"

namespace gridwalk {

std::vector<TimeSpan> read_spans(const TextTable& table) {
  TimeReader starts(table, table.column(start_role));
  TimeReader ends(table, table.column(end_role));
  std::vector<TimeSpan> spans;
  for (RowCursor row = table.rows(); row.next();) {
    const auto start = starts.read(row);
    const auto end = ends.read(row);
    if (start && end) {
      spans.push_back({*start, *end});
    }
  }
  return spans;
}

}  // namespace gridwalk
