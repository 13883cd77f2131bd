#include "kernels/linear/core.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <ranges>
#include <utility>

#include "kernels/core/random.hpp"
#include "kernels/core/stop.hpp"

namespace gridwalk::linear {
namespace {

/// Shares of a column's own curvature, and of the intercept's, that keep every pivot positive.
constexpr double relative_damping = 1e-12;
constexpr double absolute_damping = 1e-15;
/// Bounds the factors of all axes to 128 MiB.
constexpr double most_factor_cells = 1 << 24;

bool is_large(const Columns::Variable& variable) {
  return variable.end - variable.first >= 4;
}

/// Each column's share of the intercept's curvature, largest first, where the penalty does not
/// outweigh it.
std::vector<std::pair<double, std::uint32_t>> rank_columns(const Columns& columns,
                                                           const Matrix<double>& curvatures,
                                                           double least) {
  const auto summed = [&](std::size_t column) {
    return std::reduce(curvatures.row(column).begin(), curvatures.row(column).end());
  };
  const double total = summed(Columns::intercept);
  std::vector<std::pair<double, std::uint32_t>> ranked;
  for (std::uint32_t column = Columns::first_number; column < columns.count; ++column) {
    const double curvature = column < columns.first_level ? total : summed(column);
    if (curvature > least) {
      ranked.emplace_back(curvature / total, column);
    }
  }
  std::ranges::sort(ranked, std::greater{});
  return ranked;
}

/// The costs are rough processor cycles. A sample needs a few patterns for each place, and gains
/// little once it has thirty for each, and thirty of the rarest level.
void choose_columns(const Design& design, std::span<const std::pair<double, std::uint32_t>> ranked,
                    double axes, double budget, Core& core) {
  double reading_cost = 50;
  for (const Design::Part& part : design.parts()) {
    reading_cost += 3.0 * part.table.ones.size() / part.table.entries();
  }
  double size = std::ranges::count_if(design.columns().variables, is_large);
  double ones = 0;
  double numbers = 0;
  for (const auto& [share, column] : ranked) {
    ++size;
    const double factor_cost = axes * size * size * (size / 30 + 10);
    const double pattern_cost =
        reading_cost + 0.8 * ones * ones + (ones + numbers / 2) * (10 + numbers / 4);
    const double affordable = (budget - factor_cost) / pattern_cost / axes;
    if (affordable < std::min<double>(design.patterns(), 4 * size) || factor_cost > budget * 0.4 ||
        axes * size * size > most_factor_cells) {
      break;
    }
    (column < design.columns().first_level ? numbers : ones) += share;
    core.chosen.push_back(column);
    core.sample_size = std::min(affordable, 30 * std::max(size, 1 / share));
    core.cost =
        factor_cost + axes * pattern_cost * std::min<double>(core.sample_size, design.patterns());
  }
  // A factor is no use while much of the curvature lies outside it.
  double all_shares = 0;
  for (const auto& [share, column] : ranked) {
    all_shares += share;
  }
  if (ones + numbers < 0.7 * all_shares) {
    core.chosen.clear();
  }
}

/// Sums weighted outer products of patterns over the core, and then a column of ones.
class Scatter {
 public:
  Scatter(const Design& design, const Core& core)
      : design_(design),
        core_(core),
        numbers_(core.size - core.first_number + 1 + Symmetric::lanes),
        ones_(core.size + 1),
        products_(core.size + 1) {
    numbers_[core.size - core.first_number] = 1;
  }

  void add(std::size_t pattern, double weight) {
    std::size_t count = 0;
    for (const Design::Part& part : design_.parts()) {
      const Table& table = part.table;
      const std::size_t entry = part.entry(pattern);
      for (const std::uint32_t column : table.ones_of(entry)) {
        const std::uint32_t place = ones_[count] = core_.place_of_column[column];
        count += place == Core::absent ? 0 : 1;
      }
      for (std::size_t number = 0; number < table.number_columns; ++number) {
        if (const auto place = core_.place_of_column[table.first_number_column + number];
            place != Core::absent) {
          numbers_[place - core_.first_number] = table.numbers[table.number_index(entry, number)];
        }
      }
    }
    const auto ones = std::span(ones_).first(count);
    if (!std::ranges::is_sorted(ones, std::greater{})) {
      std::ranges::sort(ones, std::greater{});
    }
    products_.add_outer_product(weight, ones,
                                std::span(numbers_).first(products_.size - core_.first_number));
  }

