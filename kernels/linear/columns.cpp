#include "kernels/linear/columns.hpp"

#include <algorithm>

namespace gridwalk::linear {
namespace {

double sum_of(const Columns::Variable& variable, const Matrix<double>& weights,
              std::size_t output) {
  double sum = 0;
  for (std::uint32_t column = variable.first; column < variable.end; ++column) {
    sum += weights(column, output);
  }
  return sum;
}

/// The difference from the usual level at which a one-hot weight is 0.
double origin_of(const Columns::Variable& variable, const Matrix<double>& weights,
                 std::size_t output) {
  return variable.has_unseen ? weights(variable.end - 1, output)
                             : sum_of(variable, weights, output) / variable.levels();
}

Matrix<double> times(const Matrix<double>& weights, const Matrix<double>& basis) {
  Matrix<double> product(weights.rows(), basis.columns());
  for (std::size_t row = 0; row < weights.rows(); ++row) {
    for (std::size_t inner = 0; inner < basis.rows(); ++inner) {
      for (std::size_t output = 0; output < basis.columns(); ++output) {
        product(row, output) += weights(row, inner) * basis(inner, output);
      }
    }
  }
  return product;
}

}  // namespace

Columns::Columns(const Features& features, std::span<const std::size_t> block_order)
    : blocks(features.blocks.size()) {
  for (const std::size_t block : block_order) {
    blocks[block].first_number = first_level;
    first_level += features.blocks[block].layout.numbers;
  }
  count = first_level;
  for (std::size_t block = 0; block < blocks.size(); ++block) {
    const BlockLayout& layout = features.blocks[block].layout;
    std::vector<std::uint32_t>& column_of = blocks[block].column_of_level;
    column_of.resize(layout.levels() + layout.variables());
    std::vector<std::uint8_t> occurs(column_of.size());
    for (const std::uint32_t level : features.blocks[block].departures) {
      occurs[level] = 1;
    }
    for (std::size_t variable = 0; variable < layout.variables(); ++variable) {
      const std::uint32_t first = count;
      for (auto level = layout.first_level[variable]; level < layout.first_level[variable + 1];
           ++level) {
        if (level != layout.usual_level[variable]) {
          column_of[level] = count++;
        }
      }
      const bool has_unseen = occurs[layout.unseen_level(variable)] != 0;
      if (has_unseen) {
        column_of[layout.unseen_level(variable)] = count++;
      }
      variables.push_back({first, count, has_unseen});
    }
  }
}

void Columns::apply_penalty(const Matrix<double>& weights, Matrix<double>& result) const {
  result = weights;
  std::ranges::fill(result.row(intercept), 0);
  for (const Variable& variable : variables) {
    for (std::size_t output = 0; output < weights.columns(); ++output) {
      const double origin = origin_of(variable, weights, output);
      for (std::uint32_t column = variable.first; column < variable.end; ++column) {
        result(column, output) -= origin;
      }
      if (variable.has_unseen) {
        result(variable.end - 1, output) = origin - sum_of(variable, result, output);
      }
    }
  }
}

AdditiveModel Columns::model(const Features& features, const Matrix<double>& weights,
                             const Matrix<double>& basis) const {
  const Matrix<double> unknowns = times(weights, basis);
  AdditiveModel result{.base = {unknowns.row(intercept).begin(), unknowns.row(intercept).end()}};
  auto next_variable = variables.begin();
  for (std::size_t block = 0; block < blocks.size(); ++block) {
    const BlockLayout& layout = features.blocks[block].layout;
    Matrix<double> one_hot(layout.width(), basis.columns());
    for (std::size_t variable = 0; variable < layout.variables(); ++variable, ++next_variable) {
      for (std::size_t output = 0; output < basis.columns(); ++output) {
        const double origin = origin_of(*next_variable, unknowns, output);
        result.base[output] += origin;
        for (auto level = layout.first_level[variable]; level < layout.first_level[variable + 1];
             ++level) {
          one_hot(level, output) = unknowns(blocks[block].column_of_level[level], output) - origin;
        }
      }
    }
    for (std::size_t number = 0; number < layout.numbers; ++number) {
      std::ranges::copy(unknowns.row(blocks[block].first_number + number),
                        one_hot.row(layout.levels() + number).begin());
    }
    result.add_block(layout, one_hot);
  }
  return result;
}

}  // namespace gridwalk::linear
