#pragma once

#include <string>

#include <toml++/toml.h>

namespace gridwalk {

/// Applies one `--set KEY=VALUE`. `space.NAME.KEY` reaches the blocks of that name, and
/// `space.*.KEY` all of them. Text needs no quotes.
void apply_change(toml::table& spec, const std::string& change);

/// Drops the blocks that `--only` does not name.
void keep_blocks(toml::array& space, const std::vector<std::string>& names);

}  // namespace gridwalk
