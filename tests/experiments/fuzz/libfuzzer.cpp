// What libFuzzer calls. A fuzzer links one target, and takes its corpus as the last argument.
#include <cstdint>
#include <filesystem>
#include <fstream>

#include "tests/experiments/fuzz/target.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::filesystem::path corpus = (*arguments)[*count - 1];
  if (std::filesystem::is_directory(corpus)) {
    for (int index = 0;
         const std::string& seed : gridwalk::fuzz::targets().begin()->second.seeds()) {
      std::ofstream(corpus / ("seed-" + std::to_string(index++)), std::ios::binary) << seed;
    }
  }
  return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  gridwalk::fuzz::targets().begin()->second.accepts({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
