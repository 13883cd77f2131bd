#include "engine/store/store.hpp"

#include <algorithm>

#include <fmt/ranges.h>
#include <unistd.h>

#include "engine/store/frames.hpp"
#include "engine/store/schema.hpp"
#include "engine/study/error.hpp"

namespace gridwalk {
namespace {

namespace fs = std::filesystem;

bool is_finished(const TextMap& attributes) {
  const auto state = attributes.find("state");
  return state != attributes.end() && state->second == "finished";
}

void replay(History& history, const fs::path& source, std::string_view frames) {
  try {
    for (const std::size_t offset : history.ledger.replay(frames)) {
      history.damage.push_back(
          fmt::format("{}: the journal is damaged at byte {}; what is intact is kept",
                      source.string(), offset));
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", source.string(), error.what()));
  }
}

/// Follows links, so that replacing the file does not replace a link to it.
fs::path checked_output(const fs::path& result) {
  if (result.empty() || (fs::exists(result) && !fs::is_regular_file(result))) {
    throw InputError(fmt::format("--out must name a file, and '{}' is none", result.string()));
  }
  return fs::is_symlink(result) ? fs::weakly_canonical(result) : result;
}

}  // namespace

History read_history(const fs::path& result) {
  const fs::path real = fs::is_symlink(result) ? fs::weakly_canonical(result) : result;
  // The segments come first: one that is gone by now has gone into the file.
  std::vector<std::pair<fs::path, std::string>> segments;
  for (const fs::path& segment : journal_segments(journal_folder(real))) {
    try {
      segments.emplace_back(segment, read_whole_file(segment));
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::no_such_file_or_directory) {
        throw;
      }
    }
  }
  History history;
  if (fs::exists(real)) {
    const ResultFile file(real);
    history.file_is_finished = is_finished(file.attributes());
    replay(history, real, file.journal());
  }
  for (const auto& [segment, frames] : segments) {
    replay(history, segment, frames);
    read_frames(frames, [&](FrameKind kind, std::string_view /*payload*/) {
      history.file_is_behind |= kind == FrameKind::record;
    });
  }
  history.is_running =
      !segments.empty() && seems_alive(segments.back().first, segments.back().second);
  return history;
}

fs::path mark_of_job(const fs::path& result, const std::string& job) {
  return journal_folder(result) / (job + ".submitted");
}

Texts submitted_jobs(const fs::path& result) {
  Texts jobs;
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator(journal_folder(result), absent)) {
    if (file == mark_of_job(result, file.stem())) {
      jobs.push_back(file.stem());
    }
  }
  std::ranges::sort(jobs);
  return jobs;
}

void require_result_file(const fs::path& result) {
  if (fs::exists(result)) {
    return;
  }
  std::string cause = "no such file";
  if (!journal_segments(journal_folder(result)).empty()) {
    cause = "the run has not written it yet";
  } else if (const Texts jobs = submitted_jobs(result); !jobs.empty()) {
    cause = fmt::format("its sweep has not started; squeue tells whether job {} still waits",
                        jobs.back());
  }
  throw InputError(fmt::format("{}: {}", result.string(), cause));
}

Store::Store(const fs::path& result)
    : result_(checked_output(result)),
      journal_(journal_folder(result_)),
      history_(read_history(result_)) {}

void Store::begin(const RunRecord& run) {
  try {
    ledger().begin(run);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", result_.string(), error.what()));
  }
}

void Store::record(Record record) {
  journal_.append(ledger().encode(record));
  ledger().apply(std::move(record));
}

void Store::write(const Results& results) {
  journal_.flush();
  if (const Texts violations = schema_violations(results); !violations.empty()) {
    throw std::logic_error(
        fmt::format("the results break their schema: {}", fmt::join(violations, "; ")));
  }
  const fs::path partial = fresh_partial();
  write_result_file(partial, results, ledger().compacted());
  journal_.check_ownership();
  replace_file(partial, result_);
  if (is_finished(results.attributes)) {
    journal_.discard();
  }
}

void Store::amend(const Table& table) {
  const fs::path partial = fresh_partial();
  fs::copy_file(result_, partial);
  fs::permissions(partial, fs::perms::owner_write, fs::perm_options::add);
  amend_result_file(partial, table, ledger().compacted());
  journal_.check_ownership();
  replace_file(partial, result_);
  journal_.discard();
}

fs::path Store::fresh_partial() const {
  // Whatever a killed writer left is of no use, and a stalled one must not share this name.
  for (const fs::directory_entry& entry : fs::directory_iterator(journal_.folder())) {
    if (entry.path().extension() == ".partial") {
      fs::remove(entry);
    }
  }
  return journal_.folder() / fmt::format("{}.partial", getpid());
}

}  // namespace gridwalk
