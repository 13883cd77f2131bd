#pragma once

#include <string_view>

#include "engine/study/table.hpp"

namespace gridwalk {

/// The table `pictures`, by which a study tells the report what to draw from its result tables.
/// The text is TOML with a [[picture]] for each; docs/report.md lists the keys.
Table pictures_table(std::string_view description);

}  // namespace gridwalk