  /// The products about the mean.
  Symmetric centred() && {
    const std::size_t size = --products_.size;
    std::vector<double> sums(size + 1);
    for (std::size_t row = 0; row <= size; ++row) {
      sums[row] = std::exchange(products_.cells(row, size), 0);
    }
    for (std::size_t row = 0; row < size && sums.back() > 0; ++row) {
      const auto cells = products_.cells.row(row).subspan(row, size - row);
      cells.front() *= 1 + relative_damping;
      add_scaled(cells, -sums[row] / sums.back(), std::span(sums).subspan(row), cells);
    }
    return std::move(products_);
  }

 private:
  const Design& design_;
  const Core& core_;
  std::vector<double> numbers_;
  std::vector<std::uint32_t> ones_;
  Symmetric products_;
};

/// Adds l2 × (I − 11ᵀ / levels) for each variable, summed over the columns of each place.
void add_penalty(const Columns& columns, const Core& core, double l2, Symmetric& hessian) {
  std::vector<double> members(core.size);
  for (const std::uint32_t place : core.place_of_column) {
    if (place != Core::absent) {
      ++members[place];
      hessian.cells(place, place) += l2;
    }
  }
  std::size_t first = 0;
  for (const Columns::Variable& variable : std::views::reverse(columns.variables)) {
    std::size_t end = first;
    for (std::uint32_t column = variable.first; column < variable.end; ++column) {
      if (const std::size_t place = core.place_of_column[column]; place != Core::absent) {
        end = std::max(end, place + 1);
      }
    }
    const double mean_share = l2 / (variable.end - variable.first + 1);
    for (; first < end; ++first) {
      for (std::size_t other = first; other < end; ++other) {
        hessian.cells(first, other) -= mean_share * members[first] * members[other];
      }
    }
  }
}

}  // namespace

Core::Core(const Design& design, const Matrix<double>& curvatures, std::size_t axes, double l2,
           double budget) {
  const Columns& columns = design.columns();
  if (budget > 0) {
    choose_columns(design, rank_columns(columns, curvatures, l2 * axes), axes, budget, *this);
  }
  if (chosen.empty()) {
    return;
  }
  place_of_column.assign(columns.count, absent);
  for (const std::uint32_t column : chosen) {
    place_of_column[column] = 0;
  }
  for (const Columns::Variable& variable : std::views::reverse(columns.variables)) {
    std::uint32_t rest = absent;
    for (std::uint32_t column = variable.first; column < variable.end; ++column) {
      std::uint32_t& place = place_of_column[column];
      if (place == absent && rest == absent && is_large(variable)) {
        rest = size++;
      }
      place = place == absent ? rest : size++;
    }
  }
  first_number = size;
  for (std::uint32_t column = Columns::first_number; column < columns.first_level; ++column) {
    if (place_of_column[column] != absent) {
      place_of_column[column] = size++;
    }
  }
}

Symmetric Core::hessian(const Design& design, std::span<const double> curvatures, double l2,
                        const std::stop_token& stop) const {
  const double total = std::reduce(curvatures.begin(), curvatures.end());
  // The weight of a pattern that was not sure to be drawn: about what the sample can miss.
  const double grain = sample_size >= design.patterns() ? 0 : total / sample_size;
  Scatter scatter(design, *this);
  Random random(design.patterns());
  for (std::size_t pattern = 0; pattern < design.patterns(); ++pattern) {
    if (curvatures[pattern] > grain * random.uniform()) {
      throw_if_stopped(stop);
      scatter.add(pattern, std::max(curvatures[pattern], grain));
    }
  }
  Symmetric result = std::move(scatter).centred();
  for (std::size_t place = 0; place < size; ++place) {
    result.cells(place, place) += grain * 0.5 + absolute_damping * total;
  }
  add_penalty(design.columns(), *this, l2, result);
  return result;
}

}  // namespace gridwalk::linear
