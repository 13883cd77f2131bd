#pragma once

#include <filesystem>

#include "engine/store/journal.hpp"
#include "engine/store/ledger.hpp"
#include "engine/store/result_file.hpp"

namespace gridwalk {

/// What earlier starts left in a result file and its journal.
struct History {
  Ledger ledger;
  /// A sentence for each damaged place. The work recorded there runs again.
  Texts damage;
  /// The file holds a finished run, if perhaps of a narrower spec.
  bool file_is_finished = false;
  /// The journal has records, so the file is not up to date.
  bool file_is_behind = false;
  /// The last start still writes, or did a moment ago.
  bool is_running = false;
};

/// Only reads, so it is safe during a run. Neither the file nor the journal need exist.
History read_history(const std::filesystem::path& result);

/// `submit` leaves this empty file, which goes with the journal.
std::filesystem::path mark_of_job(const std::filesystem::path& result, const std::string& job);

/// The ids of the jobs so marked.
Texts submitted_jobs(const std::filesystem::path& result);

/// Throws InputError if there is no such file, saying whether one is yet to come.
void require_result_file(const std::filesystem::path& result);

/// One output, claimed: its ledger, and the journal and file that keep it.
class Store {
 public:
  /// Throws InputError if the output is in use, cannot be written, or is some other file.
  explicit Store(const std::filesystem::path& result);

  const History& history() const { return history_; }
  /// The journal's.
  const std::filesystem::path& folder() const { return journal_.folder(); }
  Ledger& ledger() { return history_.ledger; }

  /// Throws InputError if the output holds a different run. It writes nothing yet.
  void begin(const RunRecord& run);

  /// Journals a record and applies it to the ledger.
  void record(Record record);
  void flush() { journal_.flush(); }

  /// Replaces the file, whole. A finished run needs its journal no more.
  void write(const Results& results);

  /// Replaces one table of a finished file, and its records. That too leaves the file whole.
  void amend(const Table& table);

  /// For a file that is finished and up to date: removes what a killed start left beside it.
  void discard_journal() { journal_.discard(); }

 private:
  /// A name for the next file, until it is whole.
  std::filesystem::path fresh_partial() const;

  std::filesystem::path result_;
  Journal journal_;
  History history_;
};

}  // namespace gridwalk
