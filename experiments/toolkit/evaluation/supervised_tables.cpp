#include "experiments/toolkit/evaluation/supervised_tables.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <absl/container/flat_hash_map.h>

#include "experiments/toolkit/evaluation/fold_evaluation.hpp"
#include "experiments/toolkit/evaluation/metrics.hpp"

namespace gridwalk {
namespace {

/// Collects who and when, and the truth, for rows of one or more problems.
class RowColumns {
 public:
  explicit RowColumns(const Texts& classes) : labels_{.levels = classes} {}

  void add(const Observations& observations, const Rows& rows) {
    if (&observations != last_) {
      last_ = &observations;
      first_person_ = static_cast<std::int32_t>(people_.levels.size());
      const Texts& names = observations.participants;
      people_.levels.insert(people_.levels.end(), names.begin(), names.end());
    }
    for (const std::uint32_t row : rows) {
      const bool has_person = !observations.participant.empty();
      people_.codes.push_back(has_person ? first_person_ + observations.participant[row] : 0);
      times_.codes.push_back(observations.time.empty() ? 0 : time_code(observations, row));
      if (observations.labels.empty()) {
        values_.push_back(observations.values[row]);
      } else {
        labels_.codes.push_back(observations.labels[row]);
      }
    }
  }

  Column participant() { return {"participant", std::move(people_)}; }
  Column time() { return {"time", std::move(times_)}; }
  Column truth(const std::string& name) {
    return labels_.levels.empty() ? Column{name, std::move(values_)}
                                  : Column{name, std::move(labels_)};
  }

 private:
  /// People share their times, and spelling one is slow, so each is spelled once.
  std::int32_t time_code(const Observations& observations, std::uint32_t row) {
    const std::int64_t time = observations.time[row];
    const auto [known, is_new] = time_codes_.try_emplace(time, times_.levels.size());
    if (is_new) {
      times_.levels.push_back(observations.format_time ? observations.format_time(time)
                                                       : std::to_string(time));
    }
    return known->second;
  }

  const Observations* last_ = nullptr;
  std::int32_t first_person_ = 0;
  CodedTexts people_{.levels = {""}};
  CodedTexts times_{.levels = {""}};
  absl::flat_hash_map<std::int64_t, std::int32_t> time_codes_;
  CodedTexts labels_;
  Reals values_;
};

Column input_column(const InputBlock& block, const Variable& variable, const Rows& rows) {
  std::string name = variable.name + block.suffix;
  if (name == "participant" || name == "time" || name == "target" || name == "fold") {
    name = "input_" + name;
  }
  const auto gather = [&](const auto& values) {
    std::remove_cvref_t<decltype(values)> cells;
    cells.reserve(rows.size());
    for (const std::uint32_t row : rows) {
      cells.push_back(values[block.entry(row)]);
    }
    return cells;
  };
  return variable.is_categorical()
             ? Column{name, CodedTexts{variable.levels, gather(variable.codes)}}
             : Column{name, gather(variable.numbers)};
}

class PredictionColumns {
 public:
  PredictionColumns(const Texts& classes, bool marks_balanced)
      : classes_(classes),
        marks_balanced_(marks_balanced),
        who_and_when_(classes),
        held_out_(classes.size() + 1) {}

  void add(const Trial& trial, const Folds& folds, int fold, const Outcome& outcome) {
    const Rows test = folds.fold(fold).test;
    const auto packed = from_bytes<double>(outcome.held_out);
    if (packed.size() != test.size() * held_out_.size()) {
      throw std::runtime_error("stored predictions do not fit the rows that were read");
    }
    who_and_when_.add(folds.observations(), test);
    trials_.insert(trials_.end(), test.size(), static_cast<std::int32_t>(trial.number));
    folds_.insert(folds_.end(), test.size(), fold);
    rows_.insert(rows_.end(), test.begin(), test.end());
    for (auto cell = packed.begin(); cell != packed.end();) {
      for (Reals& column : held_out_) {
        column.push_back(*cell++);
      }
    }
    if (marks_balanced_) {
      const Rows counted =
          balanced_test_rows(folds.observations(), test, classes_.size(), folds.random(fold));
      for (const std::uint32_t row : test) {
        balanced_.push_back(std::ranges::binary_search(counted, row) ? 1 : 0);
      }
    }
  }

