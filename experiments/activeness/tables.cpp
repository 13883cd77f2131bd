#include "experiments/activeness/tables.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "experiments/activeness/scores.hpp"
#include "experiments/toolkit/input/dictionary.hpp"
#include "experiments/toolkit/input/times.hpp"

namespace gridwalk::activeness {
namespace {

Tally tally_of(const Outcome& outcome) {
  return from_bytes<Tally>(outcome.details).at(0);
}

Tally pooled_tally(const CompleteTrial& trial) {
  Tally sum;
  for (const Outcome* fold : trial.folds) {
    const Tally own = tally_of(*fold);
    sum.low += own.low;
    for (const Signal signal : all_signals) {
      sum.errors[signal] += own.errors[signal];
    }
  }
  return sum;
}

/// A row for each signal and one for all combined, each begun by `start_row`.
void add_scores(TableBuilder& table, const PerSignal<Errors>& errors, const auto& start_row) {
  const auto add = [&](std::string_view signal, double values, const Scores& scores) {
    start_row();
    table.set("signal", std::string(signal)).set("values", static_cast<std::int64_t>(values));
    for (const std::string_view metric : metric_names) {
      table.set(metric, scores.find(metric)->second);
    }
  };
  double values = 0;
  for (const Signal signal : all_signals) {
    values += errors[signal].count;
    if (errors[signal].count > 0) {
      add(signal_names[signal], errors[signal].count, scores_of(errors[signal]));
    }
  }
  add("combined", values, combined_scores(errors));
}

void add_finder(TableBuilder& table, const Trial& trial, const LowActiveness& low,
                std::size_t truth, std::size_t finder) {
  const Confusion& counts = low.counts[truth][finder];
  const double lows = counts[1][0] + counts[1][1];
  const double windows = lows + counts[0][0] + counts[0][1];
  if (windows == 0) {
    return;
  }
  const std::size_t signal = std::min(truth, finder);
  const char* approach = finder == LowActiveness::vote ? "vote" : "always_low";
  table.row().set("trial", trial.number).set("model", trial.model());
  table.set("definition", truth == LowActiveness::all_low ? 2L : 1L);
  table.set("approach", std::string(finder < LowActiveness::vote ? "signal" : approach));
  table.set("signal", std::string(signal < signal_names.size() ? signal_names[signal] : ""));
  table.set("windows", static_cast<std::int64_t>(windows));
  table.set("low_windows", static_cast<std::int64_t>(lows));
  for (const auto& [name, score] : scores_of(counts)) {
    table.set(name, score);
  }
}

/// The columns that say whose value a row holds, when, and of what. Each text is kept once.
class Places {
 public:
  void add(const Person& person, std::size_t slot, std::size_t column) {
    participants_.push_back(names_.code(person.name));
    const std::int64_t time = person.local_time(slot);
    const auto [known, is_new] = code_of_time_.try_emplace(time, times_.levels.size());
    if (is_new) {
      times_.levels.push_back(format_time(time));
    }
    times_.codes.push_back(known->second);
    signals_.codes.push_back(person.signals[column]);
  }

  void move_to(Table& table) {
    table.columns.push_back({"participant", CodedTexts{names_.names(), std::move(participants_)}});
    table.columns.push_back({"time", std::move(times_)});
    table.columns.push_back({"signal", std::move(signals_)});
  }

 private:
  Dictionary names_;
  SmallIntegers participants_;
  std::unordered_map<std::int64_t, std::int32_t> code_of_time_;
  CodedTexts times_;
  CodedTexts signals_{.levels = {signal_names.begin(), signal_names.end()}};
};

struct Predictions {
  SmallIntegers trials;
  SmallIntegers folds;
  SmallIntegers windows;
  Places places;
  Reals truths;
  Reals guesses;

