#pragma once

#include <cereal/archives/binary.hpp>

#include "kernels/neural/tensor.hpp"

/// For checkpoints and for stored networks. The latter make it part of the result format.

namespace gridwalk {

void save(cereal::BinaryOutputArchive& archive, const Tensor& tensor);
void load(cereal::BinaryInputArchive& archive, Tensor& tensor);

}  // namespace gridwalk
