#include "experiments/bedtime/tables.hpp"

#include <cmath>
#include <unordered_map>

#include <fmt/format.h>

#include "kernels/core/parallel.hpp"

namespace gridwalk::bedtime {
namespace {

/// People share their dates, and many of their times, so each is spelled once.
class SpelledOnce {
 public:
  void add(std::int64_t key, const auto& spell) {
    const auto [known, is_new] = codes_.try_emplace(key, texts_.levels.size());
    if (is_new) {
      texts_.levels.push_back(spell());
    }
    texts_.codes.push_back(known->second);
  }

  CodedTexts finish() { return std::move(texts_); }

 private:
  std::unordered_map<std::int64_t, std::int32_t> codes_;
  CodedTexts texts_;
};

/// The `participant` and date columns of a table of nights.
class NightLabels {
 public:
  void add(const Person& person, const Day& day) {
    if (&person != last_) {
      last_ = &person;
      participants_.levels.push_back(person.name);
    }
    participants_.codes.push_back(std::ssize(participants_.levels) - 1);
    dates_.add(day.date, [&] { return format_time(day.date * seconds_per_day).substr(0, 10); });
  }

  Column participants() { return {"participant", std::move(participants_)}; }
  Column dates(std::string name) { return {std::move(name), dates_.finish()}; }

 private:
  const Person* last_ = nullptr;
  CodedTexts participants_;
  SpelledOnce dates_;
};

/// Writes a person's times, as 2018-09-01T22:39:00+08:00.
class TimeWriter {
 public:
  explicit TimeWriter(const Clock& clock) : clock_(clock) {}

  std::string detected(Minute time) {
    return spell(clock_.local(time) * seconds_per_minute, clock_.offset_at(time));
  }

  std::string predicted(Minute border, double minutes) {
    return spell(border * seconds_per_minute + std::llround(minutes * seconds_per_minute),
                 clock_.offset_at(clock_.utc(border + static_cast<Minute>(minutes))));
  }

 private:
  std::string spell(std::int64_t local_seconds, Minute offset) {
    if (offset != offset_) {
      offset_ = offset;
      suffix_ =
          fmt::format("{}{:02}:{:02}", offset < 0 ? '-' : '+', std::abs(offset) / minutes_per_hour,
                      std::abs(offset) % minutes_per_hour);
    }
    return format_time(local_seconds) + suffix_;
  }

