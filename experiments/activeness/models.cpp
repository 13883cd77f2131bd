#include "experiments/activeness/models.hpp"

#include <algorithm>
#include <utility>

#include "engine/store/checkpoint.hpp"
#include "experiments/activeness/scores.hpp"
#include "experiments/toolkit/losses.hpp"
#include "kernels/neural/autoregression.hpp"

namespace gridwalk::activeness {
namespace {

/// What one core gets done of a network's products.
constexpr double multiplications_per_second = 5e10;
/// Early stopping mostly comes by then.
constexpr std::int64_t usual_epochs = 25;

bool is_linear(const Setting& setting) {
  return setting.text("model") == "linear";
}

ForecasterShape shape_of(const Case& one) {
  const Setting& setting = one.setting;
  const std::string& layout = setting.text("layout");
  ForecasterShape shape{
      .signals = layout.starts_with("multi") ? one.person.signals.size() : 1,
      .input_steps = static_cast<std::size_t>(one.lengths.input_minutes / one.person.step_minutes),
      .output_steps =
          static_cast<std::size_t>(one.lengths.output_minutes / one.person.step_minutes),
      .many_to_many = layout.ends_with("many")};
  if (setting.has("hidden")) {
    shape.recurrent = {setting.text("model") == "gru" ? Cell::gru : Cell::lstm,
                       static_cast<std::size_t>(setting.integer("hidden"))};
  }
  if (setting.has("widths")) {
    shape.widths.assign(setting.integers("widths").begin(), setting.integers("widths").end());
  }
  return shape;
}

Windows windows_of(const Person& person, std::size_t model, std::size_t signals,
                   const Origins& origins) {
  return {view(person.scaled).column_range(model * signals, signals), origins};
}

Fit fit_linear(const Case& one, const Origins& origins, const Resources& resources) {
  const ForecasterShape shape = shape_of(one);
  Fit fit{.windows = std::ssize(origins)};
  for (std::size_t model = 0; model < one.person.signals.size() / shape.signals; ++model) {
    fit.models.push_back(fit_autoregression(
        shape, windows_of(one.person, model, shape.signals, origins), resources.stop));
  }
  return fit;
}

Fit fit_networks(const Case& one, std::uint64_t seed, const Resources& resources,
                 Checkpoint* checkpoint) {
  const Setting& setting = one.setting;
  const ForecasterShape shape = shape_of(one);
  ForecasterOptions options{
      .dropout = setting.real("dropout"),
      .training = {.learning_rate = setting.real("learning_rate"),
                   .batch_size = static_cast<std::size_t>(setting.integer("batch_size")),
                   .epochs = static_cast<std::size_t>(setting.integer("epochs")),
                   .patience = static_cast<std::size_t>(setting.integer("patience")),
                   .threads = resources.threads,
                   .stop = resources.stop}};
  Fit fit{.windows = std::ssize(one.parts.training)};
  for (std::size_t model = 0; model < one.person.signals.size() / shape.signals; ++model) {
    options.training.seed = Random(seed).keyed(one.person.signals[model]).bits();
    auto start = checkpoint != nullptr ? checkpoint->attach(options.training) : std::nullopt;
    ForecasterFit done =
        fit_forecaster(shape, windows_of(one.person, model, shape.signals, one.parts.training),
                       windows_of(one.person, model, shape.signals, one.parts.validation), options,
                       std::move(start));
    if (model == 0) {
      append_losses(done.epochs, fit.training_losses, fit.validation_losses);
    }
    fit.models.push_back(std::move(done.model));
    fit.epochs += std::ssize(done.epochs);
  }
  fit.steps = fit.epochs * ((fit.windows - 1) / setting.integer("batch_size") + 1);
  return fit;
}

Parameter whole(const char* name, std::int64_t fallback, double least, double most) {
  return {.name = name, .kind = Kind::integer, .fallback = fallback, .least = least, .most = most};
}

Parameters with_training(Parameters own) {
  own.insert(
      own.end(),
      {{.name = "dropout", .kind = Kind::real, .fallback = 0.2, .least = 0, .most = 0.95},
       {.name = "learning_rate", .kind = Kind::real, .fallback = 0.003, .least = 1e-9, .most = 10},
       whole("batch_size", 128, 1, 1e6),
       whole("epochs", 50, 1, 1e5),
       whole("patience", 5, 0, 1e5)});
  return own;
}

}  // namespace

std::vector<ModelSchema> model_schemas() {
  const Parameter at_once{.name = "layout",
                          .fallback = std::string("uni_many_to_one"),
                          .choices = {"uni_many_to_one", "multi_many_to_one"}};
  Parameter any_layout = at_once;
  any_layout.choices.insert(any_layout.choices.end(), {"uni_many_to_many", "multi_many_to_many"});
  const Parameters recurrent = with_training({any_layout, whole("hidden", 52, 1, 4096)});
  const Parameter widths{.name = "widths",
                         .kind = Kind::integers,
                         .fallback = Integers{52, 26},
                         .least = 1,
                         .most = 4096};
  return {{"gru", recurrent},
          {"lstm", recurrent},
          {"dense", with_training({at_once, widths})},
          {"linear", {at_once}}};
}

std::string obstacle_to_model(const Setting& setting, const Lengths& lengths) {
  return setting.text("layout").ends_with("many") && lengths.input_minutes != lengths.output_minutes
             ? "a many-to-many layout needs input_minutes and output_minutes to be equal"
             : "";
}

Needs needs_of(const Case& one) {
  const ForecasterShape shape = shape_of(one);
  const double windows =
      1.0 * one.parts.training.size() * one.person.signals.size() / shape.signals;
  const double features = shape.features();
  if (is_linear(one.setting)) {
    const double moments = features * (features + shape.outputs());
    return {20 * windows * (moments + 100) / multiplications_per_second, 24 * moments};
  }
  double dense_weights = 0;
  double inputs = features;
  for (const std::size_t width : shape.widths) {
    dense_weights += std::exchange(inputs, width) * width;
  }
  dense_weights += inputs * shape.outputs();
  const double state_weights = shape.recurrent ? features * shape.recurrent->sums() : 0;
  const double products = 3 * (dense_weights + state_weights * shape.input_steps) + 2'000;
  const double epochs = std::min(one.setting.integer("epochs"),
                                 one.setting.integer("patience") > 0 ? usual_epochs : INT64_MAX);
  // Weights stand eight times: with Adam's moments, their gradient, their best and packed copies.
  const double memos = shape.recurrent ? 128.0 * shape.input_steps * 7 * features : 0;
  return {epochs * windows * products / multiplications_per_second,
          4 * (8 * (dense_weights + state_weights) + one.setting.integer("threads") * memos)};
}

Fit fit_case(const Case& one, std::uint64_t seed, const Resources& resources,
             Checkpoint* checkpoint) {
  const Origins& training = one.parts.training;
  const Origins& validation = one.parts.validation;
  const auto validate = [&](const Fit& fit) {
    return all_scores(
        errors_of(one.person, {validation, forecast_with(fit, one.person, validation, resources)}));
  };
  Stopwatch stopwatch(resources.threads);
  if (!is_linear(one.setting)) {
    if (checkpoint != nullptr) {
      // Sweeps share fits, so after a stop another task may go on with this one.
      checkpoint->use_key(seed);
    }
    Fit fit = fit_networks(one, seed, resources, checkpoint);
    fit.timing = stopwatch.lap();
    fit.timing += checkpoint != nullptr ? checkpoint->take_missed_time() : Timing();
    fit.validation = validate(fit);
    return fit;
  }
  // With no early stopping it learns from all windows, so choosing needs a second fit.
  Origins all = training;
  all.insert(all.end(), one.parts.between.begin(), one.parts.between.end());
  all.insert(all.end(), validation.begin(), validation.end());
  Fit fit = fit_linear(one, all, resources);
  fit.timing = stopwatch.lap();
  fit.validation = validate(fit_linear(one, training, resources));
  return fit;
}

Matrix<float> forecast_with(const Fit& fit, const Person& person, const Origins& origins,
                            const Resources& resources) {
  const std::size_t models = fit.models.size();
  const ForecasterShape& shape = fit.models.front().shape;
  Matrix<float> all(origins.size(), shape.output_steps * person.signals.size());
  for (std::size_t model = 0; model < models; ++model) {
    const Matrix<float> own =
        forecast(fit.models[model], windows_of(person, model, shape.signals, origins),
                 resources.threads, resources.stop);
    for (std::size_t at = 0; at < own.values().size(); ++at) {
      all.values()[at * models + model] = own.values()[at];
    }
  }
  return all;
}

}  // namespace gridwalk::activeness
