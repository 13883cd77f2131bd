#include <absl/strings/str_split.h>

#include "engine/store/frames.hpp"
#include "engine/store/ledger.hpp"
#include "engine/study/error.hpp"
#include "tests/experiments/fuzz/target.hpp"

namespace gridwalk::fuzz {
namespace {

/// Random changes would never pass a checksum. So an input is payloads with this between them,
/// which are framed here; the last piece stays as it is.
constexpr const char* between_records = "\n--\n";

std::vector<std::string> journal_seeds() {
  const RunRecord run{.conditions = {{"study", "table"}},
                      .sources = {{"a.csv", 1, 2}},
                      .metrics = {{"auc", true}},
                      .notes = {"Read 3 rows."}};
  Trial trial{.key = 7};
  trial.setting.values = {{"model", std::string("mlp")}, {"widths", Integers{4, 2}}, {"l2", 0.5}};
  trial.shape.folds = 2;
  Ledger ledger;
  ledger.begin(run);
  std::string seed;
  for (const Record& record : std::vector<Record>{
           run, Trial{.key = 7}, trial,
           TaskRecord{.trial_key = 7, .outcome = {.scores = {{"auc", 0.8}}}},
           TaskRecord{.trial_key = 7, .fold = 1, .error = "failed"}, HeldOutRecord{7, 0, Bytes(9)},
           RetimedRecord{7, {1, 2}, {3}}, WithdrawalRecord{{7, 8}}}) {
    seed += ledger.encode(record) + between_records;
    ledger.apply(record);
  }
  return {seed, ledger.compacted()};
}

bool accepts_journal(std::string_view bytes) {
  const Texts pieces = absl::StrSplit(std::string(bytes), between_records);
  std::string frames;
  for (std::size_t index = 0; index + 1 < pieces.size(); ++index) {
    append_frame(frames, FrameKind::record, pieces[index]);
  }
  Ledger ledger;
  try {
    if (!ledger.replay(frames + pieces.back()).empty() || !ledger.run()) {
      return false;
    }
  } catch (const InputError&) {
    return false;
  }
  for (const TrialEntry* entry : ledger.trials()) {
    require(entry->state() != TrialState::failed || !entry->reason().empty(),
            "a failed trial has a reason");
  }
  const std::string compacted = ledger.compacted();
  Ledger again;
  require(again.replay(compacted).empty() && again.compacted() == compacted,
          "a compacted journal replays to itself");
  return true;
}

const bool has_journal = add_target("journal", {journal_seeds, accepts_journal});

}  // namespace
}  // namespace gridwalk::fuzz
