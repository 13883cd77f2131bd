#pragma once

#include <string>

#include "engine/report/scoreboard.hpp"

/// What a run found, in the sentences that `show` and the report share.

namespace gridwalk {

/// The target and the split, as far as there are any.
std::string board_name(const Board& board);

/// Its name, and its numbers of rows and trials.
std::string board_title(const Scoreboard& scoreboard, const Board& board);

/// The model, with the trial's number and the parameters that set it apart on its board.
std::string trial_name(const Scoreboard& scoreboard, const Board& board, std::size_t row);

/// The best model, the cheapest that is as good, what they cost, and whether they beat the
/// baseline.
std::string verdict(const Scoreboard& scoreboard, const Board& board);

/// The score of choosing, the main comparisons and the parameters' importance, a sentence each.
Texts remarks(const Scoreboard& scoreboard, const Board& board);

/// Says that times come from `gridwalk retime`. It is empty if none do.
std::string retiming_remark(const Scoreboard& scoreboard);

}  // namespace gridwalk
