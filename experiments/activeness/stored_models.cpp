#include "experiments/activeness/stored_models.hpp"

#include <algorithm>
#include <optional>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "engine/study/error.hpp"
#include "experiments/toolkit/input/times.hpp"
#include "experiments/toolkit/model_archive.hpp"

namespace gridwalk {

void serialize(auto& archive, CellShape& shape) {
  archive(shape.cell, shape.units);
}

void serialize(auto& archive, ForecastModel& model) {
  ForecasterShape& shape = model.shape;
  archive(shape.signals, shape.input_steps, shape.output_steps, shape.recurrent, shape.many_to_many,
          shape.widths, model.weights);
}

namespace activeness {

void serialize(auto& archive, StoredPerson& person) {
  archive(person.name, person.step_minutes, person.signals, person.models);
}

namespace {

/// Whether its tensors are those of its shape.
bool is_sound_forecaster(const ForecastModel& model) {
  const ForecasterShape& shape = model.shape;
  constexpr std::size_t most_steps = 1U << 20U;
  if (std::max(shape.input_steps, shape.output_steps) > most_steps ||
      model.weights.size() != shape.dense_weights(shape.dense_layers())) {
    return false;
  }
  bool fits = true;
  auto tensor = model.weights.begin();
  const auto take_layer = [&](std::size_t inputs, std::size_t columns) {
    fits = fits && has_shape(tensor[0], inputs, columns) && has_shape(tensor[1], 1, columns);
    tensor += 2;
  };
  std::size_t inputs = shape.features();
  if (shape.recurrent) {
    fits = shape.recurrent->cell == Cell::gru || shape.recurrent->cell == Cell::lstm;
    take_layer(shape.signals, shape.recurrent->sums());
    take_layer(inputs, shape.recurrent->sums());
  }
  for (const std::size_t width : shape.widths) {
    take_layer(std::exchange(inputs, width), width);
  }
  take_layer(inputs, shape.outputs());
  return fits;
}

/// Scaled forecasts of one signal, added up by step.
struct ForecastSum {
  Reals values;
  std::int64_t models = 0;
};

/// The slot after the latest input window that has no gap and rests on no later reading.
std::optional<std::size_t> latest_origin(const Person& person, std::size_t inputs) {
  for (const Stretch run : std::views::reverse(person.runs)) {
    if (const std::size_t end = settled_border(person, run.end()); end >= run.first + inputs) {
      return end;
    }
  }
  return {};
}

/// Empty if the person lacks one of the signals.
Matrix<float> inputs_before(const Person& person, std::size_t origin, std::size_t steps,
                            std::span<const Signal> signals) {
  Matrix<float> window(steps, signals.size());
  for (std::size_t place = 0; place < signals.size(); ++place) {
    const auto found = std::ranges::find(person.signals, signals[place]);
    if (found == person.signals.end()) {
      return {};
    }
    for (std::size_t step = 0; step < steps; ++step) {
      window(step, place) = person.scaled(origin - steps + step, found - person.signals.begin());
    }
  }
  return window;
}

void add_forecasts(const StoredPerson& owner, const Person& person, std::size_t origin,
                   PerSignal<ForecastSum>& sums) {
  for (std::size_t index = 0; index < owner.models.size(); ++index) {
    const ForecasterShape& shape = owner.models[index].shape;
    const auto signals = std::span(owner.signals).subspan(index * shape.signals, shape.signals);
    const Matrix<float> window = inputs_before(person, origin, shape.input_steps, signals);
    if (window.rows() == 0) {
      continue;
    }
    const Origins end{static_cast<std::uint32_t>(window.rows())};
    const Matrix<float> next = forecast(owner.models[index], {view(window), end});
    for (std::size_t place = 0; place < signals.size(); ++place) {
      ForecastSum& sum = sums[signals[place]];
      sum.values.resize(shape.output_steps);
      for (std::size_t step = 0; step < shape.output_steps; ++step) {
        sum.values[step] += next(0, step * signals.size() + place);
      }
      ++sum.models;
    }
  }
}

/// False if no model fits the signals that the person has.
bool add_person(TableBuilder& table, const std::vector<StoredPerson>& stored, const Person& person,
                std::size_t origin) {
  PerSignal<ForecastSum> own;
  PerSignal<ForecastSum> others;
  const auto self = std::ranges::find(stored, person.name, &StoredPerson::name);
  if (self != stored.end()) {
    add_forecasts(*self, person, origin, own);
  }
  if (std::ranges::any_of(person.signals, [&](Signal signal) { return own[signal].models == 0; })) {
    for (const StoredPerson& other : stored) {
      add_forecasts(other, person, origin, others);
    }
  }
  bool has_rows = false;
  for (const Signal signal : person.signals) {
    const bool is_own = own[signal].models > 0;
    const ForecastSum& sum = is_own ? own[signal] : others[signal];
    const Scale scale(signal, person.step_minutes);
    for (std::size_t step = 0; step < sum.values.size(); ++step) {
      table.row().set("participant", person.name);
      table.set("time", format_time(person.local_time(origin + step)));
      table.set("signal", std::string(signal_names[signal]));
      table.set("prediction", double{scale.to_units(sum.values[step] / sum.models)});
      table.set("model", std::string(is_own ? "own" : "others"));
      has_rows = true;
    }
  }
  return has_rows;
}

/// Just the signals that the models know, on the models' grid.
Options data_for(const std::vector<StoredPerson>& stored, Options data) {
  std::set<Signal> known;
  for (const StoredPerson& person : stored) {
    known.insert(person.signals.begin(), person.signals.end());
  }
  Texts names;
  for (const Signal signal : known) {
    names.emplace_back(signal_names[signal]);
  }
  data.values["signals"] = names;
  data.values["step_minutes"] = stored.front().step_minutes;
  return data;
}

void require_signals(const Cohort& cohort, const Options& data) {
  for (const Signal signal : all_signals) {
    const auto has_it = [&](const Person& one) {
      return std::ranges::contains(one.signals, signal);
    };
    if (std::ranges::contains(data.texts("signals"), signal_names[signal]) &&
        std::ranges::none_of(cohort.people, has_it)) {
      throw InputError(fmt::format("{}: the model needs {}, and there is no value of it",
                                   fmt::join(data.texts("path"), ", "), signal_names[signal]));
    }
  }
}

}  // namespace

Bytes pack_person(const Person& person, std::vector<ForecastModel> models) {
  return pack_model(
      StoredPerson{person.name, person.step_minutes, person.signals, std::move(models)});
}

StoredPerson unpack_person(std::span<const std::byte> bytes) {
  auto person = unpack_model<StoredPerson>(bytes);
  const auto fits = [&](const ForecastModel& model) {
    const std::size_t signals = person.models.size() == 1 ? person.signals.size() : 1;
    return model.shape.signals == signals && is_sound_forecaster(model);
  };
  require_sound_model(
      !person.signals.empty() && std::ranges::max(person.signals) < all_signals.size() &&
      (person.models.size() == 1 || person.models.size() == person.signals.size()) &&
      std::ranges::all_of(person.models, fits) && person.step_minutes >= 1 &&
      person.step_minutes <= seconds_per_day / seconds_per_minute);
  return person;
}

Predictions forecast_next_windows(const PredictionRequest& request) {
  std::vector<StoredPerson> stored;
  for (const Bytes& piece : request.pieces) {
    stored.push_back(unpack_person(piece));
  }
  const Options data = data_for(stored, request.spec.data);
  const int threads = request.resources.threads;
  Cohort cohort = put_on_grid(read_people(data, request.sources, threads), data, threads,
                              ConstantSignals::keep);

  TableBuilder table("predictions");
  std::size_t left_out = 0;
  for (const Person& person : cohort.people) {
    const auto origin = latest_origin(person, stored.front().models.front().shape.input_steps);
    left_out += origin && add_person(table, stored, person, *origin) ? 0 : 1;
  }
  const std::string needs =
      fmt::format("{} minutes with no gap{}", request.trial.setting.integer("input_minutes"),
                  request.trial.setting.text("layout").starts_with("multi")
                      ? fmt::format(" in all of {}", fmt::join(data.texts("signals"), ", "))
                      : "");
  if (left_out == cohort.people.size()) {
    require_signals(cohort, data);
    throw InputError(fmt::format("{}: the model needs {}, and nobody has them",
                                 fmt::join(data.texts("path"), ", "), needs));
  }
  if (left_out > 0) {
    cohort.notes.push_back(fmt::format("Left out {} people who lack {}.", left_out, needs));
  }
  return {table.finish(), std::move(cohort.notes)};
}

}  // namespace activeness
}  // namespace gridwalk
