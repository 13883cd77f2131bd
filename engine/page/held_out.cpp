#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "engine/page/parts.hpp"

namespace gridwalk::page {
namespace {

constexpr std::size_t most_curves = 8;
constexpr std::size_t calibration_bins = 10;
/// A ROC curve keeps a point each time that its two rates have together grown by this much.
constexpr double roc_step = 0.02;

/// What was predicted for a row, and what came: a probability and 0 or 1, or two values.
using Guess = std::pair<double, double>;

struct Roc {
  Reals false_rates{0};
  Reals true_rates{0};
  double area = NAN;
};

/// The guesses are in order.
Roc roc_of(const std::vector<Guess>& guesses) {
  const double positives = std::ranges::count(guesses, 1.0, &Guess::second);
  const double negatives = guesses.size() - positives;
  if (positives == 0 || negatives == 0) {
    return {};
  }
  Roc roc{.area = 0};
  double hits = 0;
  double alarms = 0;
  for (auto guess = guesses.rbegin(); guess != guesses.rend();) {
    const double hits_before = hits;
    const double alarms_before = alarms;
    const double threshold = guess->first;
    for (; guess != guesses.rend() && guess->first == threshold; ++guess) {
      ++(guess->second == 1 ? hits : alarms);
    }
    roc.area += (alarms - alarms_before) * (hits + hits_before) / (2 * positives * negatives);
    const double moved =
        alarms / negatives + hits / positives - roc.false_rates.back() - roc.true_rates.back();
    if (moved >= roc_step || guess == guesses.rend()) {
      roc.false_rates.push_back(alarms / negatives);
      roc.true_rates.push_back(hits / positives);
    }
  }
  return roc;
}

/// Means in equally filled bins of the ordered guesses. Equal predictions share a bin.
Json calibration_of(const std::vector<Guess>& guesses) {
  const std::size_t least = std::max(guesses.size() / calibration_bins, fewest_in_aggregate);
  Reals predicted;
  Reals observed;
  Integers counts;
  for (std::size_t begin = 0, end = 0; begin + least <= guesses.size(); begin = end) {
    end = begin + least;
    while (end < guesses.size() &&
           (guesses[end].first == guesses[end - 1].first || end + least > guesses.size())) {
      ++end;
    }
    Guess sum;
    for (const Guess& guess : std::span(guesses).subspan(begin, end - begin)) {
      sum = {sum.first + guess.first, sum.second + guess.second};
    }
    predicted.push_back(sum.first / (end - begin));
    observed.push_back(sum.second / (end - begin));
    counts.push_back(end - begin);
  }
  return {{"predicted", rounded(predicted)}, {"observed", rounded(observed)}, {"rows", counts}};
}

class HeldOut {
 public:
  HeldOut(const RunView& run, const Table& table)
      : run_(run), table_(table), truth_(table.at("truth")), prediction_(table.at("prediction")) {
    for (const Column& column : table.columns) {
      if (truth_.is_text() && column.name.starts_with("p_")) {
        chances_.push_back(&column);
      }
    }
    // The first of two classes mirrors the second.
    if (chances_.size() == 2) {
      chances_.erase(chances_.begin());
    }
  }

  Json write(const RowList& rows) const {
    Json curves = Json::array();
    for (const Column* chance : std::span(chances_).first(std::min(chances_.size(), most_curves))) {
      const std::vector<Guess> guesses = guesses_of(rows, chance);
      const Roc roc = roc_of(guesses);
      curves.push_back({{"name", chance->name.substr(2)},
                        {"auc", roc.area},
                        {"false_rates", rounded(roc.false_rates, 3)},
                        {"true_rates", rounded(roc.true_rates, 3)},
                        {"calibration", calibration_of(guesses)}});
    }
    if (!truth_.is_text()) {
      curves.push_back({{"calibration", calibration_of(guesses_of(rows, nullptr))}});
    }
    return {{"rows", rows.size()},
            {"is_regression", !truth_.is_text()},
            {"curves", std::move(curves)},
            {"people", over_people(rows)}};
  }

 private:
  /// In order. They are of one class or, with none, of the value.
  std::vector<Guess> guesses_of(const RowList& rows, const Column* chance) const {
    std::vector<Guess> guesses;
    guesses.reserve(rows.size());
    const std::string name = chance != nullptr ? chance->name.substr(2) : "";
    for (const std::size_t row : rows) {
      const Guess guess = chance != nullptr
                              ? Guess(number_at(*chance, row), label(truth_, row) == name ? 1 : 0)
                              : Guess(number_at(prediction_, row), number_at(truth_, row));
      if (std::isfinite(guess.first + guess.second)) {
        guesses.push_back(guess);
      }
    }
    std::ranges::sort(guesses);
    return guesses;
  }

  static const std::string& label(const Column& column, std::size_t row) {
    return std::get<Texts>(column.cells)[row];
  }

