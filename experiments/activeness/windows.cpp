#include "experiments/activeness/windows.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>

namespace gridwalk::activeness {
namespace {

struct WindowRule {
  std::size_t before = 0;
  std::size_t targets = 0;
  std::size_t stride = 1;
};

/// The windows whose targets lie in [first, end).
Origins origins_in(const Person& person, std::size_t first, std::size_t end, WindowRule rule) {
  Origins origins;
  for (const Stretch run : person.runs) {
    std::size_t origin = std::max(first, run.first + rule.before);
    while (origin + rule.targets <= std::min(end, run.end())) {
      const bool settled = person.settled[origin - 1];
      if (settled) {
        origins.push_back(origin);
      }
      origin += settled ? rule.stride : 1;
    }
  }
  return origins;
}

/// Whether at least half of so many days, from the slot `first`, have a window.
bool covers(const Origins& origins, std::size_t first, std::int64_t days, const Person& person) {
  std::int64_t covered = 0;
  for (auto next = origins.begin(); next != origins.end(); ++covered) {
    const std::int64_t day = (*next - first) / person.slots_in_days(1);
    next = std::lower_bound(next, origins.end(), first + person.slots_in_days(day + 1));
  }
  return 2 * covered >= days;
}

void set_validation_aside(Parts& parts, std::size_t targets) {
  Origins& training = parts.training;
  parts.validation.assign(training.end() - std::ssize(training) / 10, training.end());
  training.resize(training.size() - parts.validation.size());
  if (!parts.validation.empty()) {
    const auto overlap = std::ranges::partition_point(
        training, [&](std::size_t origin) { return origin + targets <= parts.validation.front(); });
    parts.between.assign(overlap, training.end());
    training.erase(overlap, training.end());
  }
}

}  // namespace

std::size_t settled_border(const Person& person, std::size_t border) {
  while (border > 0 && !person.settled[border - 1]) {
    --border;
  }
  return border;
}

Parameters length_parameters() {
  const Lengths usual;
  const auto length = [](const char* name, std::int64_t fallback, double most, bool is_target) {
    return Parameter{.name = name,
                     .kind = Kind::integer,
                     .fallback = fallback,
                     .least = 1,
                     .most = most,
                     .defines_target = is_target};
  };
  return {length("input_minutes", usual.input_minutes, 10'080, false),
          length("output_minutes", usual.output_minutes, 10'080, true),
          length("train_days", usual.train_days, 3'660, false),
          length("predict_days", usual.predict_days, 3'660, true)};
}

std::string obstacle_to(const Lengths& lengths, Boundary boundary, std::int64_t step_minutes) {
  for (const std::int64_t minutes : {lengths.input_minutes, lengths.output_minutes}) {
    if (minutes % step_minutes != 0) {
      return fmt::format("{} minutes are no whole number of the data's steps of {} minutes",
                         minutes, step_minutes);
    }
  }
  if (lengths.input_minutes > boundary.history_minutes) {
    return fmt::format("an input of {} minutes needs evaluation.history_minutes to be as long",
                       lengths.input_minutes);
  }
  if (lengths.train_days > boundary.day) {
    return fmt::format("no record serves {} days of training and {} of prediction",
                       lengths.train_days, lengths.predict_days);
  }
  return "";
}

bool is_long_enough(const Person& person, const Lengths& lengths, Boundary boundary) {
  return person.slots_in_days(boundary.day + lengths.predict_days) <= person.slots();
}

Parts parts_of(const Person& person, const Lengths& lengths, Boundary boundary) {
  const std::int64_t step = person.step_minutes;
  if (!obstacle_to(lengths, boundary, step).empty() || !is_long_enough(person, lengths, boundary)) {
    return {};
  }
  const std::size_t inputs = lengths.input_minutes / step;
  const std::size_t targets = lengths.output_minutes / step;
  const std::size_t history = boundary.history_minutes / step;
  const std::size_t border = person.slots_in_days(boundary.day);
  const std::size_t first = person.slots_in_days(boundary.day - lengths.train_days);
  Parts parts{
      .training =
          origins_in(person, first + inputs, settled_border(person, border), {inputs, targets}),
      .test = origins_in(person, border, person.slots_in_days(boundary.day + lengths.predict_days),
                         {history, targets, targets})};
  if (!covers(parts.training, first, lengths.train_days, person) ||
      !covers(parts.test, border, lengths.predict_days, person)) {
    return {};
  }
  set_validation_aside(parts, targets);
  return parts;
}

Parts latest_parts(const Person& person, const Lengths& lengths) {
  const std::size_t inputs = lengths.input_minutes / person.step_minutes;
  const std::size_t targets = lengths.output_minutes / person.step_minutes;
  const Origins all = origins_in(person, 0, person.slots(), {inputs, targets});
  const auto latest =
      std::span(all).last(std::min(all.size(), person.slots_in_days(lengths.train_days)));
  Parts parts{.training = Origins(latest.begin(), latest.end())};
  set_validation_aside(parts, targets);
  return parts;
}

}  // namespace gridwalk::activeness
