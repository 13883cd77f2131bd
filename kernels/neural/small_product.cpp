#include "kernels/neural/small_product.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/neural/small_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridwalk::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> d;
constexpr std::size_t lanes = hn::MaxLanes(d);
using Vector = hn::Vec<decltype(d)>;

/// The sums that can stay in registers beside the factors.
constexpr std::size_t most_sums = HWY_TARGET == HWY_AVX2 ? 12 : 24;

struct Operands {
  const float* left;
  std::size_t left_row_stride;
  std::size_t left_depth_stride;
  ConstFloatView right;
  ConstFloatView addend;
  FloatView result;
};

template <std::size_t Rows, std::size_t Vectors>
HWY_NOINLINE void multiply_block(const Operands& all, std::size_t first_row, std::size_t column) {
  Vector sums[Rows][Vectors];
#pragma GCC unroll 8
  for (std::size_t row = 0; row < Rows; ++row) {
#pragma GCC unroll 3
    for (std::size_t part = 0; part < Vectors; ++part) {
      const std::size_t at = (first_row + row) * all.addend.stride + column + part * lanes;
      sums[row][part] =
          all.addend.data == nullptr ? hn::Zero(d) : hn::Load(d, all.addend.data + at);
    }
  }
  const float* left = all.left + first_row * all.left_row_stride;
  const float* right = all.right.data + column;
  for (std::size_t depth = all.right.rows; depth > 0; --depth) {
    Vector factors[Vectors];
#pragma GCC unroll 3
    for (std::size_t part = 0; part < Vectors; ++part) {
      factors[part] = hn::Load(d, right + part * lanes);
    }
#pragma GCC unroll 8
    for (std::size_t row = 0; row < Rows; ++row) {
      const Vector value = hn::Set(d, left[row * all.left_row_stride]);
#pragma GCC unroll 3
      for (std::size_t part = 0; part < Vectors; ++part) {
        sums[row][part] = hn::MulAdd(value, factors[part], sums[row][part]);
      }
    }
    left += all.left_depth_stride;
    right += all.right.stride;
  }
  const FloatView result = all.result.row_range(first_row, Rows);
#pragma GCC unroll 8
  for (std::size_t row = 0; row < Rows; ++row) {
#pragma GCC unroll 3
    for (std::size_t part = 0; part < Vectors; ++part) {
      hn::Store(sums[row][part], d, result.row(row).data() + column + part * lanes);
    }
  }
}

template <std::size_t Vectors, std::size_t Rows = (8 * Vectors <= most_sums ? 8 : 4)>
void multiply_columns(const Operands& all, std::size_t column, std::size_t row = 0) {
  for (; row + Rows <= all.result.rows; row += Rows) {
    multiply_block<Rows, Vectors>(all, row, column);
  }
  if constexpr (Rows > 1) {
    multiply_columns<Vectors, Rows / 2>(all, column, row);
  }
}

