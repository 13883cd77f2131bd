#include <algorithm>
#include <iostream>

#include <fcntl.h>
#include <fmt/ranges.h>

#include "engine/cli/commands.hpp"
#include "engine/page/page.hpp"
#include "engine/report/console.hpp"
#include "engine/report/leaderboard.hpp"
#include "engine/report/methods.hpp"
#include "engine/report/run_progress.hpp"
#include "engine/report/tabulate.hpp"
#include "engine/store/file.hpp"
#include "engine/store/schema.hpp"
#include "engine/store/store.hpp"
#include "engine/study/error.hpp"

namespace gridwalk {
namespace {

namespace fs = std::filesystem;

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
  require_result_file(file);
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
  if (!std::ranges::contains(opened.table_names(), "contents")) {
    return {};
  }
  return opened.table("contents");
}

/// Gives those of the named tables that a run has, checked against the schema. A run that is under
/// way gives all that its journal holds.
std::function<Results(const Texts&)> reader_of(const fs::path& file) {
  if (std::optional<Results> so_far = results_so_far(file)) {
    so_far->attributes["state"] = "stopped";
    return [results = *std::move(so_far)](const Texts&) { return results; };
  }
  require_result_file(file);
  return [file](const Texts& names) {
    const ResultFile opened(file);
    Results results{.attributes = opened.attributes()};
    const Texts present = opened.table_names();
    for (const std::string& name : present) {
      if (std::ranges::contains(names, name)) {
        results.tables.push_back(opened.table(name));
      }
    }
    Texts violations = schema_violations(results);
    for (const std::string& name : present) {
      std::erase(violations, fmt::format("the table {} is missing", name));
    }
    if (!violations.empty()) {
      throw InputError(fmt::format("{} is not valid: {}", file.string(), violations.front()));
    }
    return results;
  };
}

void show_methods(const ShowRequest& request) {
  Texts names = scoreboard_tables;
  names.insert(names.end(), methods_tables.begin(), methods_tables.end());
  Results results = reader_of(request.file)(names);
  const Discretion discretion(results);
  discretion.apply_to(results);
  render_list(std::cout, methods_table(Scoreboard(results), discretion), request.format);
}

/// A page replaces only a page, so that a slip on the command line costs no result and no data.
void require_room_for_page(const fs::path& page) {
  if (!fs::is_directory(fs::absolute(page).parent_path())) {
    throw InputError(fmt::format("{}: there is no such folder", page.parent_path().string()));
  }
  if (fs::exists(page) &&
      (!fs::is_regular_file(page) || (page.extension() != ".html" && page.extension() != ".htm"))) {
    throw InputError(
        fmt::format("{} exists and is no .html file; give --out another name", page.string()));
  }
}

void show_overview(const ShowRequest& request) {
  const Results results = reader_of(request.file)(scoreboard_tables);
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
  if (request.methods) {
    show_methods(request);
    return;
  }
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

void report(const ReportRequest& request) {
  const fs::path page = request.output.empty() ? fs::path(request.files.front()).stem() += ".html"
                                               : fs::path(request.output);
  require_room_for_page(page);
  std::vector<PageSource> sources;
  sources.reserve(request.files.size());
  for (const std::string& file : request.files) {
    sources.push_back({fs::path(file).filename(), reader_of(file)});
  }
  const std::string html =
      make_page(sources, request.people ? Audience::study_team : Audience::anyone);
  File(page, O_WRONLY | O_CREAT | O_TRUNC).write(html);
  say(fmt::format("Wrote {} ({:.1f} MB). {}", page.string(), html.size() / 1e6,
                  request.people
                      ? "It shows single people, with their ids: keep it as you keep the data."
                      : "It holds aggregates only, and no participant ids."));
}

void validate(const fs::path& file) {
  require_result_file(file);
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
