// The rows are step counts made here, or else those of the file that GRIDWALK_BENCH_ROWS names:
// the numbers of rows and columns and then the values, all as doubles. GRIDWALK_BENCH_CENTRES gives
// the start of k-means in the same form.

#include <array>
#include <cmath>
#include <cstdlib>
#include <fstream>

#include <benchmark/benchmark.h>

#include "kernels/cluster/kmeans.hpp"
#include "kernels/cluster/silhouette.hpp"
#include "kernels/cluster/ward.hpp"

namespace gridwalk {
namespace {

Matrix<double> read_matrix(const char* path) {
  std::ifstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit);
  std::array<double, 2> shape{};
  file.read(reinterpret_cast<char*>(shape.data()), sizeof(shape));
  Matrix<double> matrix(shape[0], shape[1]);
  file.read(reinterpret_cast<char*>(matrix.values().data()), matrix.values().size_bytes());
  return matrix;
}

Matrix<double> make_rows(const benchmark::State& state) {
  if (const char* path = std::getenv("GRIDWALK_BENCH_ROWS")) {
    return read_matrix(path);
  }
  Random random(1);
  Matrix<double> rows(state.range(0), state.range(1));
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    const double level = 8.8 + 0.5 * random.normal();
    for (double& steps : rows.row(row)) {
      steps = random.chance(0.15) ? 0 : std::round(std::exp(level + 0.4 * random.normal()));
    }
  }
  return rows;
}

void ward_tree(benchmark::State& state) {
  const auto rows = make_rows(state);
  while (state.KeepRunning()) {
    state.counters["height"] =
        ward(rows, {.threads = static_cast<int>(state.range(2))}).back().height;
  }
}

void kmeans_iterations(benchmark::State& state) {
  const auto rows = make_rows(state);
  const char* path = std::getenv("GRIDWALK_BENCH_CENTRES");
  const auto centres = path != nullptr ? read_matrix(path) : kmeans_plus_plus(rows, 6, Random(1));
  while (state.KeepRunning()) {
    const auto fit = kmeans_from(rows, centres, {.threads = static_cast<int>(state.range(2))});
    state.counters["inertia"] = fit.partition.inertia;
    state.counters["steps"] = fit.iterations;
  }
}

void kmeans_seeding(benchmark::State& state) {
  const auto rows = make_rows(state);
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(
        kmeans_plus_plus(rows, 6, Random(1), static_cast<int>(state.range(2))));
  }
}

void silhouette_score(benchmark::State& state) {
  const auto rows = make_rows(state);
  const auto labels = kmeans(rows, 6, {.restarts = 1}).partition.labels;
  while (state.KeepRunning()) {
    state.counters["silhouette"] = silhouette(rows, labels, static_cast<int>(state.range(2)));
  }
}

// Rows, columns and threads.
const std::vector<std::vector<std::int64_t>> weeks{{1'059'201}, {7}, {1, 2}};
const std::vector<std::vector<std::int64_t>> years{{30'804}, {366}, {1, 2}};

BENCHMARK(ward_tree)->ArgsProduct(weeks)->ArgsProduct(years)->UseRealTime();
BENCHMARK(kmeans_iterations)->ArgsProduct(weeks)->ArgsProduct(years)->UseRealTime();
BENCHMARK(kmeans_seeding)->ArgsProduct(weeks)->ArgsProduct(years)->UseRealTime();
BENCHMARK(silhouette_score)->Args({10'000, 7, 1})->Args({2'503, 366, 1})->UseRealTime();

}  // namespace
}  // namespace gridwalk
