#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "experiments/toolkit/input/frame.hpp"

namespace gridwalk {

/// In fewer rows, a column can look like an id, or match a target, by chance.
inline constexpr std::size_t fewest_telling_rows = 30;

/// A note if the input looks like an id. It has either `numbers`, or so many `levels`.
std::optional<std::string> note_if_id(const std::string& name, std::span<const double> numbers,
                                      std::size_t levels, std::size_t rows);

/// Those notes for some columns of a frame.
void note_ids(std::span<const FrameColumn> inputs, std::size_t rows, Texts& notes);

}  // namespace gridwalk
