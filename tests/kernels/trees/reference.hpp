#pragma once

#include <cstddef>
#include <functional>
#include <numeric>
#include <set>
#include <vector>

#include "kernels/core/matrix.hpp"

namespace gridwalk::testing {

using Rows = std::vector<std::size_t>;

inline Rows all_rows(std::size_t count) {
  Rows rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

/// Visits each way in which a threshold on one column parts the rows.
inline void for_each_split(const Matrix<double>& inputs, const Rows& rows,
                           const std::function<void(const Rows&, const Rows&)>& visit) {
  for (std::size_t column = 0; column < inputs.columns(); ++column) {
    std::set<double> values;
    for (const std::size_t row : rows) {
      values.insert(inputs(row, column));
    }
    values.erase(values.begin());
    for (const double value : values) {
      Rows left;
      Rows right;
      for (const std::size_t row : rows) {
        (inputs(row, column) < value ? left : right).push_back(row);
      }
      visit(left, right);
    }
  }
}

}  // namespace gridwalk::testing
