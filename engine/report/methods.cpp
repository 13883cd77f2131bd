#include "engine/report/methods.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include <absl/strings/str_replace.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include "engine/report/console.hpp"
#include "engine/report/findings.hpp"

namespace gridwalk {
namespace {

/// Longer lists of values, blocks or targets are cut short.
constexpr std::size_t most_listed = 40;

std::string listed(Texts items) {
  if (items.size() > most_listed) {
    items[most_listed - 1] = fmt::format("and {} more", items.size() - most_listed + 1);
    items.resize(most_listed);
  }
  return fmt::to_string(fmt::join(items, ", "));
}

/// The least and the most of some counts.
struct Extent {
  std::int64_t least = INT64_MAX;
  std::int64_t most = 0;

  void add(std::int64_t count) {
    least = std::min(least, count);
    most = std::max(most, count);
  }
  std::string text() const {
    return least >= most ? fmt::to_string(most) : fmt::format("{} to {}", least, most);
  }
};

struct FoldSizes {
  std::int64_t folds = 0;
  Extent training;
  Extent test;
  std::int64_t set_aside = 0;
};

/// A run's spec, spelled for readers.
class SpecText {
 public:
  SpecText(const Results& results, const Discretion& discretion)
      : discretion_(discretion), spec_(toml::parse(results.attributes.at("spec"))) {}

  auto operator[](std::string_view key) const { return spec_[key]; }

  std::string keys_of(const toml::table* section, const Texts& left_out) const {
    if (section == nullptr) {
      return "";
    }
    Texts pairs;
    for (const auto& [key, node] : *section) {
      const bool is_empty = node.is_array() && node.as_array()->empty();
      if (!is_empty && !std::ranges::contains(left_out, key.str())) {
        // TOML sorts its keys, but these read best at the head.
        const bool leads = key == "model" || key == "name" || key == "min";
        pairs.insert(leads ? pairs.begin() : pairs.end(),
                     fmt::format("{} = {}", key.str(), spelled(node)));
      }
    }
    return fmt::to_string(fmt::join(pairs, ", "));
  }

  std::string section(std::string_view name, const Texts& left_out = {}) const {
    return keys_of(spec_[name].as_table(), left_out);
  }

 private:
  std::string spelled(const toml::node& node) const {
    if (const toml::array* list = node.as_array()) {
      Texts items;
      for (const toml::node& item : *list) {
        items.push_back(spelled(item));
      }
      return "[" + listed(items) + "]";
    }
    if (const toml::table* table = node.as_table()) {
      return "{" + keys_of(table, {}) + "}";
    }
    if (const auto* text = node.as_string()) {
      return discretion_.names_a_file(text->get()) ? "[file]"
                                                   : discretion_.without_ids(text->get());
    }
    if (node.is_boolean()) {
      return fmt::to_string(node.value_or(false));
    }
    return node.is_integer() ? fmt::to_string(node.value_or(std::int64_t{0}))
                             : fmt::to_string(node.value_or(0.0));
  }

  const Discretion& discretion_;
  const toml::table spec_;
};

class Methods {
 public:
  Methods(const Scoreboard& scoreboard, const Discretion& discretion)
      : scoreboard_(scoreboard),
        results_(scoreboard.results()),
        tasks_(results_.at("tasks")),
        spec_(results_, discretion) {}

  Table finish() {
    add_data();
    add_folds();
    add_search();
    add_budget();
    add_statistics();
    add_machines();
    return table_.finish();
  }

 private:
  void add(const std::string& topic, const std::string& statement) {
    if (!statement.empty()) {
      table_.row().set("topic", topic).set("statement", statement);
    }
  }

  std::string attribute(const std::string& name) const {
    return results_.attributes.contains(name) ? results_.attributes.at(name) : "";
  }

  void add_data() {
    add("Study", fmt::format("{}{}, with seed {}.{}", attribute("study"),
                             scoreboard_.is_synthetic() ? " on SYNTHETIC data" : "",
                             spec_["seed"].value_or(std::int64_t{1}),
                             attribute("state") == "finished" ? "" : " The run is unfinished."));
    for (const std::string& note : results_.at("notes").cells<Texts>("note")) {
      add("Data", note);
    }
    // A command line or a pattern may spell out names, or secrets.
    add("Data options",
        spec_.section("data", {"path", "command", "depends", "participant_pattern"}));
  }

  void add_folds() {
    std::map<std::int64_t, FoldSizes> sizes;
    for (const Board& board : scoreboard_.boards()) {
      sizes[scoreboard_.number(board.best.value_or(board.rows.front()))];
    }
    const Integers& trials = tasks_.cells<Integers>("trial");
    for (std::size_t row = 0; row < trials.size(); ++row) {
      const auto found = sizes.find(trials[row]);
      if (found == sizes.end()) {
        continue;
      }
      const auto cell = [&](const char* name) { return tasks_.cells<Integers>(name)[row]; };
      if (cell("fold") == final_fold) {
        found->second.set_aside = cell("test_rows");
      } else {
        ++found->second.folds;
        found->second.training.add(cell("train_rows"));
        found->second.test.add(cell("test_rows"));
      }
    }
    add("Evaluation", spec_.section("evaluation"));
    for (const Board& board : scoreboard_.boards() | std::views::take(most_listed)) {
      const FoldSizes& own = sizes[scoreboard_.number(board.best.value_or(board.rows.front()))];
      add("Rows and split", board_title(scoreboard_, board) + fold_sizes(own) + balancing(board));
    }
  }

