#pragma once

#include <filesystem>

#include "engine/study/setting.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk::sedentary {

/// Writes 138 items in worded and numbered answers. Before the study, students answer as their
/// `group_of_student` does, and every sixteenth from the sixth on does not answer. After it they
/// answer by chance.
void write_surveys(const std::filesystem::path& folder, const Texts& students, Random random);

}  // namespace gridwalk::sedentary
