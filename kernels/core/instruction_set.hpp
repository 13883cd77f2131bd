#pragma once

#include <string>

namespace gridwalk {

/// The vector instructions that the kernels use on this processor, as Highway names them.
std::string instruction_set();

/// Keeps the kernels to the instruction set that GRIDWALK_MAX_ISA names, such as AVX2, so that a
/// cluster of mixed processors gives the same bits on every node. Programs call it once, first.
void limit_instruction_set();

}  // namespace gridwalk
