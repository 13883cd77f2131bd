#include "kernels/linear/preconditioner.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <Eigen/Cholesky>

#include "kernels/core/random.hpp"
#include "kernels/core/stop.hpp"

namespace gridwalk::linear {
namespace {

/// Shares of a column's own curvature, and of the intercept's, that keep every pivot positive.
constexpr double relative_damping = 1e-9;
constexpr double absolute_damping = 1e-13;
/// Bounds the factors of all outputs to 128 MiB.
constexpr double most_factor_cells = 1 << 24;

struct Plan {
  std::vector<std::uint32_t> columns;  ///< Ascending, so numbers come first.
  double sample_size = 0;
};

/// Takes columns by falling curvature while the budget lasts. `sums` is the curvature of each.
Plan plan_factors(const Design& design, const Matrix<double>& sums, double l2, double budget) {
  const Columns& columns = design.columns();
  const double outputs = design.outputs();
  const double total = sums(Columns::intercept, 0);
  std::vector<std::pair<double, std::uint32_t>> ranked;
  for (std::uint32_t column = Columns::first_number; column < columns.count; ++column) {
    const double curvature = column < columns.first_level ? total : sums(column, 0);
    if (curvature > l2 / 2) {
      ranked.emplace_back(-curvature, column);
    }
  }
  std::ranges::sort(ranked);
  double reading_cost = 20;
  for (const Design::Part& part : design.parts()) {
    reading_cost += 1.5 * part.table.ones.size() / part.table.entries();
  }
  Plan plan;
  double ones = 0;
  double numbers = 0;
  for (const auto& [negated_curvature, column] : ranked) {
    if (column < columns.first_level) {
      ++numbers;
    } else {
      ones -= negated_curvature / total;
    }
    const double size = plan.columns.size() + 1;
    const double factor_cost = outputs * size * size * (size / 15 + 5);
    const double pattern_cost =
        reading_cost + 0.6 * ones * ones + (ones + numbers / 2) * (8 + numbers / 4);
    const double sample_size = (budget - factor_cost) / pattern_cost;
    if (sample_size < std::min<double>(design.patterns(), 8 * size) || factor_cost > budget / 2 ||
        outputs * size * size > most_factor_cells) {
      break;
    }
    plan.columns.push_back(column);
    plan.sample_size = sample_size;
  }
  std::ranges::sort(plan.columns);
  return plan;
}

/// Sums weighted outer products of patterns, over chosen columns.
class Scatter {
 public:
  Scatter(const Design& design, std::span<const std::uint32_t> chosen)
      : design_(design),
        place_of_column_(design.columns().count, absent),
        numbers_(std::ranges::lower_bound(chosen, design.columns().first_level) - chosen.begin()),
        ones_(chosen.size() + 1),
        sums_(chosen.size()),
        products_(chosen.size(), chosen.size()) {
    for (std::size_t place = 0; place < chosen.size(); ++place) {
      place_of_column_[chosen[place]] = place;
    }
  }

  void add(std::size_t pattern, double weight) {
    const auto ones = read(pattern);
    total_ += weight;
    for (std::size_t place = 0; place < numbers_.size(); ++place) {
      const auto row = products_.row(place).first(place + 1);
      add_scaled(row, weight * numbers_[place], numbers_, row);
      sums_[place] += weight * numbers_[place];
    }
    for (std::size_t index = 0; index < ones.size(); ++index) {
      const auto row = products_.row(ones[index]);
      add_scaled(row.first(numbers_.size()), weight, numbers_, row);
      for (const std::uint32_t other : ones.first(index + 1)) {
        row[other] += weight;
      }
      sums_[ones[index]] += weight;
    }
  }

  /// The lower triangle of the products about the mean.
  Matrix<double> centred() && {
    for (std::size_t row = 0; row < sums_.size() && total_ > 0; ++row) {
      products_(row, row) *= 1 + relative_damping;
      const auto cells = products_.row(row).first(row + 1);
      add_scaled(cells, -sums_[row] / total_, sums_, cells);
    }
    return std::move(products_);
  }

 private:
  static constexpr std::uint32_t absent = ~0U;

  /// Fills `numbers_`, and gives the places of the pattern's ones in ascending order.
  std::span<const std::uint32_t> read(std::size_t pattern) {
    std::size_t count = 0;
    for (const Design::Part& part : design_.parts()) {
      const Table& table = part.table;
      const std::size_t entry = part.entry(pattern);
      for (const std::uint32_t column : table.ones_of(entry)) {
        ones_[count] = place_of_column_[column];
        count += place_of_column_[column] == absent ? 0 : 1;
      }
      for (std::size_t number = 0; number < table.number_columns; ++number) {
        if (const auto place = place_of_column_[table.first_number_column + number];
            place != absent) {
          numbers_[place] = table.numbers[table.number_index(entry, number)];
        }
      }
    }
    const auto ones = std::span(ones_).first(count);
    if (!std::ranges::is_sorted(ones)) {
      std::ranges::sort(ones);
    }
    return ones;
  }