  Table finish() {
    Table table{"predictions"};
    std::vector<Column>& columns = table.columns;
    columns.push_back({"trial", std::move(trials_)});
    columns.push_back({"fold", std::move(folds_)});
    columns.push_back({"row", std::move(rows_)});
    columns.push_back(who_and_when_.participant());
    columns.push_back(who_and_when_.time());
    columns.push_back(who_and_when_.truth("truth"));
    Reals& predicted = held_out_.back();
    columns.push_back(
        classes_.empty()
            ? Column{"prediction", std::move(predicted)}
            : Column{"prediction", CodedTexts{classes_, {predicted.begin(), predicted.end()}}});
    for (std::size_t label = 0; label < classes_.size(); ++label) {
      columns.push_back({"p_" + classes_[label], std::move(held_out_[label])});
    }
    if (marks_balanced_) {
      columns.push_back({"balanced", std::move(balanced_)});
    }
    return table;
  }

 private:
  const Texts& classes_;
  bool marks_balanced_;
  RowColumns who_and_when_;
  SmallIntegers trials_;
  SmallIntegers folds_;
  SmallIntegers rows_;
  SmallIntegers balanced_;
  /// The probability of each class, and last the prediction.
  std::vector<Reals> held_out_;
};

}  // namespace

Table inputs_table(const Inputs& inputs, const Rows& rows) {
  Table table{"inputs"};
  for (const InputBlock& block : inputs) {
    for (const Variable* variable : block.variables) {
      table.columns.push_back(input_column(block, *variable, rows));
    }
  }
  return table;
}

Column target_column(const Observations& observations, const Texts& classes, const Rows& rows) {
  RowColumns columns(classes);
  columns.add(observations, rows);
  return columns.truth("target");
}

Table who_and_when_table(const Observations& observations) {
  RowColumns columns({});
  columns.add(observations, all_rows(observations));
  return {"rows", {columns.participant(), columns.time()}};
}

Table rows_table(const Inputs& inputs, const Texts& classes, const Folds& folds) {
  const Observations& observations = folds.observations();
  const Rows rows = all_rows(observations);
  Table table = who_and_when_table(observations);
  std::ranges::move(inputs_table(inputs, rows).columns, std::back_inserter(table.columns));
  table.columns.push_back(target_column(observations, classes, rows));
  Reals tested_in(folds.fold_of_row().begin(), folds.fold_of_row().end());
  std::ranges::replace_if(tested_in, [](double fold) { return fold < 0; }, double{NAN});
  table.columns.push_back({"fold", std::move(tested_in)});
  return table;
}

Table confusion_table(std::span<const CompleteTrial> trials, const Texts& classes) {
  Integers numbers;
  CodedTexts truths{.levels = classes};
  CodedTexts predictions{.levels = classes};
  Integers counts;
  for (const CompleteTrial& complete : trials) {
    std::map<std::pair<std::int32_t, std::int32_t>, std::int64_t> sums;
    for (const Outcome* outcome : complete.folds) {
      for (const ConfusionCell& cell : from_bytes<ConfusionCell>(outcome->details)) {
        sums[{cell.truth, cell.prediction}] += cell.rows;
      }
    }
    for (const auto& [cell, rows] : sums) {
      numbers.push_back(complete.trial->number);
      truths.codes.push_back(cell.first);
      predictions.codes.push_back(cell.second);
      counts.push_back(rows);
    }
  }
  return {"confusion",
          {{"trial", numbers}, {"truth", truths}, {"prediction", predictions}, {"rows", counts}}};
}

Table predictions_table(std::span<const CompleteTrial> trials, const Texts& classes,
                        const std::function<const Folds&(const Trial&)>& folds_of,
                        bool marks_balanced) {
  PredictionColumns columns(classes, marks_balanced);
  for (const CompleteTrial& complete : trials) {
    for (int fold = 0; complete.has_predictions && fold < std::ssize(complete.folds); ++fold) {
      columns.add(*complete.trial, folds_of(*complete.trial), fold, *complete.folds[fold]);
    }
  }
  return columns.finish();
}

}  // namespace gridwalk
