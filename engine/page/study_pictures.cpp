/// Turns each row of the table `pictures` into views to choose from, and each view into traces.

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include "engine/page/dendrogram.hpp"
#include "engine/page/fields.hpp"
#include "engine/page/parts.hpp"
#include "engine/report/findings.hpp"

namespace gridwalk::page {
namespace {

constexpr std::size_t most_points_in_trace = 1000;
constexpr std::size_t most_traces_in_view = 100;
constexpr std::size_t most_views = 500;

Texts words_of(const std::string& text) {
  return absl::StrSplit(text, ' ', absl::SkipEmpty());
}

double mean_over(const Field& field, const RowList& rows) {
  double sum = 0;
  for (const std::size_t row : rows) {
    sum += field.values[row];
  }
  return sum / rows.size();
}

/// Rows that agree in some fields.
struct Group {
  std::string name;
  RowList rows;
};

class PictureWriter {
 public:
  PictureWriter(const RunView& run, const TextMap& picture, const Table& table)
      : run_(run),
        picture_(picture),
        kind_(picture.at("kind")),
        source_(run.scoreboard(), table, run.results().find(picture.at("join")),
                words_of(picture.at("on"))),
        x_(source_.field(picture.at("x"))),
        y_(source_.field(picture.at("y"))),
        low_(source_.field(picture.at("y") + "_low")),
        high_(source_.field(picture.at("y") + "_high")),
        value_(source_.field(picture.at("value"))),
        support_(source_.field(picture.at("support"))),
        people_(source_.field("participant")),
        baselines_(source_.field("baseline")) {}

  /// Takes the points that it writes from `points_left`.
  Json write(std::int64_t& points_left) {
    Json part{{"views", Json::array()}};
    const bool needs_value = kind_ == "heatmap" || kind_ == "spans";
    if (!x_ || (!y_ && kind_ != "histogram") || (!value_ && needs_value)) {
      return part;
    }
    const Fields panels = fields_of("panel");
    const Fields series = fields_of("series");
    std::size_t left_out = 0;
    for (const Group& view : group(chosen_rows(), fields_of("choose"), true)) {
      if (points_left <= 0 || part["views"].size() == most_views) {
        ++left_out;
      } else if (Json traces = traces_of(view.rows, panels, series, points_left); !traces.empty()) {
        part["views"].push_back({{"name", view.name}, {"traces", std::move(traces)}});
      }
    }
    part.update({{"x_axis", axis_of(*x_, used_x_)},
                 {"y_axis", y_ ? axis_of(*y_, used_y_) : Json()},
                 {"views_left_out", left_out},
                 {"is_thinned", is_thinned_},
                 {"hides_small_groups", hides_small_groups_}});
    return part;
  }

 private:
  using Fields = std::vector<std::pair<std::string, Field>>;

  Fields fields_of(const std::string& key) const {
    Fields fields;
    for (const std::string& name : words_of(picture_.at(key))) {
      if (std::optional<Field> field = source_.field(name)) {
        fields.emplace_back(name, *std::move(field));
      }
    }
    return fields;
  }

  /// The rows that meet `where` and are of no unfinished trial. The best trials' come first.
  RowList chosen_rows() const {
    RowList rows(source_.rows());
    std::iota(rows.begin(), rows.end(), 0);
    for (const std::string& condition : words_of(picture_.at("where"))) {
      const std::pair<std::string, std::string> sides = absl::StrSplit(condition, '=');
      const bool is_negated = sides.first.ends_with('!');
      const auto field = source_.field(sides.first.substr(0, sides.first.find('!')));
      std::erase_if(rows, [&](std::size_t row) {
        return ((field ? field->label(row) : "") == sides.second) == is_negated;
      });
    }
    if (const std::optional<Field> states = source_.field("state")) {
      std::erase_if(rows, [&](std::size_t row) { return states->label(row) != "complete"; });
    }
    return rows;
  }