  const Clock& clock_;
  Minute offset_ = never;
  std::string suffix_;
};

}  // namespace

Table nights_table(const Cohort& cohort, const PredictorSetting& predictor, int threads) {
  NightLabels labels;
  SpelledOnce reasons;
  Reals durations;
  std::vector<std::size_t> first_rows;
  for (const Person& person : cohort.people) {
    first_rows.push_back(durations.size());
    for (const Day& day : person.days) {
      labels.add(person, day);
      const Dropped dropped = day.night.dropped;
      reasons.add(static_cast<int>(dropped), [&] { return std::string(reason_for(dropped)); });
      durations.push_back(person.detected(day).duration);
    }
  }
  Texts bedtimes(durations.size());
  Texts wakes(durations.size());
  Texts predicted_bedtimes(durations.size());
  Texts predicted_wakes(durations.size());
  parallel_for(cohort.people.size(), threads, [&](std::size_t index) {
    const Person& person = cohort.people[index];
    TimeWriter times(person.detector.clock());
    for (std::size_t row = first_rows[index]; const Day& day : person.days) {
      if (day.night.dropped == Dropped::no) {
        bedtimes[row] = times.detected(day.night.asleep.start);
        wakes[row] = times.detected(day.night.asleep.end);
      }
      if (can_be_predicted(day, person.detected(day), cohort.schedule)) {
        const Sleep predicted = predict_night(person, day, predictor);
        predicted_bedtimes[row] = times.predicted(day.frame.border, predicted.bedtime);
        predicted_wakes[row] = times.predicted(day.frame.border, predicted.wake);
      }
      ++row;
    }
  });
  Table table{"nights", {labels.participants(), labels.dates("date")}};
  table.columns.push_back({"bedtime", std::move(bedtimes)});
  table.columns.push_back({"wake_time", std::move(wakes)});
  table.columns.push_back({"duration_minutes", std::move(durations)});
  table.columns.push_back({"predicted_bedtime", std::move(predicted_bedtimes)});
  table.columns.push_back({"predicted_wake_time", std::move(predicted_wakes)});
  table.columns.push_back({"reason", reasons.finish()});
  return table;
}

Table fitted_table(std::span<const CompleteTrial> trials) {
  TableBuilder table("fitted");
  table.declare("trial", 0L).declare("model", std::string()).declare("fold", 0L);
  table.declare("name", std::string()).declare("value", 0.0);
  for (const auto& [trial, folds, has_predictions] : trials) {
    const Texts& names = method_named(trial->model()).fitted_names;
    for (std::int64_t fold = 0; fold < std::ssize(folds); ++fold) {
      for (std::size_t index = 0; const double value : from_bytes<double>(folds[fold]->details)) {
        table.row().set("trial", trial->number).set("model", trial->model()).set("fold", fold);
        table.set("name", names.at(index++)).set("value", value);
      }
    }
  }
  return table.finish();
}

Table predictions_table(std::span<const CompleteTrial> trials,
                        const std::function<const Design&(const Trial&)>& design_of) {
  constexpr std::array<std::pair<const char*, double Sleep::*>, 3> suffixes{
      {{"", &Sleep::bedtime}, {"_wake", &Sleep::wake}, {"_duration", &Sleep::duration}}};
  NightLabels labels;
  SmallIntegers numbers;
  SmallIntegers fold_numbers;
  SmallIntegers rows;
  std::array<Reals, suffixes.size()> truths;
  std::array<Reals, suffixes.size()> predictions;
  for (const auto& [trial, folds, has_predictions] : trials) {
    for (int fold = 0; has_predictions && fold < std::ssize(folds); ++fold) {
      const Design& design = design_of(*trial);
      const std::vector<Sleep> estimates = from_bytes<Sleep>(folds[fold]->held_out);
      for (std::size_t place = 0; const std::uint32_t row : design.folds[fold].test) {
        const Case& night = design.cases.nights[row];
        labels.add(*night.person, *night.day);
        numbers.push_back(trial->number);
        fold_numbers.push_back(fold);
        rows.push_back(row);
        for (std::size_t index = 0; index < suffixes.size(); ++index) {
          truths[index].push_back(night.truth.*suffixes[index].second);
          predictions[index].push_back(estimates.at(place).*suffixes[index].second);
        }
        ++place;
      }
    }
  }
  Table table{"predictions",
              {{"trial", std::move(numbers)},
               {"fold", std::move(fold_numbers)},
               {"row", std::move(rows)},
               labels.participants(),
               labels.dates("time")}};
  for (std::size_t index = 0; index < suffixes.size(); ++index) {
    const std::string suffix = suffixes[index].first;
    table.columns.push_back({"truth" + suffix, std::move(truths[index])});
    table.columns.push_back({"prediction" + suffix, std::move(predictions[index])});
  }
  return table;
}

Table rows_table(const Design& design) {
  const std::vector<Case>& nights = design.cases.nights;
  NightLabels labels;
  for (const Case& night : nights) {
    labels.add(*night.person, *night.day);
  }
  Table table{"rows", {labels.participants(), labels.dates("time")}};
  const auto add = [&](std::string_view name, const auto& value_of) {
    Reals values;
    std::ranges::transform(nights, std::back_inserter(values), value_of);
    table.columns.push_back({std::string(name), std::move(values)});
  };
  for (std::size_t state = 0; state < bes_inputs.size(); ++state) {
    add(bes_inputs[state], [&](const Case& night) { return night.day->stretches[state]; });
  }
  add("target", [](const Case& night) { return night.truth.bedtime; });
  add("target_wake", [](const Case& night) { return night.truth.wake; });
  add("target_duration", [](const Case& night) { return night.truth.duration; });
  // Backwards, so that the first repeat's folds stand.
  SmallIntegers fold_of_row(nights.size(), -1);
  for (int fold = static_cast<int>(design.folds.size()) - 1; fold >= 0; --fold) {
    for (const std::uint32_t row : design.folds[fold].test) {
      fold_of_row[row] = fold;
    }
  }
  table.columns.push_back({"fold", std::move(fold_of_row)});
  return table;
}

}  // namespace gridwalk::bedtime