  std::string balancing(const Board& board) const {
    const Table* confusion = results_.find("confusion");
    if (!scoreboard_.balances_test_rows() || confusion == nullptr || !board.best) {
      return "";
    }
    std::int64_t scored = 0;
    for (const auto [trial, rows] :
         std::views::zip(confusion->cells<Integers>("trial"), confusion->cells<Integers>("rows"))) {
      scored += trial == scoreboard_.number(*board.best) ? rows : 0;
    }
    return fmt::format(
        " Only the natural_ scores use all test rows; the others use a balanced sample of them, "
        "{} rows over all folds.",
        scored);
  }

  static std::string fold_sizes(const FoldSizes& sizes) {
    // A clustering fits and scores the same rows, which the board's title has counted.
    if (sizes.test.most == 0 || (sizes.folds == 1 && sizes.training.most == sizes.test.most)) {
      return ".";
    }
    return fmt::format(
        "; {}, in which the best trial {}tested {} rows{}.", counted(sizes.folds, "fold"),
        sizes.training.most > 0 ? fmt::format("fitted {} rows and ", sizes.training.text()) : "",
        sizes.test.text(),
        sizes.set_aside > 0 ? fmt::format("; {} rows were set aside", sizes.set_aside) : "");
  }

  void add_search() {
    const std::string sampler = spec_["search"]["sampler"].value_or("");
    const std::string pruner = spec_["search"]["pruner"].value_or("");
    const bool is_steered = pruner != "none" || (sampler != "grid" && sampler != "random");
    add("Search", spec_.section("search", is_steered ? Texts() : Texts{"lag"}));
    if (const toml::array* space = spec_["space"].as_array()) {
      for (const toml::node& block : *space | std::views::take(most_listed)) {
        add("Search space", spec_.keys_of(block.as_table(), {}));
      }
    }
    std::map<std::string, std::size_t> states;
    std::set<std::string> baselines;
    for (std::size_t row = 0; row < scoreboard_.trials().rows(); ++row) {
      if (scoreboard_.is_baseline(row)) {
        baselines.insert(scoreboard_.text("model", row));
      } else {
        ++states[scoreboard_.text("state", row)];
      }
    }
    Texts counts;
    for (const auto& [state, count] : states) {
      counts.push_back(fmt::format("{} {}", count, state));
    }
    add("Trials", listed(counts));
    add("Baselines", listed({baselines.begin(), baselines.end()}));
  }

  void add_budget() {
    const Reals& seconds = tasks_.cells<Reals>("task_seconds");
    const Integers& threads = tasks_.cells<Integers>("threads");
    double spent = 0;
    for (std::size_t row = 0; row < seconds.size(); ++row) {
      spent += seconds[row] * threads[row];
    }
    const std::string limits = spec_.section("budget");
    add("Budget",
        fmt::format("{}. {} used {} of core time.", limits.empty() ? "No limit was set" : limits,
                    counted(seconds.size(), "task"), format_duration(spent)));
  }

  void add_statistics() {
    const Metric& metric = scoreboard_.metric();
    add("Ranking", fmt::format("By {}; {} is better.", metric.name,
                               metric.higher_is_better ? "higher" : "lower"));
    if (results_.at("comparisons").rows() > 0) {
      add("Statistics",
          "Scores are means over folds. Their 95% intervals, and paired two-sided t-tests, use the "
          "variance of Nadeau and Bengio (2003); p-values have Holm's correction within each "
          "target and split.");
    }
    if (const Table& choosing = results_.at("choosing"); choosing.rows() > 0) {
      add("Score of choosing",
          choosing.cells<Texts>("method").front() == "validation"
              ? "For each fold, the test score of the trial that did best on its validation rows."
              : "The winner's score on rows that were set aside before the search.");
    }
  }

  void add_machines() {
    if (tasks_.rows() > 0) {
      // AVX3 is Highway's own name.
      const std::string instructions =
          absl::StrReplaceAll(distinct_values(tasks_.at("instruction_set")), {{"AVX3", "AVX-512"}});
      const Texts& hosts = tasks_.cells<Texts>("host");
      add("Hardware", fmt::format("{}, using {}. Hosts: {}; ranks: {}; cores in all: {}.",
                                  distinct_values(tasks_.at("cpu")), instructions,
                                  std::set(hosts.begin(), hosts.end()).size(), attribute("ranks"),
                                  attribute("cores")));
      add("Timing", fmt::format("Wall time for one fold, without loading. Threads for each task: "
                                "{}; most tasks at once on a rank: {}.",
                                distinct_values(tasks_.at("threads")),
                                1 + std::ranges::max(tasks_.cells<Integers>("beside"))));
    }
    add("Timing", retiming_remark(scoreboard_));
    if (!attribute("job").empty()) {
      add("Slurm job", attribute("job"));
    }
    if (!attribute("restarts").empty() && attribute("restarts") != "0") {
      add("Restarts", attribute("restarts"));
    }
    add("Software", fmt::format("gridwalk {} (commit {}), with {}.", attribute("version"),
                                attribute("commit"), attribute("libraries")));
  }

  const Scoreboard& scoreboard_;
  const Results& results_;
  const Table& tasks_;
  SpecText spec_;
  TableBuilder table_{"methods"};
};

}  // namespace

Table methods_table(const Scoreboard& scoreboard, const Discretion& discretion) {
  return Methods(scoreboard, discretion).finish();
}

std::string evaluation_options(const Results& results, const Discretion& discretion) {
  return SpecText(results, discretion).section("evaluation");
}

std::string distinct_values(const Column& column) {
  std::set<std::string> values;
  for (std::size_t row = 0; row < column.size(); ++row) {
    values.insert(text_at(column, row));
  }
  return listed({values.begin(), values.end()});
}

}  // namespace gridwalk
