#pragma once

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "experiments/toolkit/evaluation/encoder.hpp"
#include "experiments/toolkit/evaluation/model.hpp"
#include "kernels/core/levels.hpp"

namespace gridwalk::bench {

/// The suite in bench/peers says where data is read and where shared rows go.
inline std::filesystem::path path_in(const std::string& variable) {
  const char* path = std::getenv(variable.c_str());
  if (path == nullptr) {
    throw std::runtime_error(variable + " is not set; run this benchmark with scripts/bench");
  }
  return path;
}

inline Examples examples_of(const Problem& problem, const Inputs& inputs, const Encoder& encoder,
                            const Rows& rows, std::size_t classes) {
  Examples examples{encoder.encode(inputs, rows), {.classes = classes}};
  for (const std::uint32_t row : rows) {
    examples.targets.labels.push_back(problem.observations().labels[row]);
  }
  return examples;
}

/// Writes raw values, which bench/peers/shared_rows.py reads.
template <class T>
void share(const std::string& name, const std::vector<T>& values) {
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path_in("GRIDWALK_BENCH_ROWS") / name, std::ios::binary);
  file.write(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

/// Gives the peers the one-hot matrix in compressed rows, and the labels.
inline void share(const std::string& name, const Examples& examples) {
  const Features& features = examples.features;
  const std::vector<LevelReader> readers(features.blocks.begin(), features.blocks.end());
  std::vector<std::int32_t> starts{0};
  std::vector<std::int32_t> columns;
  std::vector<float> values;
  for (std::size_t row = 0; row < features.rows; ++row) {
    std::size_t first = 0;
    for (std::size_t index = 0; index < readers.size(); ++index) {
      const FeatureBlock& block = features.blocks[index];
      std::vector<std::uint32_t> levels(block.layout.variables());
      readers[index].read(block.entry_of_row[row], levels);
      for (const std::uint32_t level : levels) {
        if (level < block.layout.levels()) {
          columns.push_back(first + level);
          values.push_back(1);
        }
      }
      first += block.layout.levels();
      for (const float number : block.numbers.row(block.entry_of_row[row])) {
        columns.push_back(first++);
        values.push_back(number);
      }
    }
    starts.push_back(columns.size());
  }
  share(name + ".starts", starts);
  share(name + ".columns", columns);
  share(name + ".values", values);
  share(name + ".width", std::vector<std::int32_t>(1, features.width()));
  share(name + ".labels", examples.targets.labels);
}

}  // namespace gridwalk::bench
