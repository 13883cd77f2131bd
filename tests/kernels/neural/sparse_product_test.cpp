#include "kernels/neural/sparse_product.hpp"

#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>

#include "kernels/core/random.hpp"
#include "tests/support/instruction_sets.hpp"

namespace gridwalk::testing {
namespace {

/// Small halves, whose sums are exact in any order, with NaN in the padding.
Tensor halves(std::size_t rows, std::size_t columns, double zero_share, Random& random) {
  Tensor tensor(rows, columns);
  std::fill_n(tensor.view().data, rows * Tensor::stride(columns), NAN);
  for (std::size_t row = 0; row < rows; ++row) {
    std::ranges::generate(tensor.row(row),
                          [&] { return random.chance(zero_share) ? 0 : random.below(8) - 3.5; });
  }
  return tensor;
}

TEST(SparseProduct, EqualsTheDenseProductOnAwkwardShapes) {
  on_each_instruction_set([] {
    Random random(1);
    for (std::size_t columns = 1; columns < 150; columns += 1 + columns / 16) {
      const std::size_t rows = 1 + random.below(270);
      const std::size_t terms = 1 + random.below(140);
      const Tensor right = halves(terms, columns, 0, random);
      for (const Left form : {Left::plain, Left::transposed}) {
        const bool plain = form == Left::plain;
        const Tensor left =
            halves(plain ? rows : terms, plain ? terms : rows, random.uniform(), random);
        Tensor result = halves(rows, columns, 0, random);
        Tensor expected = result;
        multiply(left.view(), right.view(), expected.view(), {.transpose_left = !plain});
        multiply_sparse(left.view(), form, right.view(), result.view());
        EXPECT_TRUE(result == expected) << rows << " × " << terms << " × " << columns;
      }
    }
  });
}

TEST(SparseProduct, AColumnIgnoresThePadding) {
  on_each_instruction_set([] {
    Random random(1);
    for (std::size_t terms = 1; terms < 40; ++terms) {
      const Tensor left = halves(3, terms, 0.5, random);
      const Tensor column = halves(1, terms, 0, random);
      Tensor result(3, 1);
      Tensor expected(3, 1);
      multiply(left.view(), column.view(), expected.view(), {.transpose_right = true});
      multiply_column(left.view(), column.row(0).data(), result.view());
      EXPECT_TRUE(result == expected) << terms;
    }
  });
}

}  // namespace
}  // namespace gridwalk::testing
