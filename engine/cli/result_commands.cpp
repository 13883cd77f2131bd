#include <algorithm>
#include <iostream>

#include <fmt/ranges.h>

#include "engine/cli/commands.hpp"
#include "engine/report/console.hpp"
#include "engine/report/leaderboard.hpp"
#include "engine/report/run_progress.hpp"
#include "engine/report/tabulate.hpp"
#include "engine/store/schema.hpp"
#include "engine/store/store.hpp"
#include "engine/study/error.hpp"

namespace gridwalk {
namespace {

namespace fs = std::filesystem;

void require_file(const fs::path& file) {
  if (!fs::exists(file)) {
    const bool has_begun = !journal_segments(journal_folder(file)).empty();
    throw InputError(fmt::format("{}: {}", file.string(),
                                 has_begun ? "the run has not written it yet" : "no such file"));
  }
}

/// The engine's tables as they stand in the journal, if that is ahead of the file.
std::optional<Results> results_so_far(const fs::path& file) {
  if (journal_segments(journal_folder(file)).empty()) {
    return {};
  }
  const History history = read_history(file);
  std::ranges::for_each(history.damage, say);
  if (!history.file_is_behind || !history.ledger.run()) {
    return {};
  }
  std::ranges::for_each(describe_progress(history), say);
  return tabulate(history.ledger);
}

Results read_tables(const fs::path& file, const Texts& names) {
  if (std::optional<Results> results = results_so_far(file);
      results && results->find(names.front()) != nullptr) {
    return *std::move(results);
  }
  require_file(file);
  const ResultFile opened(file);
  Results results{.attributes = opened.attributes()};
  for (const std::string& name : names) {
    results.tables.push_back(opened.table(name));
  }
  return results;
}

/// The study's own tables, of which a run that has not finished has none.
std::optional<Table> contents_in(const fs::path& file) {
  if (!fs::exists(file)) {
    return {};
  }
  const ResultFile opened(file);
  if (std::ranges::count(opened.table_names(), "contents") == 0) {
    return {};
  }
  return opened.table("contents");
}

void show_overview(const ShowRequest& request) {
  const Results results = read_tables(request.file, leaderboard_tables);
  const std::optional<Table> contents = contents_in(request.file);
  if (!contents || results.at("trials").rows() > 0) {
    render_leaderboard(std::cout, results, request.top, request.format);
    std::cout << (contents ? "\n" : "");
  }
  if (contents) {
    const bool synthetic = results.attributes.at("synthetic") == "true";
    render_caption(
        std::cout,
        fmt::format("Tables of the study {}{}. To see one: gridwalk show {} --table NAME",
                    results.attributes.at("study"), synthetic ? " on SYNTHETIC data" : "",
                    request.file.string()),
        request.format);
    render(std::cout, *contents, request.format);
  }
}

}  // namespace

void show(const ShowRequest& request) {
  const bool is_for_programs = request.format == Format::csv || request.format == Format::json;
  if (request.table.empty() && !is_for_programs) {
    show_overview(request);
    return;
  }
  const std::string name = request.table.empty() ? "trials" : request.table;
  const Results results = read_tables(request.file, {name});
  if (results.attributes.at("synthetic") == "true") {
    say("These results are from SYNTHETIC data.");
  }
  render(std::cout, results.at(name), request.format);
}

void validate(const fs::path& file) {
  require_file(file);
  const ResultFile opened(file);
  Results results{.attributes = opened.attributes()};
  for (const std::string& name : opened.table_names()) {
    results.tables.push_back(opened.table(name));
  }
  Texts violations = schema_violations(results);
  Ledger ledger;
  if (!ledger.replay(opened.journal()).empty() || !ledger.run()) {
    violations.emplace_back("its journal is damaged");
  }
  if (!violations.empty()) {
    throw Failure(ExitStatus::failed,
                  fmt::format("{} is not valid: {}", file.string(), fmt::join(violations, "; ")));
  }
  std::cout << fmt::format("{} is valid: a {} run, with the tables {}.\n", printable(file.string()),
                           results.attributes.at("state"), fmt::join(opened.table_names(), ", "));
}

}  // namespace gridwalk
