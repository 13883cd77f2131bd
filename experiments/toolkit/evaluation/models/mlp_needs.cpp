#include "experiments/toolkit/evaluation/models/mlp_needs.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>
#include <span>

#include <fmt/format.h>
#include <omp.h>

#include "kernels/neural/dense_layer.hpp"
#include "kernels/neural/mlp_pass.hpp"

namespace gridwalk {
namespace {

/// Most of the units that die do so within this many steps.
constexpr std::size_t settling_steps = 20;
/// A pilot is narrowed until a step is guessed to take no longer.
constexpr double longest_pilot_step = 0.05;
/// An epoch is foretold to about this factor.
constexpr double estimate_error = 1.3;

/// What the cost of a network depends on in its rows.
struct InputSize {
  double rows = 0;
  double levels = 0;
  double numbers = 0;
  /// Over the entries of all blocks, and in the average row.
  double departures = 0;
  double row_departures = 0;
  std::size_t classes = 0;
};

/// As if each categorical variable had two levels or more, and a quarter of its values departed.
InputSize guessed_size(const FitSize& size) {
  const double levels = std::min(size.columns, 2 * (size.columns - size.variables));
  const double share = std::min(1.0, levels / 2 / std::max(1.0, size.variables)) / 4;
  return {.rows = size.rows,
          .levels = levels,
          .numbers = size.columns - levels,
          .departures = share * size.cells,
          .row_departures = share * size.variables,
          .classes = static_cast<std::size_t>(size.classes)};
}

InputSize counted_size(const LabelledRows& rows) {
  InputSize size{.rows = static_cast<double>(rows.features.rows), .classes = rows.targets.classes};
  for (const FeatureBlock& block : rows.features.blocks) {
    size.levels += block.layout.levels();
    size.numbers += block.layout.numbers;
    size.departures += block.departures.size();
    size.row_departures += block.departures.size() / std::max<double>(1, block.entries());
  }
  return size;
}

std::vector<std::size_t> layer_widths(const MlpOptions& options, const InputSize& size) {
  std::vector<std::size_t> widths = options.widths;
  widths.push_back(Head{.classes = size.classes}.outputs());
  return widths;
}

double steps_in_epoch(const MlpOptions& options, const InputSize& size) {
  return std::max(1.0, std::ceil(size.rows / options.training.batch_size));
}

/// A guess at the seconds of a step on one thread, once units have died. The rates are those of a
/// core with AVX-512 on the walking rows; pilots correct them.
double step_cost(const MlpOptions& options, const InputSize& size) {
  constexpr double multiply_add = 1e-11;
  const double batch = size.rows / steps_in_epoch(options, size);
  const auto widths = layer_widths(options, size);
  const double departures = std::min(size.departures, batch * size.row_departures);
  double seconds = 2e-8 * batch + 2e-9 * departures +
                   widths[0] * (6e-10 * (size.levels + size.numbers) + 2.5e-11 * departures +
                                2 * multiply_add * batch * size.numbers);
  for (std::size_t layer = 1; layer < widths.size(); ++layer) {
    const double weights = static_cast<double>(widths[layer - 1]) * widths[layer];
    // The wider a layer, the more of its units die.
    const double share_done = 0.06 + 0.6 / (1 + std::sqrt(weights) / 130);
    seconds += weights * (3e-10 + 3 * multiply_add * batch * share_done) +
               4e-10 * batch * widths[layer - 1] + 2e-6;
  }
  return seconds;
}

double memory_bytes(const MlpOptions& options, const InputSize& size) {
  const TrainingOptions& training = options.training;
  const auto widths = layer_widths(options, size);
  const double batch = std::min<double>(size.rows, std::max(training.batch_size, prediction_batch));
  // The weights, Adam's two moments, and the best weights so far.
  const double copies = training.patience > 0 && training.epochs > 1 ? 4 : 3;
  // The folded levels, the numbers of a batch, its departures both ways, and an epoch's order.
  double words = size.levels * Tensor::stride(widths[0]) + batch * size.numbers +
                 4 * std::min(size.departures, batch * size.row_departures) + size.rows;
  double inputs = size.levels + size.numbers;
  for (const std::size_t width : widths) {
    words += (copies * (inputs + 1) + batch) * Tensor::stride(width);
    inputs = width;
  }
  // A thread's scratch has a few panels, and oneDNN takes some megabytes for packing and code.
  const double widest = std::ranges::max(widths);
  words += training.threads * (panel_columns * (3 * widest + batch) + 2e6);
  return 4 * words;
}

/// Every `stride`th row. The entries stay, and those that no row uses cost nothing.
Examples thinned(const LabelledRows& rows, std::size_t stride) {
  Examples some{rows.features, rows.targets};
  const auto thin = [&](auto& values) {
    const std::size_t count = values.size() / stride;
    for (std::size_t index = 0; index < count; ++index) {
      values[index] = values[index * stride];
    }
    values.resize(count);
  };
  some.features.rows /= stride;
  for (FeatureBlock& block : some.features.blocks) {
    thin(block.entry_of_row);
  }
  thin(some.targets.labels);
  thin(some.targets.values);
  thin(some.targets.weights);
  return some;
}

/// For each step, the seconds of its epoch over those guessed. A fit that diverges ends the list.
std::vector<double> time_steps(MlpJob pilot) {
  const InputSize size = counted_size(pilot.training);
  const double steps = steps_in_epoch(pilot.options, size);
  const double guess = steps * step_cost(pilot.options, size) / pilot.options.training.threads;
  std::vector<double> ratios;
  auto start = std::chrono::steady_clock::now();
  pilot.options.training.after_epoch = [&](const TrainingState& state) {
    const auto now = std::chrono::steady_clock::now();
    ratios.resize(state.adam.steps, std::chrono::duration<double>(now - start).count() / guess);
    start = now;
    return AfterEpoch::carry_on;
  };
  try {
    fit_mlp(pilot.training, pilot.validation, pilot.options);
  } catch (const Diverged&) {
    ratios.resize(std::max<std::size_t>(ratios.size(), 1), 1);
  }
  return ratios;
}

std::vector<double> run_pilot(const MlpJob& job) {
  const InputSize size = counted_size(job.training);
  MlpOptions options = job.options;
  TrainingOptions& training = options.training;
  training.threads = std::min(training.threads, omp_get_num_procs());
  training.batch_size = std::min<std::size_t>(training.batch_size, 2048);
  while (step_cost(options, size) > longest_pilot_step && !options.widths.empty() &&
         std::ranges::max(options.widths) > 100) {
    std::ranges::for_each(options.widths, [](std::size_t& width) { width -= width / 20; });
  }
  // Epochs of at least half the settling steps, and long enough to time.
  const double step = step_cost(options, size);
  const double wanted = std::max(settling_steps / 2.0, 0.02 / step);
  const double all_steps = steps_in_epoch(options, size);
  const double stride = std::max(1.0, std::floor(all_steps / wanted));
  training.epochs = std::max(3.0, std::ceil(3 * wanted * stride / all_steps));
  training.patience = training.patience == 0 ? 0 : training.epochs;
  const Examples rows = thinned(job.training, stride);
  const MlpJob pilot{
      {rows.features, rows.targets}, stride == 1 ? job.validation : std::nullopt, options};
  // oneDNN compiles its kernels when first called, which would weigh on a short pilot.
  if (step < longest_pilot_step / 10) {
    time_steps(pilot);
  }
  return time_steps(pilot);
}

/// The sum of the first `steps` ratios, where the mean of the last third stands for all later ones.
double total_ratio(std::span<const double> ratios, double steps) {
  const auto sum = [](std::span<const double> some) {
    return std::accumulate(some.begin(), some.end(), 0.0);
  };
  const auto timed = ratios.first(std::min<double>(steps, ratios.size()));
  const auto settled = ratios.last((ratios.size() + 2) / 3);
  return sum(timed) + (steps - timed.size()) * sum(settled) / settled.size();
}

}  // namespace

FitNeeds mlp_needs(const MlpOptions& options, const FitSize& size) {
  const InputSize inputs = guessed_size(size);
  const TrainingOptions& training = options.training;
  const double epochs =
      training.patience == 0 ? training.epochs : std::min(training.epochs, 2 * training.patience);
  const double steps = epochs * steps_in_epoch(options, inputs) + settling_steps;
  return {.cost = steps * step_cost(options, inputs) / training.threads,
          .memory_bytes = memory_bytes(options, inputs)};
}

TimeEstimate MlpTimer::estimate(const MlpJob& job) const {
  const TrainingOptions& training = job.options.training;
  const InputSize size = counted_size(job.training);
  const double step = step_cost(job.options, size);
  const auto order_of = [](double value, double base) {
    return std::floor(std::log(value) / std::log(base) + 0.5);
  };
  const std::string kind = fmt::format(
      "{} {} {} {} {}", order_of(size.rows, 3), order_of(1 + size.levels + size.numbers, 3),
      order_of(std::min(step, longest_pilot_step) / longest_pilot_step, 3),
      order_of(training.learning_rate, 10), std::min(training.threads, omp_get_num_procs()));
  const std::vector<double>& ratios =
      pilots_.get(kind, [&] { return std::make_unique<std::vector<double>>(run_pilot(job)); });

  const auto seconds = [&](double epochs) {
    return total_ratio(ratios, epochs * steps_in_epoch(job.options, size)) * step /
           training.threads;
  };
  const double fewest = job.validation && training.patience > 0
                            ? std::min(training.epochs, training.patience + 1)
                            : training.epochs;
  return {.least_seconds = seconds(fewest) / estimate_error,
          .most_seconds = seconds(training.epochs) * estimate_error,
          .epoch_seconds = seconds(fewest) / fewest};
}

}  // namespace gridwalk
