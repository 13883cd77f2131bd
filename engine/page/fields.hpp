#pragma once

#include <optional>
#include <string>

#include "engine/page/run_view.hpp"

namespace gridwalk::page {

/// What a picture draws from: a value for each row of its table. A missing one is NaN.
struct Field {
  /// "number", "category", "date" (milliseconds since 1970) or "clock" (hours).
  std::string type = "number";
  Reals values;
  /// The categories, whose places the values are.
  Texts levels;

  std::string label(std::size_t row) const;
};

/// A table, widened by the columns of `trials` and of one more table.
class FieldSource {
 public:
  /// Rows of `joined`, which may be null, are matched on the whole-number columns `keys`.
  FieldSource(const Scoreboard& scoreboard, const Table& table, const Table* joined,
              const Texts& keys);

  std::size_t rows() const { return table_.rows(); }

  /// A column's name, `score` for the first metric, or FUNCTION(COLUMN), as docs/report.md lists
  /// them. There is none if no table has the column.
  std::optional<Field> field(const std::string& expression) const;

 private:
  struct Link {
    const Table* table = nullptr;
    std::vector<std::optional<std::size_t>> rows;
  };

  Link link_to(const Table& other, const Texts& keys) const;
  std::optional<Field> column(const std::string& name) const;
  Field hours_of(const Field& times) const;

  const Table& table_;
  std::string metric_;
  std::vector<Link> links_;
};

}  // namespace gridwalk::page