void multiply_in_blocks(ConstFloatView left, ConstFloatView right, FloatView result,
                        const SmallProduct& options) {
  const Operands all{.left = left.data,
                     .left_row_stride = options.transpose_left ? 1 : left.stride,
                     .left_depth_stride = options.transpose_left ? left.stride : 1,
                     .right = right,
                     .addend = options.addend,
                     .result = result};
  std::size_t column = 0;
  for (; column + 2 * lanes < result.columns; column += 3 * lanes) {
    multiply_columns<3>(all, column);
  }
  if (column + lanes < result.columns) {
    multiply_columns<2>(all, column);
  } else if (column < result.columns) {
    multiply_columns<1>(all, column);
  }
}

}  // namespace
}  // namespace gridwalk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridwalk {
namespace {

HWY_EXPORT(multiply_in_blocks);

constexpr std::size_t panel_width = 3 * line_floats;

/// Highway's portable target may have one lane, so this takes the compiler's own vectors.
using Quad = float __attribute__((vector_size(16)));

/// Four rows of four; it may read and write padding.
void transpose_square(const float* source, std::size_t stride, float* panel) {
  std::array<Quad, 4> rows;
  for (std::size_t row = 0; row < 4; ++row) {
    std::memcpy(&rows[row], source + row * stride, sizeof(Quad));
  }
  // Riffling the two halves twice is a transposition.
  for (int round = 0; round < 2; ++round) {
    rows = {__builtin_shufflevector(rows[0], rows[2], 0, 4, 1, 5),
            __builtin_shufflevector(rows[0], rows[2], 2, 6, 3, 7),
            __builtin_shufflevector(rows[1], rows[3], 0, 4, 1, 5),
            __builtin_shufflevector(rows[1], rows[3], 2, 6, 3, 7)};
  }
  for (std::size_t row = 0; row < 4; ++row) {
    std::memcpy(panel + row * panel_width, &rows[row], sizeof(Quad));
  }
}

void transpose(ConstFloatView source, FloatView panel) {
  const std::size_t whole_rows = source.rows / 4 * 4;
  for (std::size_t column = 0; column < source.columns; column += 4) {
    for (std::size_t row = 0; row < whole_rows; row += 4) {
      transpose_square(&source.row(row)[column], source.stride, panel.row(column).data() + row);
    }
  }
  for (std::size_t row = whole_rows; row < source.rows; ++row) {
    for (std::size_t column = 0; column < source.columns; ++column) {
      panel.row(column)[row] = source.row(row)[column];
    }
  }
}

}  // namespace

void multiply_small(ConstFloatView left, ConstFloatView right, FloatView result,
                    const SmallProduct& options) {
  HWY_DYNAMIC_DISPATCH(multiply_in_blocks)(left, right, result, options);
}

void PackedFactor::fill(std::size_t depth, std::size_t columns, Workers& workers,
                        const auto& fill_panel) {
  depth_ = (depth + 3) / 4 * 4;  // Transposition writes whole squares.
  const std::size_t count = (columns + panel_width - 1) / panel_width;
  panels_.reshape(count * depth_, panel_width);
  // Workers deal out lines, so each panel counts as one.
  const auto fill_some = [&](Stretch lines, Scratch&) {
    for (std::size_t index = lines.first / line_floats; index < lines.end() / line_floats;
         ++index) {
      const std::size_t first = index * panel_width;
      fill_panel(Stretch{first, std::min(panel_width, columns - first)},
                 panels_.view().row_range(index * depth_, depth_));
    }
  };
  workers.split(count * line_floats, count * line_floats, std::cref(fill_some));
}

void PackedFactor::pack(ConstFloatView matrix, Workers& workers) {
  fill(matrix.rows, matrix.columns, workers, [&](Stretch columns, FloatView panel) {
    for (std::size_t row = 0; row < matrix.rows; ++row) {
      for (std::size_t at = 0; at < columns.count; at += line_floats) {
        std::memcpy(&panel.row(row)[at], &matrix.row(row)[columns.first + at],
                    line_floats * sizeof(float));
      }
    }
  });
}

void PackedFactor::pack_transposed(ConstFloatView matrix, Workers& workers) {
  fill(matrix.columns, matrix.rows, workers, [&](Stretch rows, FloatView panel) {
    transpose(matrix.row_range(rows.first, rows.count), panel);
  });
}

void PackedFactor::multiply(ConstFloatView left, FloatView result, ConstFloatView addend) const {
  for (std::size_t first = 0; first < result.columns; first += panel_width) {
    const std::size_t count = std::min(panel_width, result.columns - first);
    multiply_small(left, panels_.view().row_range(first / panel_width * depth_, left.columns),
                   result.column_range(first, count),
                   {.addend = addend.data == nullptr ? addend : addend.column_range(first, count)});
  }
}

}  // namespace gridwalk
#endif
