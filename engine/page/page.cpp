#include "engine/page/page.hpp"

#include <algorithm>
#include <deque>

#include <absl/strings/str_replace.h>

#include "engine/page/assets/assets.hpp"
#include "engine/page/parts.hpp"
#include "engine/report/findings.hpp"
#include "engine/report/methods.hpp"

namespace gridwalk {
namespace page {
namespace {

// The runs of a page share these. With Debian's plotly.js, of 8.7 MB, it stays under 15 MB.
constexpr std::size_t bytes_of_trials = 3'200'000;
constexpr std::size_t points_of_pictures = 90'000;
constexpr std::size_t trials_in_detail = 200;
constexpr std::size_t trials_with_epochs = 50;

Json run_part(const RunView& run, std::size_t runs) {
  const Scoreboard& scoreboard = run.scoreboard();
  const TextMap& attributes = run.results().attributes;
  const auto share_of = [&](std::size_t amount) { return std::max<std::size_t>(amount / runs, 1); };
  Json metrics = Json::array();
  for (const Metric& metric : scoreboard.metrics()) {
    metrics.push_back({{"name", metric.name}, {"higher_is_better", metric.higher_is_better}});
  }
  const Table methods = methods_table(scoreboard, run.discretion());
  return {{"name", run.name()},
          {"study", attributes.at("study")},
          {"is_finished", attributes.at("state") == "finished"},
          {"is_synthetic", scoreboard.is_synthetic()},
          {"busy", attributes.contains("busy") ? attributes.at("busy") : ""},
          {"retiming", retiming_remark(scoreboard)},
          {"metrics", std::move(metrics)},
          {"all_boards", scoreboard.boards().size()},
          {"boards", boards_part(run, share_of(bytes_of_trials))},
          {"held_out", held_out_part(run, share_of(trials_in_detail))},
          {"confusion", confusion_part(run, share_of(trials_in_detail))},
          {"learning", learning_part(run, share_of(trials_with_epochs))},
          {"pictures", pictures_part(run, share_of(points_of_pictures))},
          {"failures", failures_part(run)},
          {"timeline", timeline_part(run)},
          {"methods",
           {{"topics", methods.cells<Texts>("topic")},
            {"statements", methods.cells<Texts>("statement")}}}};
}

/// With no "<" in it, no text can end the script element that holds it.
std::string as_script_text(const Json& data) {
  return absl::StrReplaceAll(data.dump(-1, ' ', false, Json::error_handler_t::replace),
                             {{"<", "\\u003c"}});
}

}  // namespace
}  // namespace page

std::string make_page(const std::vector<PageSource>& sources, Audience audience) {
  page::Json data{{"shows_people", audience == Audience::study_team},
                  {"fewest_in_aggregate", page::fewest_in_aggregate}};
  // Only the first run and the latest are in memory.
  std::deque<page::RunView> runs;
  for (const PageSource& source : sources) {
    const page::RunView& run = runs.emplace_back(source, audience);
    data["runs"].push_back(page::run_part(run, sources.size()));
    if (runs.size() > 1) {
      data["runs"].back()["comparison"] = page::comparison_part(runs.front(), run);
      runs.pop_back();
    }
  }
  return page::fill_template(page::as_script_text(data));
}

}  // namespace gridwalk