  /// By trial: its place among all, by board and then by rank, and its name.
  std::map<double, std::pair<std::size_t, std::string>> ranked_trials() const {
    std::map<double, std::pair<std::size_t, std::string>> trials;
    const Scoreboard& scoreboard = run_.scoreboard();
    for (const Board& board : scoreboard.boards()) {
      const std::string prefix = scoreboard.boards().size() > 1 ? board_name(board) + ": " : "";
      for (const std::size_t row : board.rows) {
        trials.try_emplace(scoreboard.number(row), trials.size(),
                           prefix + trial_name(scoreboard, board, row));
      }
    }
    return trials;
  }

  /// In the order of the fields' values, but trials by rank. A bare number may get its field's
  /// name.
  std::vector<Group> group(const RowList& rows, const Fields& fields, bool names_numbers) const {
    const bool has_trial = std::ranges::contains(fields, "trial", &Fields::value_type::first);
    auto trials = has_trial ? ranked_trials() : decltype(ranked_trials())();
    std::map<Reals, Group> groups;
    for (const std::size_t row : rows) {
      Reals key;
      for (const auto& [name, field] : fields) {
        const double value = std::isnan(field.values[row]) ? HUGE_VAL : field.values[row];
        key.push_back(name == "trial" ? trials[value].first : value);
      }
      groups[key].rows.push_back(row);
    }
    std::vector<Group> ordered;
    for (auto& [key, own] : groups) {
      Texts labels;
      for (const auto& [name, field] : fields) {
        const std::string label = field.label(own.rows.front());
        if (name == "trial") {
          labels.push_back(trials[field.values[own.rows.front()]].second);
        } else if (!label.empty()) {
          labels.push_back(
              names_numbers && field.type == "number" ? fmt::format("{} {}", name, label) : label);
        }
      }
      ordered.push_back({fmt::to_string(fmt::join(labels, ", ")), std::move(own.rows)});
    }
    return ordered;
  }

  Json traces_of(const RowList& rows, const Fields& panels, const Fields& series,
                 std::int64_t& points_left) {
    Json traces = Json::array();
    bool has_line = false;
    for (const Group& panel : group(rows, panels, true)) {
      for (const Group& one : group(panel.rows, series, false)) {
        Json trace = kind_ == "histogram" ? bins_of(one.rows) : trace_of(one.rows);
        if (trace.is_null()) {
          continue;
        }
        if (traces.size() == most_traces_in_view || points_left <= 0) {
          is_thinned_ = true;
          continue;
        }
        const std::size_t points = trace.contains("x") ? trace["x"].size() : 0;
        has_line |= points > 1;
        points_left -= points + 10;  // A trace's names take as much room as ten points.
        trace.update(
            {{"panel", panel.name}, {"series", one.name}, {"is_baseline", is_baseline(one.rows)}});
        traces.push_back(std::move(trace));
      }
    }
    return kind_ == "lines" && !has_line ? Json::array() : traces;
  }

  /// Among lines and points, a baseline is drawn as a guide.
  bool is_baseline(const RowList& rows) const {
    return (kind_ == "lines" || kind_ == "points") && baselines_ &&
           mean_over(*baselines_, rows) == 1;
  }

  /// Whether enough people, or whatever `support` counts, stand behind these rows.
  bool is_aggregate(const RowList& rows) {
    double count = HUGE_VAL;
    if (support_) {
      count = mean_over(*support_, rows) * rows.size();
    } else if (people_) {
      std::set<std::string> people;
      for (const std::size_t row : rows) {
        people.insert(people_->label(row));
      }
      count = people.size();
    }
    hides_small_groups_ |= !run_.may_show(count);
    return run_.may_show(count);
  }

  Json bins_of(RowList rows) {
    std::erase_if(rows, [&](std::size_t row) { return std::isnan(x_->values[row]); });
    if (rows.empty() || !is_aggregate(rows)) {
      return {};
    }
    Reals values;
    std::ranges::transform(rows, std::back_inserter(values),
                           [&](std::size_t row) { return x_->values[row]; });
    return {{"bins", histogram(std::move(values))}};
  }

