#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gridwalk::sedentary {

/// The answers that a question offers, in order.
using Scale = std::vector<std::string_view>;

/// Those of StudentLife's eight questionnaires, and other common ones. Of two that share their
/// words, the shorter comes first.
const std::vector<Scale>& worded_scales();

/// The form in which answers are compared: a `plain_name`, with StudentLife's slips put right.
std::string plain_answer(std::string_view answer);

}  // namespace gridwalk::sedentary
