#include "kernels/svm/svm.hpp"

#include <algorithm>
#include <cmath>

#include "experiments/toolkit/evaluation/models/weights.hpp"

namespace gridwalk {
namespace svm {

void serialize(auto& archive, Points::Block& block) {
  archive(block.entry_of_point, block.variables, block.number_columns, block.levels, block.numbers,
          block.ones);
}

}  // namespace svm

void serialize(auto& archive, SvmModel::Machine& machine) {
  archive(machine.first, machine.second, machine.bias, machine.sigmoid.slope,
          machine.sigmoid.offset);
}

void serialize(auto& archive, SvmModel& model) {
  static_assert(svm::Points::tile == 32, "stored support vectors are laid out in such tiles");
  archive(model.layouts, model.gamma, model.support.count, model.support.blocks,
          model.first_support, model.coefficients, model.machines);
}

bool is_sound(const SvmModel& model, const Features& features) {
  const std::size_t classes = model.coefficients.rows();
  const std::size_t points = model.support.count;
  const auto fits = [&](const svm::Points::Block& own, const FeatureBlock& block) {
    const std::size_t entries = own.ones.size();
    const bool finds_entries =
        own.entry_of_point.empty()
            ? entries == svm::Points::padded(points)
            : own.entry_of_point.size() == points && std::ranges::max(own.entry_of_point) < entries;
    return finds_entries && entries % svm::Points::tile == 0 &&
           own.variables == block.layout.variables() &&
           own.number_columns == block.layout.numbers &&
           own.levels.size() == entries * own.variables &&
           own.numbers.size() == entries * own.number_columns;
  };
  const auto is_pair = [&](const SvmModel::Machine& machine) {
    return machine.first < machine.second && machine.second < classes;
  };
  return classes >= 2 && model.machines.size() == classes * (classes - 1) / 2 &&
         std::ranges::all_of(model.machines, is_pair) && model.coefficients.columns() == points &&
         model.first_support.size() == classes + 1 && std::ranges::is_sorted(model.first_support) &&
         model.first_support.back() == points && model.gamma > 0 &&
         std::ranges::equal(model.support.blocks, features.blocks, fits);
}

namespace {

Forecast apply_svm(const SvmModel& model, const Features& features, const Resources& resources) {
  SvmForecast forecast = predict(model, features, resources.threads, resources.stop);
  return {std::move(forecast.probabilities), std::move(forecast.labels)};
}

FittedModel train_svm(const FitRequest& request) {
  const SvmOptions options{.c = request.setting.real("c"),
                           .gamma = request.setting.real("gamma"),
                           .seed = request.seed,
                           .threads = request.threads};
  SvmModel model =
      fit_svm(request.training.features, request.training.targets, options, request.stop);
  const auto iterations = static_cast<std::int64_t>(model.iterations);
  FittedModel fitted = model_of(std::move(model), apply_svm, request.resources());
  fitted.iterations = iterations;
  return fitted;
}

/// Once the kernel outgrows its cache, each of the four solutions works it out again.
FitNeeds svm_needs(const Setting& setting, const FitSize& size) {
  const double pairs = size.rows * size.rows;
  const double entries = size.cells / std::max(size.variables, 1.0);
  const double cache_bytes = std::min<double>(4 * pairs, SvmOptions{}.cache_bytes);
  const double passes = 1 + 4 * (1 - cache_bytes / (4 * pairs));
  const double kernel_cost = 1e-9 * pairs + 2e-11 * entries * size.cells;
  const double kept_bytes = std::min(4 * entries * entries, 0x1p26);
  return {.cost = (1e-9 * pairs + passes * kernel_cost) *
                  std::pow(std::max(setting.real("c"), 1.0), 0.3),
          .memory_bytes =
              cache_bytes + kept_bytes + 8 * size.cells + size.rows * (600 + 16 * size.classes)};
}

}  // namespace

Model svm_model() {
  return {
      .schema = {"svm",
                 {{.name = "c", .kind = Kind::real, .fallback = 1.0, .least = 1e-9, .most = 1e9},
                  {.name = "gamma", .kind = Kind::real, .fallback = 0.0, .least = 0, .most = 1e9}}},
      .fit = train_svm,
      .load = loader_of(apply_svm),
      .needs = svm_needs};
}

}  // namespace gridwalk
