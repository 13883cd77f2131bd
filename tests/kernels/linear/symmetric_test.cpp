#include "kernels/linear/symmetric.hpp"

#include <algorithm>

#include <gmock/gmock.h>

#include "kernels/core/random.hpp"
#include "tests/kernels/linear/reference.hpp"
#include "tests/support/instruction_sets.hpp"

namespace gridwalk::linear {
namespace {

/// Adds the same random outer product to both matrices; the last third of it are numbers.
void add_random_product(Symmetric& fast, Matrix<double>& plain, Random& random) {
  const std::size_t first_number = fast.size * 2 / 3;
  std::vector<double> values(fast.size + Symmetric::lanes);
  std::vector<std::uint32_t> ones;
  for (std::uint32_t place = fast.size; place-- > 0;) {
    if (place >= first_number) {
      values[place] = random.normal();
    } else if (random.chance(0.4)) {
      values[place] = 1;
      ones.push_back(place);
    }
  }
  const double weight = 0.5 + random.uniform();
  fast.add_outer_product(weight, ones, std::span(values).first(fast.size).subspan(first_number));
  for (std::size_t row = 0; row < fast.size; ++row) {
    for (std::size_t column = 0; column < fast.size; ++column) {
      plain(row, column) += weight * values[row] * values[column];
    }
  }
}

TEST(Symmetric, SolvesAsGaussianElimination) {
  testing::on_each_instruction_set([] {
    Random random(1);
    for (const std::size_t size : {1, 3, 4, 8, 9, 23, 32, 45}) {
      Symmetric fast(size);
      Matrix<double> plain(size, size);
      for (int row = 0; row < 100; ++row) {
        add_random_product(fast, plain, random);
      }
      std::vector<double> values(size);
      std::ranges::generate(values, [&] { return random.normal(); });
      const std::vector<double> expected = testing::solve_system(plain, values);
      ASSERT_TRUE(fast.factorise());
      values.resize(fast.cells.columns());
      fast.solve(values);
      values.resize(size);
      EXPECT_THAT(values, ::testing::Pointwise(::testing::DoubleNear(1e-10), expected)) << size;
    }
    EXPECT_FALSE(Symmetric(2).factorise());
  });
}

}  // namespace
}  // namespace gridwalk::linear
