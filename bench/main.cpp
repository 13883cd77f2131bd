#include <benchmark/benchmark.h>

#include "kernels/core/instruction_set.hpp"

int main(int argc, char** argv) {
  gridwalk::limit_instruction_set();
  benchmark::Initialize(&argc, argv);
  benchmark::AddCustomContext("instruction_set", gridwalk::instruction_set());
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
