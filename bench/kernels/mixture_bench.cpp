// The rows are random answers, or else the doubles in the file that GRIDWALK_BENCH_ROWS names.

#include <cstdlib>
#include <fstream>
#include <numeric>

#include <benchmark/benchmark.h>

#include "kernels/cluster/mixture.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk {
namespace {

constexpr std::size_t components = 5;

Matrix<double> answers(std::size_t people, std::size_t items) {
  Matrix<double> rows(people, items);
  Random random(1);
  for (double& answer : rows.values()) {
    answer = random.below(5) / 4.0;
  }
  if (const char* path = std::getenv("GRIDWALK_BENCH_ROWS")) {
    std::ifstream file(path, std::ios::binary);
    file.exceptions(std::ios::failbit);
    file.read(reinterpret_cast<char*>(rows.values().data()), rows.values().size_bytes());
  }
  return rows;
}

void mixture_steps(benchmark::State& state) {
  const Matrix<double> rows = answers(state.range(0), state.range(1));
  std::vector<std::uint32_t> first(components);
  std::iota(first.begin(), first.end(), 0);
  const Gaussians start{.weights = std::vector(components, 1.0 / components),
                        .means = select_rows(rows, first),
                        .variances{components, rows.columns(), 0.1}};
  const MixtureOptions options{.variance_floor = 0.25 * 0.25 / 12,
                               .threads = static_cast<int>(state.range(2))};
  while (state.KeepRunning()) {
    const Mixture fit = mixture_from(rows, start, options);
    state.counters["log_likelihood"] = fit.log_likelihood;
    state.counters["steps"] = fit.iterations;
  }
}

// Rows, columns and threads.
BENCHMARK(mixture_steps)
    ->Args({46, 138, 1})
    ->ArgsProduct({{20'000}, {138}, {1, 2}})
    ->Args({200'000, 7, 2})
    ->UseRealTime();

}  // namespace
}  // namespace gridwalk