  /// The rows of each point, in the order of x.
  std::vector<RowList> points_of(const RowList& rows) {
    std::map<std::pair<double, double>, RowList> cells;
    for (const std::size_t row : rows) {
      if (!std::isnan(x_->values[row] + y_->values[row] + (value_ ? value_->values[row] : 0))) {
        const double apart = kind_ == "heatmap" ? y_->values[row] : 0;
        cells[{x_->values[row], kind_ == "points" ? row : apart}].push_back(row);
      }
    }
    std::vector<RowList> points;
    for (auto& [place, own] : cells) {
      if (is_aggregate(own)) {
        points.push_back(std::move(own));
      }
    }
    return points;
  }

  Json trace_of(const RowList& rows) {
    const std::vector<RowList> points = points_of(rows);
    if (points.empty()) {
      // A baseline has no such parameter as x, and is drawn right across.
      const bool is_level = is_baseline(rows) && !std::isnan(y_->values[rows[0]]);
      return is_level ? Json{{"level", rounded(mean_over(*y_, rows))}} : Json();
    }
    is_thinned_ |= points.size() > most_points_in_trace;
    std::map<std::string, Reals> columns;
    for (const std::size_t place : evenly(points.size(), most_points_in_trace)) {
      const RowList& own = points[place];
      used_x_.insert(columns["x"].emplace_back(x_->values[own.front()]));
      used_y_.insert(columns["y"].emplace_back(kind_ == "heatmap" ? y_->values[own.front()]
                                                                  : mean_over(*y_, own)));
      if (value_) {
        columns["value"].push_back(mean_over(*value_, own));
      }
      if (low_ && high_) {
        // A mean of several rows has not their interval.
        columns["low"].push_back(own.size() == 1 ? low_->values[own.front()] : NAN);
        columns["high"].push_back(own.size() == 1 ? high_->values[own.front()] : NAN);
      }
    }
    Json trace;
    for (const auto& [name, values] : columns) {
      trace[name] = rounded(values);
    }
    return trace;
  }

  /// Only the categories that are drawn are named.
  static Json axis_of(const Field& field, const std::set<double>& used) {
    Json levels = Json::object();
    for (const double code : used) {
      if (field.type == "category" && code == std::floor(code)) {
        levels[fmt::format("{:.0f}", code)] = field.levels[static_cast<std::size_t>(code)];
      }
    }
    return {{"type", field.type}, {"levels", std::move(levels)}};
  }

  const RunView& run_;
  const TextMap& picture_;
  const std::string& kind_;
  FieldSource source_;
  std::optional<Field> x_;
  std::optional<Field> y_;
  std::optional<Field> low_;
  std::optional<Field> high_;
  std::optional<Field> value_;
  std::optional<Field> support_;
  std::optional<Field> people_;
  std::optional<Field> baselines_;
  std::set<double> used_x_;
  std::set<double> used_y_;
  bool is_thinned_ = false;
  bool hides_small_groups_ = false;
};

bool shows_single_people(const TextMap& picture) {
  return std::ranges::any_of(
      Texts{"x", "y", "value", "series", "panel", "choose", "where"},
      [&](const std::string& key) { return picture.at(key).contains("participant"); });
}

}  // namespace

Json pictures_part(const RunView& run, std::size_t most_points) {
  Json part = Json::array();
  const Table* pictures = run.results().find("pictures");
  auto points_left = static_cast<std::int64_t>(most_points);
  for (std::size_t row = 0; pictures != nullptr && row < pictures->rows(); ++row) {
    TextMap picture;
    for (const Column& column : pictures->columns) {
      picture[column.name] = text_at(column, row);
    }
    const Table* table = run.results().find(picture.at("table"));
    if (table == nullptr || table->rows() == 0) {
      continue;
    }
    Json drawn{{"description", picture}};
    if (shows_single_people(picture) && !run.shows_people()) {
      drawn["is_withheld"] = true;
    } else if (picture.at("kind") == "dendrogram") {
      drawn["tree"] = dendrogram(*table);
    } else {
      // No picture may take all the room from those that follow it.
      const std::int64_t allowed = points_left * 3 / 4;
      std::int64_t unused = allowed;
      drawn.update(PictureWriter(run, picture, *table).write(unused));
      points_left -= allowed - unused;
    }
    part.push_back(std::move(drawn));
  }
  return part;
}

}  // namespace gridwalk::page
