#pragma once

#include <string>

namespace gridwalk {

/// The vector instructions that the kernels use on this processor, as Highway names them.
std::string instruction_set();

}  // namespace gridwalk
