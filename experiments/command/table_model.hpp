#pragma once

#include "experiments/command/program.hpp"
#include "experiments/toolkit/evaluation/model.hpp"

namespace gridwalk::command {

/// The placeholders that a program needs to be a model.
inline const Texts table_files{"train", "test", "predictions"};

/// The program as a model of a table with these classes, or none in regression. Each run gets its
/// rows in a private temporary folder, which is removed after it.
OutsideModel table_model(Program program, Texts classes);

}  // namespace gridwalk::command