  void add(const Trial& trial, int fold, const Case& one, std::span<const float> values) {
    const Person& person = one.person;
    const std::size_t signals = person.signals.size();
    const std::size_t length = one.lengths.output_minutes / person.step_minutes;
    for (std::size_t column = 0; column < signals; ++column) {
      const Scale scale(person.signals[column], person.step_minutes);
      for (std::size_t at = 0; at < one.parts.test.size() * length; ++at) {
        const std::size_t slot = one.parts.test[at / length] + at % length;
        trials.push_back(trial.number);
        folds.push_back(fold);
        windows.push_back(at / length);
        places.add(person, slot, column);
        truths.push_back(person.units(slot, column));
        guesses.push_back(scale.to_units(values[at * signals + column]));
      }
    }
  }
};

}  // namespace

Table sweeps_table(std::span<const CompleteTrial> trials, std::span<const Sweep> sweeps) {
  TableBuilder table("sweeps");
  table.declare("sweep", std::string()).declare("trial", 0L);
  table.declare("model", std::string()).declare("layout", std::string());
  constexpr std::array shown{"model",          "layout",     "hidden",      "input_minutes",
                             "output_minutes", "train_days", "predict_days"};
  std::ranges::for_each(shown, [&](const char* name) { table.declare(name, 0L); });
  const auto add = [&](const std::string& sweep, const CompleteTrial& complete) {
    const Trial& trial = *complete.trial;
    add_scores(table, pooled_tally(complete).errors, [&] {
      table.row().set("sweep", sweep).set("trial", trial.number);
      for (const char* name : shown) {
        if (trial.setting.has(name)) {
          table.set(name, trial.setting.at(name));
        }
      }
      table.set("split", trial.shape.split);
    });
  };
  for (const Sweep& sweep : sweeps) {
    for (const CompleteTrial& complete : trials) {
      if (sweep.holds(*complete.trial)) {
        add(sweep.name, complete);
      }
    }
  }
  // What an earlier spec ran into the same file stays, under its block's name.
  for (const CompleteTrial& complete : trials) {
    const Trial& trial = *complete.trial;
    const auto has_listed = [&](const Sweep& sweep) {
      return (trial.is_baseline || sweep.name == trial.block) && sweep.holds(trial);
    };
    if (std::ranges::none_of(sweeps, has_listed)) {
      add(trial.block, complete);
    }
  }
  return table.finish();
}

Table people_table(std::span<const CompleteTrial> trials, const Cohort& cohort) {
  TableBuilder table("people");
  for (const CompleteTrial& complete : trials) {
    const Trial& trial = *complete.trial;
    const Panel panel = panel_named(trial.shape.split);
    for (std::int64_t fold = 0; fold < std::ssize(complete.folds); ++fold) {
      add_scores(table, tally_of(*complete.folds[fold]).errors, [&] {
        table.row().set("trial", trial.number).set("model", trial.model()).set("fold", fold);
        table.set("participant", cohort.people[panel.people[fold]].name);
      });
    }
  }
  return table.finish();
}

Table low_activeness_table(std::span<const CompleteTrial> trials) {
  TableBuilder table("low_activeness");
  for (const CompleteTrial& complete : trials) {
    const LowActiveness low = pooled_tally(complete).low;
    for (std::size_t truth = 0; truth <= LowActiveness::all_low; ++truth) {
      for (std::size_t finder = 0; finder <= LowActiveness::always_low; ++finder) {
        // One signal's forecast is not held against another's truth.
        if (truth == finder || std::max(truth, finder) >= all_signals.size()) {
          add_finder(table, *complete.trial, low, truth, finder);
        }
      }
    }
  }
  return table.finish();
}

Table predictions_table(std::span<const CompleteTrial> trials,
                        const std::function<Case(const Trial&, int)>& case_of) {
  Predictions all;
  for (const auto& [trial, folds, has_predictions] : trials) {
    for (int fold = 0; has_predictions && fold < std::ssize(folds); ++fold) {
      all.add(*trial, fold, case_of(*trial, fold), from_bytes<float>(folds[fold]->held_out));
    }
  }
  Table table{"predictions"};
  table.columns.push_back({"trial", std::move(all.trials)});
  table.columns.push_back({"fold", std::move(all.folds)});
  table.columns.push_back({"row", std::move(all.windows)});
  all.places.move_to(table);
  table.columns.push_back({"truth", std::move(all.truths)});
  table.columns.push_back({"prediction", std::move(all.guesses)});
  return table;
}

Table windows_table(std::span<const Case> cases) {
  const std::int64_t step = cases.front().person.step_minutes;
  const std::size_t inputs = cases.front().lengths.input_minutes / step;
  std::vector<Reals> values(inputs + cases.front().lengths.output_minutes / step);
  Places places;
  CodedTexts parts{.levels = {"training", "between", "validation", "test"}};
  SmallIntegers folds;
  const auto add = [&](const Person& person, const Origins& origins, int part, int fold) {
    for (std::size_t column = 0; column < person.signals.size(); ++column) {
      for (const std::size_t origin : origins) {
        places.add(person, origin, column);
        for (std::size_t at = 0; at < values.size(); ++at) {
          values[at].push_back(person.units(origin - inputs + at, column));
        }
        parts.codes.push_back(part);
        folds.push_back(fold);
      }
    }
  };
  for (int fold = 0; const Case& one : cases) {
    add(one.person, one.parts.training, 0, -1);
    add(one.person, one.parts.between, 1, -1);
    add(one.person, one.parts.validation, 2, -1);
    add(one.person, one.parts.test, 3, fold++);
  }
  Table table{"rows"};
  places.move_to(table);
  for (std::size_t at = 0; at < values.size(); ++at) {
    const std::string target = at == inputs ? "target" : fmt::format("target_{}", at - inputs + 1);
    table.columns.push_back(
        {at < inputs ? fmt::format("lag{}", inputs - at) : target, std::move(values[at])});
  }
  table.columns.push_back({"part", std::move(parts)});
  table.columns.push_back({"fold", std::move(folds)});
  return table;
}

}  // namespace gridwalk::activeness
