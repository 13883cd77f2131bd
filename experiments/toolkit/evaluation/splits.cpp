#include "experiments/toolkit/evaluation/splits.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include <fmt/format.h>

#include "engine/study/hash.hpp"
#include "engine/study/trial.hpp"

namespace gridwalk {
namespace {

constexpr std::size_t validation_parts = 10;
constexpr std::size_t aside_parts = 5;
/// In place of a fold: the first block in time, and the rows that are in no fold at all.
constexpr int only_trained = -1;
constexpr int left_out = -2;

std::size_t one_part_of(std::size_t count, std::size_t parts) {
  return count < 2 ? 0 : std::max<std::size_t>(1, (count + parts / 2) / parts);
}

std::uint32_t person_of(const Observations& observations, std::uint32_t row) {
  return observations.participant.empty() ? 0 : observations.participant[row];
}

std::int64_t time_of(const Observations& observations, std::uint32_t row) {
  return observations.time.empty() ? row : observations.time[row];
}

std::size_t count_people(const Observations& observations) {
  return std::max<std::size_t>(1, observations.participants.size());
}

/// Those who have any of the rows, in a random order that does not depend on the order of files.
Rows shuffled_people(const Observations& observations, const Rows& rows, const Random& random) {
  std::vector<bool> has_rows(count_people(observations));
  for (const std::uint32_t row : rows) {
    has_rows[person_of(observations, row)] = true;
  }
  std::vector<std::pair<std::uint64_t, std::uint32_t>> drawn;
  for (std::uint32_t person = 0; person < observations.participants.size(); ++person) {
    if (has_rows[person]) {
      drawn.emplace_back(random.keyed(stable_hash(observations.participants[person])).bits(),
                         person);
    }
  }
  std::ranges::sort(drawn);
  Rows people;
  for (const auto& [draw, person] : drawn) {
    people.push_back(person);
  }
  return people;
}

/// Each person's rows, earliest first.
std::vector<Rows> timelines(const Observations& observations, const Rows& rows) {
  std::vector<Rows> lines(count_people(observations));
  for (const std::uint32_t row : rows) {
    lines[person_of(observations, row)].push_back(row);
  }
  const auto time = [&](std::uint32_t row) { return time_of(observations, row); };
  for (Rows& line : lines) {
    if (!std::ranges::is_sorted(line, {}, time)) {
      std::ranges::stable_sort(line, {}, time);
    }
  }
  return lines;
}

/// In a random order within each class, so that dealing them out keeps the classes' shares.
Rows stratified(const Observations& observations, Rows rows, Random random) {
  random.shuffle(rows);
  if (!observations.labels.empty()) {
    std::ranges::stable_sort(rows, {}, [&](std::uint32_t row) { return observations.labels[row]; });
  }
  return rows;
}

Split divide(const Rows& rows, const auto& is_test) {
  Split split;
  for (const std::uint32_t row : rows) {
    (is_test(row) ? split.test : split.train).push_back(row);
  }
  return split;
}

/// Drops the training rows whose target reaches the time of their person's first test row.
Split with_gap(const Observations& observations, Split split) {
  std::vector<std::int64_t> first_test(count_people(observations),
                                       std::numeric_limits<std::int64_t>::max());
  for (const std::uint32_t row : split.test) {
    std::int64_t& first = first_test[person_of(observations, row)];
    first = std::min(first, time_of(observations, row));
  }
  const std::int64_t horizon = observations.time.empty() ? 0 : observations.horizon_seconds;
  std::erase_if(split.train, [&](std::uint32_t row) {
    return time_of(observations, row) + horizon >= first_test[person_of(observations, row)];
  });
  return split;
}

}  // namespace

Rows all_rows(const Observations& observations) {
  Rows rows(observations.size());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

Folds::Folds(const Observations& observations, const FoldRequest& request)
    : observations_(observations),
      random_(request.seed),
      split_(request.split),
      folds_(request.folds),
      final_{.train = all_rows(observations)} {
  settle(request);
  if (split_ == "time") {
    fold_of_row_ = {cut_in_time()};
  } else {
    for (int repeat = 0; repeat < request.repeats; ++repeat) {
      const Random random = random_.keyed(repeat);
      fold_of_row_.push_back(split_ == "participant" ? deal_people(random) : deal_rows(random));
    }
  }
  for (int index = request.sets_rows_aside ? final_fold : 0; index < folds_ && obstacle_.empty();
       ++index) {
    if (const Split split = fold(index); split.train.empty() || split.test.empty()) {
      obstacle_ = fmt::format("{} rows are too few for {} folds under the {} split",
                              observations.size(), folds_, split_);
    }
  }
}

void Folds::settle(const FoldRequest& request) {
  const auto count_people_left = [&] {
    return std::ssize(shuffled_people(observations_, final_.train, random_));
  };
  const auto people = count_people_left();
  if (split_ == "participant" && people == 1) {
    split_ = "time";
    note_ = "There is one participant, so rows are split in time.";
  } else if (split_ == "participant" && people == 0) {
    // Shuffling a series would put the future among the training rows.
    split_ = observations_.time.empty() ? "shuffled" : "time";
    if (observations_.size() > 0) {
      note_ = fmt::format("There is no participant column, so rows are {}.",
                          split_ == "time" ? "split in time" : "shuffled");
    }
  } else if (split_ == "shuffled" && people > 0 && people < std::ssize(observations_.participant)) {
    note_ = "The shuffled split has the same people on both sides, which flatters its scores.";
  } else if (split_ == "time" && observations_.time.empty()) {
    note_ = "There is no time column, so the order of the rows stands for time.";
  }
  if (request.sets_rows_aside) {
    set_rows_aside();
  }
  if (split_ == "participant" && count_people_left() < folds_) {
    folds_ = static_cast<int>(count_people_left());
    add_note(
        fmt::format("There are {0} participants in the folds, so there are {0} folds.", folds_));
  }
  if (split_ == "time" && request.repeats > 1) {
    add_note("A split in time has no chance in it, so it is not repeated.");
  }
}

void Folds::set_rows_aside() {
  const Random draws = random_.keyed(stable_hash("aside"));
  // Two people must stay, to make folds of.
  final_ = split_off(final_.train, aside_parts, 3, draws);
  const std::size_t people = shuffled_people(observations_, final_.test, draws).size();
  add_note(fmt::format("{} rows{} are set aside from the search, to score its winner on.",
                       final_.test.size(), people > 0 ? fmt::format(" of {} people", people) : ""));
}

void Folds::add_note(const std::string& sentence) {
  note_ += (note_.empty() ? "" : " ") + sentence;
}

std::vector<int> Folds::deal_people(Random random) const {
  std::vector<int> fold_of_person(observations_.participants.size());
  const Rows people = shuffled_people(observations_, final_.train, random);
  for (std::size_t place = 0; place < people.size(); ++place) {
    fold_of_person[people[place]] = static_cast<int>(place % folds_);
  }
  std::vector<int> folds(observations_.size(), left_out);
  for (const std::uint32_t row : final_.train) {
    folds[row] = fold_of_person[observations_.participant[row]];
  }
  return folds;
}

std::vector<int> Folds::cut_in_time() const {
  std::vector<int> folds(observations_.size(), left_out);
  for (const Rows& line : timelines(observations_, final_.train)) {
    for (std::size_t place = 0; place < line.size(); ++place) {
      folds[line[place]] = static_cast<int>(place * (folds_ + 1) / line.size()) + only_trained;
    }
  }
  return folds;
}

std::vector<int> Folds::deal_rows(Random random) const {
  const Rows order = stratified(observations_, final_.train, random);
  std::vector<int> folds(observations_.size(), left_out);
  for (std::size_t place = 0; place < order.size(); ++place) {
    folds[order[place]] = static_cast<int>(place % folds_);
  }
  return folds;
}

Split Folds::fold(int index) const {
  if (index <= first_refit_fold) {
    return {.train = all_rows(observations_)};
  }
  if (index == final_fold) {
    return final_;
  }
  const std::vector<int>& fold_of = fold_of_row_[index / folds_];
  const int tested = index % folds_;
  const bool in_time = split_ == "time";
  Rows rows = final_.train;
  if (in_time) {
    std::erase_if(rows, [&](std::uint32_t row) { return fold_of[row] > tested; });
  }
  Split split = divide(rows, [&](std::uint32_t row) { return fold_of[row] == tested; });
  return in_time ? with_gap(observations_, std::move(split)) : split;
}

Split Folds::validation(const Rows& training, int index) const {
  return split_off(training, validation_parts, validation_parts,
                   random(index).keyed(stable_hash("validation")));
}

Split Folds::split_off(const Rows& rows, std::size_t parts, std::size_t enough_people,
                       const Random& random) const {
  if (split_ == "participant") {
    const Rows people = shuffled_people(observations_, rows, random);
    if (people.size() >= enough_people) {
      std::vector<bool> is_aside(observations_.participants.size());
      for (const std::uint32_t person :
           std::span(people).first(one_part_of(people.size(), parts))) {
        is_aside[person] = true;
      }
      return divide(rows, [&](auto row) { return is_aside[observations_.participant[row]]; });
    }
  }
  std::vector<bool> is_aside(observations_.size());
  const auto aside = [&](std::uint32_t row) -> bool { return is_aside[row]; };
  if (split_ == "shuffled") {
    const Rows order = stratified(observations_, rows, random);
    const std::size_t count = one_part_of(order.size(), parts);
    for (std::size_t taken = 0; taken < count; ++taken) {
      is_aside[order[(2 * taken + 1) * order.size() / (2 * count)]] = true;
    }
    return divide(rows, aside);
  }
  for (const Rows& line : timelines(observations_, rows)) {
    for (const std::uint32_t row : std::span(line).last(one_part_of(line.size(), parts))) {
      is_aside[row] = true;
    }
  }
  return with_gap(observations_, divide(rows, aside));
}

Random Folds::random(int index) const {
  return random_.keyed(stable_hash(split_, index));
}

}  // namespace gridwalk
