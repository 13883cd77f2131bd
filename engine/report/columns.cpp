#include "engine/report/columns.hpp"

#include <cmath>
#include <type_traits>

#include <fmt/format.h>

namespace gridwalk {

double number_at(const Column& column, std::size_t row) {
  return std::visit(
      [row](const auto& cells) -> double {
        if constexpr (std::is_arithmetic_v<std::remove_cvref_t<decltype(cells[row])>>) {
          return cells[row];
        } else {
          return NAN;
        }
      },
      column.cells);
}

std::string text_at(const Column& column, std::size_t row) {
  if (const auto* reals = std::get_if<Reals>(&column.cells)) {
    return std::isnan((*reals)[row]) ? "" : fmt::format("{:.6g}", (*reals)[row]);
  }
  return std::visit([row](const auto& cells) { return fmt::to_string(cells[row]); }, column.cells);
}

std::string score_text(double score) {
  if (std::isnan(score)) {
    return "";
  }
  if (score != 0 && std::abs(score) < 1e-3) {
    return fmt::format("{:.2e}", score);
  }
  return std::abs(score) < 1e4 ? fmt::format("{:.4f}", score) : fmt::format("{:.4e}", score);
}

std::string interval_text(const Table& table, const std::string& name, std::size_t row) {
  const std::string low = score_text(table.cells<Reals>(name + "_low")[row]);
  return low.empty() ? "" : low + " to " + score_text(table.cells<Reals>(name + "_high")[row]);
}

std::string counted(std::size_t count, const std::string& noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace gridwalk