  std::map<std::string, double> scores_of(const RowList& rows) const {
    if (!truth_.is_text()) {
      const std::vector<Guess> guesses = guesses_of(rows, nullptr);
      double absolute = 0;
      double squared = 0;
      for (const auto& [predicted, observed] : guesses) {
        absolute += std::abs(predicted - observed) / guesses.size();
        squared += std::pow(predicted - observed, 2) / guesses.size();
      }
      return {{"mae", guesses.empty() ? NAN : absolute},
              {"rmse", guesses.empty() ? NAN : std::sqrt(squared)}};
    }
    const double hits = std::ranges::count_if(
        rows, [&](std::size_t row) { return label(truth_, row) == label(prediction_, row); });
    double areas = 0;
    double classes = 0;
    for (const Column* chance : chances_) {
      if (const double area = roc_of(guesses_of(rows, chance)).area; !std::isnan(area)) {
        areas += area;
        ++classes;
      }
    }
    return {{"accuracy", hits / rows.size()}, {"auc", areas / classes}};
  }

  Json over_people(const RowList& rows) const {
    const Texts& participants = table_.cells<Texts>("participant");
    const Column* is_scored = table_.find("balanced");
    std::map<std::string_view, RowList> rows_of;
    for (const std::size_t row : rows) {
      if (!participants[row].empty() && (is_scored == nullptr || number_at(*is_scored, row) != 0)) {
        rows_of[participants[row]].push_back(row);
      }
    }
    std::map<std::string, Reals> scores;
    Texts names;
    for (const auto& [name, own] : rows_of) {
      names.emplace_back(name);
      for (const auto& [metric, score] : scores_of(own)) {
        scores[metric].push_back(score);
      }
    }
    Json spreads = Json::array();
    for (const auto& [metric, values] : scores) {
      const auto people =
          std::ranges::count_if(values, [](double one) { return !std::isnan(one); });
      if (people == 0 || !run_.may_show(people)) {
        continue;
      }
      spreads.push_back({{"metric", metric}, {"people", people}, {"bins", histogram(values)}});
      if (run_.shows_people()) {
        spreads.back().update({{"names", names}, {"scores", values}});
      }
    }
    return spreads;
  }

  const RunView& run_;
  const Table& table_;
  const Column& truth_;
  const Column& prediction_;
  std::vector<const Column*> chances_;
};

/// A further column of text, such as a signal's name, parts rows that cannot be pooled.
const Texts* kinds_of_row(const Table& predictions) {
  const Texts usual{"participant", "time", "truth", "prediction"};
  const auto found = std::ranges::find_if(predictions.columns, [&](const Column& column) {
    return column.is_text() && !std::ranges::contains(usual, column.name);
  });
  return found == predictions.columns.end() ? nullptr : &std::get<Texts>(found->cells);
}

}  // namespace

Json held_out_part(const RunView& run, std::size_t most_trials) {
  Json part = Json::object();
  const Table* predictions = run.results().find("predictions");
  if (predictions == nullptr || predictions->rows() == 0) {
    return part;
  }
  const std::set<std::int64_t> featured = featured_trials(run, *predictions, most_trials);
  const Integers& trials = predictions->cells<Integers>("trial");
  const Texts* kinds = kinds_of_row(*predictions);
  std::map<std::pair<std::int64_t, std::string_view>, RowList> groups;
  for (std::size_t row = 0; row < trials.size(); ++row) {
    if (featured.contains(trials[row])) {
      groups[{trials[row], kinds != nullptr ? (*kinds)[row] : std::string_view()}].push_back(row);
    }
  }
  const HeldOut held_out(run, *predictions);
  for (const auto& [key, rows] : groups) {
    Json group = held_out.write(rows);
    group["kind"] = key.second;
    part[std::to_string(key.first)].push_back(std::move(group));
  }
  return part;
}

Json confusion_part(const RunView& run, std::size_t most_trials) {
  constexpr std::size_t most_classes = 20;
  Json part = Json::object();
  const Table* confusion = run.results().find("confusion");
  if (confusion == nullptr || confusion->rows() == 0) {
    return part;
  }
  const Texts& truths = confusion->cells<Texts>("truth");
  const Texts& predictions = confusion->cells<Texts>("prediction");
  Texts classes;
  const auto place_of = [&](const std::string& name) {
    return static_cast<std::size_t>(std::ranges::find(classes, name) - classes.begin());
  };
  for (const Texts* names : {&truths, &predictions}) {
    for (const std::string& name : *names) {
      if (place_of(name) == classes.size()) {
        classes.push_back(name);
      }
      if (classes.size() > most_classes) {
        return part;
      }
    }
  }
  for (const std::int64_t trial : featured_trials(run, *confusion, most_trials)) {
    part[std::to_string(trial)] = {
        {"classes", classes}, {"counts", std::vector(classes.size(), Integers(classes.size()))}};
  }
  const Integers& trials = confusion->cells<Integers>("trial");
  for (std::size_t row = 0; row < trials.size(); ++row) {
    if (const auto matrix = part.find(std::to_string(trials[row])); matrix != part.end()) {
      (*matrix)["counts"][place_of(truths[row])][place_of(predictions[row])] =
          confusion->cells<Integers>("rows")[row];
    }
  }
  return part;
}

}  // namespace gridwalk::page
