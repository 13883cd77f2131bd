#include "experiments/toolkit/evaluation/splits.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include <fmt/format.h>

#include "engine/study/hash.hpp"

namespace gridwalk {
namespace {

constexpr std::size_t rows_per_validation_row = 10;

std::size_t tenth_of(std::size_t count) {
  return count < 2 ? 0
                   : std::max<std::size_t>(
                         1, (count + rows_per_validation_row / 2) / rows_per_validation_row);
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
      folds_(request.folds) {
  settle(request);
  if (split_ == "time") {
    fold_of_row_ = {cut_in_time()};
  } else {
    for (int repeat = 0; repeat < request.repeats; ++repeat) {
      const Random random = random_.keyed(repeat);
      fold_of_row_.push_back(split_ == "participant" ? deal_people(random) : deal_rows(random));
    }
  }
  for (int index = 0; index < folds_ && obstacle_.empty(); ++index) {
    if (const Split split = fold(index); split.train.empty() || split.test.empty()) {
      obstacle_ = fmt::format("{} rows are too few for {} folds under the {} split",
                              observations.size(), folds_, split_);
    }
  }
}

void Folds::settle(const FoldRequest& request) {
  const auto people = std::ssize(shuffled_people(observations_, all_rows(observations_), random_));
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
  } else if (split_ == "participant" && people < folds_) {
    folds_ = static_cast<int>(people);
    note_ = fmt::format("There are {0} participants, so there are {0} folds.", people);
  } else if (split_ == "shuffled" && people > 0 && people < std::ssize(observations_.participant)) {
    note_ = "The shuffled split has the same people on both sides, which flatters its scores.";
  } else if (split_ == "time" && observations_.time.empty()) {
    note_ = "There is no time column, so the order of the rows stands for time.";
  }
  if (split_ == "time" && request.repeats > 1) {
    note_ += note_.empty() ? "" : " ";
    note_ += "A split in time has no chance in it, so it is not repeated.";
  }
}

std::vector<int> Folds::deal_people(Random random) const {
  std::vector<int> fold_of_person(observations_.participants.size());
  const Rows people = shuffled_people(observations_, all_rows(observations_), random);
  for (std::size_t place = 0; place < people.size(); ++place) {
    fold_of_person[people[place]] = static_cast<int>(place % folds_);
  }
  std::vector<int> folds;
  folds.reserve(observations_.size());
  for (const std::uint32_t person : observations_.participant) {
    folds.push_back(fold_of_person[person]);
  }
  return folds;
}

std::vector<int> Folds::cut_in_time() const {
  std::vector<int> folds(observations_.size());
  for (const Rows& line : timelines(observations_, all_rows(observations_))) {
    for (std::size_t place = 0; place < line.size(); ++place) {
      folds[line[place]] = static_cast<int>(place * (folds_ + 1) / line.size()) - 1;
    }
  }
  return folds;
}

std::vector<int> Folds::deal_rows(Random random) const {
  const Rows order = stratified(observations_, all_rows(observations_), random);
  std::vector<int> folds(order.size());
  for (std::size_t place = 0; place < order.size(); ++place) {
    folds[order[place]] = static_cast<int>(place % folds_);
  }
  return folds;
}

Split Folds::fold(int index) const {
  const std::vector<int>& fold_of = fold_of_row_[index / folds_];
  const int tested = index % folds_;
  const bool in_time = split_ == "time";
  Rows rows = all_rows(observations_);
  if (in_time) {
    std::erase_if(rows, [&](std::uint32_t row) { return fold_of[row] > tested; });
  }
  Split split = divide(rows, [&](std::uint32_t row) { return fold_of[row] == tested; });
  return in_time ? with_gap(observations_, std::move(split)) : split;
}

Split Folds::validation(const Rows& training, int index) const {
  const Random draws = random(index).keyed(stable_hash("validation"));
  if (split_ == "participant") {
    const Rows people = shuffled_people(observations_, training, draws);
    if (people.size() >= rows_per_validation_row) {
      std::vector<bool> is_aside(observations_.participants.size());
      for (const std::uint32_t person : std::span(people).first(tenth_of(people.size()))) {
        is_aside[person] = true;
      }
      return divide(training, [&](auto row) { return is_aside[observations_.participant[row]]; });
    }
  }
  std::vector<bool> is_aside(observations_.size());
  const auto aside = [&](std::uint32_t row) -> bool { return is_aside[row]; };
  if (split_ == "shuffled") {
    const Rows order = stratified(observations_, training, draws);
    const std::size_t count = tenth_of(order.size());
    for (std::size_t taken = 0; taken < count; ++taken) {
      is_aside[order[(2 * taken + 1) * order.size() / (2 * count)]] = true;
    }
    return divide(training, aside);
  }
  for (const Rows& line : timelines(observations_, training)) {
    for (const std::uint32_t row : std::span(line).last(tenth_of(line.size()))) {
      is_aside[row] = true;
    }
  }
  return with_gap(observations_, divide(training, aside));
}

Random Folds::random(int index) const {
  return random_.keyed(stable_hash(split_, index));
}

}  // namespace gridwalk