  const Design& design_;
  std::vector<std::uint32_t> place_of_column_;
  std::vector<double> numbers_;
  std::vector<std::uint32_t> ones_;
  double total_ = 0;
  std::vector<double> sums_;
  Matrix<double> products_;
};

struct SampledHessian {
  Matrix<double> lower;
  /// The weight of a pattern that was not sure to be drawn: about what the sample can miss.
  double grain = 0;
};

/// The loss's Hessian summed over outputs, from patterns drawn in proportion to their curvature.
SampledHessian sample_hessian(const Design& design, const Matrix<double>& curvatures,
                              const Plan& plan, const std::stop_token& stop) {
  std::vector<double> weights(design.patterns());
  for (std::size_t output = 0; output < design.outputs(); ++output) {
    add_scaled(weights, 1, curvatures.row(output), weights);
  }
  const double grain = plan.sample_size >= weights.size()
                           ? 0
                           : std::reduce(weights.begin(), weights.end()) / plan.sample_size;
  Scatter scatter(design, plan.columns);
  Random random(weights.size());
  for (std::size_t pattern = 0; pattern < weights.size(); ++pattern) {
    if (weights[pattern] > grain * random.uniform()) {
      throw_if_stopped(stop);
      scatter.add(pattern, std::max(weights[pattern], grain));
    }
  }
  return {std::move(scatter).centred(), grain};
}

void add_penalty(const Columns& columns, std::span<const std::uint32_t> chosen, double l2,
                 Matrix<double>& lower) {
  auto variable = columns.variables.begin();
  for (std::size_t row = 0; row < chosen.size(); ++row) {
    lower(row, row) += l2;
    if (chosen[row] < columns.first_level) {
      continue;
    }
    while (variable->end <= chosen[row]) {
      ++variable;
    }
    const double mean_share = l2 / (variable->end - variable->first + 1);
    for (std::size_t end = row + 1; end > 0 && chosen[end - 1] >= variable->first; --end) {
      lower(row, end - 1) -= mean_share;
    }
  }
}

bool factorise(Matrix<double>& lower) {
  using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  // Eigen's own storage is aligned, so its sums do not depend on where memory lies.
  Eigen::Map<RowMajor> view(lower.values().data(), lower.rows(), lower.rows());
  const Eigen::LLT<Eigen::MatrixXd> cholesky(view);
  view.triangularView<Eigen::Lower>() = cholesky.matrixLLT();
  return cholesky.info() == Eigen::Success;
}

/// values = (lower × lowerᵀ)⁻¹ × values
void solve(const Matrix<double>& lower, std::span<double> values) {
  for (std::size_t row = 0; row < values.size(); ++row) {
    values[row] = (values[row] - dot(values.first(row), lower.row(row))) / lower(row, row);
  }
  for (std::size_t row = values.size(); row-- > 0;) {
    values[row] /= lower(row, row);
    add_scaled(values.first(row), -values[row], lower.row(row), values);
  }
}

}  // namespace

Preconditioner::Preconditioner(const Design& design, const Matrix<double>& curvatures, double l2,
                               double budget, const std::stop_token& stop)
    : means_(design.zero_weights()), inverse_diagonal_(design.zero_weights()) {
  const Columns& columns = design.columns();
  Matrix<double> sums = design.zero_weights();
  design.multiply_transposed(curvatures, sums);
  const auto totals = sums.row(Columns::intercept);
  for (std::size_t output = 0; output < design.outputs(); ++output) {
    const double total = totals[output];
    inverse_diagonal_(Columns::intercept, output) = 1 / total;
    for (std::size_t column = Columns::first_number; column < columns.count; ++column) {
      const double mean = sums(column, output) / total;
      // Numbers are standardised.
      const double variance = column < columns.first_level ? 1 : std::max(0.0, mean * (1 - mean));
      means_(column, output) = mean;
      inverse_diagonal_(column, output) = 1 / (total * (variance + absolute_damping) + l2);
    }
  }

  const Plan plan = plan_factors(design, sums, l2, budget);
  if (plan.columns.empty()) {
    return;
  }
  const SampledHessian hessian = sample_hessian(design, curvatures, plan, stop);
  const double all_outputs = std::reduce(totals.begin(), totals.end());
  for (std::size_t output = 0; output < design.outputs(); ++output) {
    throw_if_stopped(stop);
    const double share = totals[output] / all_outputs;
    Matrix<double> factor(plan.columns.size(), plan.columns.size());
    add_scaled(factor.values(), share, hessian.lower.values(), factor.values());
    for (std::size_t row = 0; row < factor.rows(); ++row) {
      factor(row, row) += share * hessian.grain / 2 + absolute_damping * totals[output];
    }
    add_penalty(columns, plan.columns, l2, factor);
    if (!factorise(factor)) {
      factors_.clear();
      return;
    }
    factors_.push_back(std::move(factor));
  }
  factored_columns_ = plan.columns;
}

void Preconditioner::apply(Matrix<double>& gradient) const {
  std::vector<double> factored(factored_columns_.size());
  for (std::size_t output = 0; output < gradient.columns(); ++output) {
    const double of_intercept = gradient(Columns::intercept, output);
    const auto centred = [&](std::size_t column) {
      return gradient(column, output) - means_(column, output) * of_intercept;
    };
    std::ranges::transform(factored_columns_, factored.begin(), centred);
    for (std::size_t column = Columns::intercept; column < gradient.rows(); ++column) {
      gradient(column, output) = centred(column) * inverse_diagonal_(column, output);
    }
    if (output < factors_.size()) {
      solve(factors_[output], factored);
      for (std::size_t place = 0; place < factored.size(); ++place) {
        gradient(factored_columns_[place], output) = factored[place];
      }
    }
    double shift = 0;
    for (std::size_t column = Columns::first_number; column < gradient.rows(); ++column) {
      shift += means_(column, output) * gradient(column, output);
    }
    gradient(Columns::intercept, output) -= shift;
  }
}

}  // namespace gridwalk::linear
