#pragma once

#include <span>
#include <string_view>

#include "engine/store/archive.hpp"
#include "engine/store/tensor_archive.hpp"
#include "kernels/core/features.hpp"

/// The binary form of stored models. It is part of the result format: each `serialize` that one of
/// them reaches must keep its fields, and their order, for as long as the schema keeps its version.

namespace gridwalk {

template <class T>
void save(cereal::BinaryOutputArchive& archive, const Matrix<T>& matrix) {
  archive(matrix.rows(), matrix.columns(),
          cereal::binary_data(matrix.values().data(), matrix.values().size_bytes()));
}

template <class T>
void load(cereal::BinaryInputArchive& archive, Matrix<T>& matrix) {
  std::size_t rows = 0;
  std::size_t columns = 0;
  archive(rows, columns);
  check_count(archive, rows, columns);
  matrix = Matrix<T>(rows, columns);
  archive(cereal::binary_data(matrix.values().data(), matrix.values().size_bytes()));
}

void serialize(auto& archive, BlockLayout& layout) {
  archive(layout.first_level, layout.usual_level, layout.numbers);
}

/// A checksum shows that a model is as it was written, but not that gridwalk wrote it. Kernels
/// trust their shapes and indices, so these are checked before one sees them.
inline void require_sound_model(bool is_sound) {
  if (!is_sound) {
    throw InputError("the stored model is damaged; run its sweep again with another --out");
  }
}

/// For a Matrix or a Tensor.
bool has_shape(const auto& matrix, std::size_t rows, std::size_t columns) {
  return matrix.rows() == rows && matrix.columns() == columns;
}

Bytes pack_model(const auto& model) {
  return to_bytes(pack(model));
}

template <class Stored>
Stored unpack_model(std::span<const std::byte> bytes) {
  Stored model;
  unpack({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, model);
  return model;
}

}  // namespace gridwalk
