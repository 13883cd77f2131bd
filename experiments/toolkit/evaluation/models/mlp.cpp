#include "kernels/neural/mlp.hpp"

#include <memory>

#include "engine/store/checkpoint.hpp"
#include "experiments/toolkit/evaluation/model.hpp"
#include "experiments/toolkit/evaluation/models/mlp_needs.hpp"
#include "experiments/toolkit/losses.hpp"

namespace gridwalk {
namespace {

Parameters mlp_parameters() {
  const TrainingOptions usual;
  const auto count = [](const char* name, std::size_t fallback, double least) {
    return Parameter{.name = name,
                     .kind = Kind::integer,
                     .fallback = static_cast<std::int64_t>(fallback),
                     .least = least,
                     .most = 1e9};
  };
  return {{.name = "widths",
           .kind = Kind::integers,
           .fallback = Integers{128, 64},
           .least = 1,
           .most = 1e6,
           .length_key = "depth",
           .item_key = "width"},
          {.name = "learning_rate",
           .kind = Kind::real,
           .fallback = usual.learning_rate,
           .least = 1e-12},
          count("batch_size", usual.batch_size, 1),
          count("epochs", usual.epochs, 1),
          count("patience", usual.patience, 0),
          {.name = "dropout", .kind = Kind::real, .fallback = 0.0, .least = 0, .most = 0.99}};
}

MlpOptions options_of(const Setting& setting) {
  const auto count = [&](const char* name) -> std::size_t { return setting.integer(name); };
  const Integers& widths = setting.integers("widths");
  return {.widths = {widths.begin(), widths.end()},
          .dropout = setting.real("dropout"),
          .training = {.learning_rate = setting.real("learning_rate"),
                       .batch_size = count("batch_size"),
                       .epochs = count("epochs"),
                       .patience = count("patience")}};
}

MlpJob job_of(const FitRequest& request) {
  MlpJob job{
      {request.training.features, request.training.targets}, {}, options_of(request.setting)};
  if (request.validation != nullptr) {
    job.validation.emplace(LabelledRows{request.validation->features, request.validation->targets});
  }
  job.options.training.seed = request.seed;
  job.options.training.threads = request.threads;
  job.options.training.stop = request.stop;
  return job;
}

FittedModel train_mlp(const FitRequest& request) {
  MlpJob job = job_of(request);
  if (request.may_go_on) {
    job.options.training.after_epoch = [&](const TrainingState& state) {
      const auto so_far = [&](const Features& features) {
        const Mlp model = mlp_so_far(job.training, state, request.threads);
        // A stop here would lose the epochs since the last checkpoint.
        return Forecast{predict(model, features, request.threads)};
      };
      return request.may_go_on(std::ssize(state.epochs), so_far) ? AfterEpoch::carry_on
                                                                 : AfterEpoch::finish;
    };
  }
  std::optional<TrainingState> start;
  if (request.checkpoint != nullptr) {
    start = request.checkpoint->attach(job.options.training);
  }
  // Shared, since a copy of the function would else copy hundreds of megabytes.
  const auto fitted = std::make_shared<MlpFit>(
      fit_mlp(job.training, job.validation, job.options, std::move(start)));
  const auto forecast = [fitted, threads = request.threads,
                         stop = request.stop](const Features& features) {
    return Forecast{predict(fitted->model, features, threads, stop)};
  };
  FittedModel model{.predict = forecast, .epochs = std::ssize(fitted->epochs)};
  append_losses(fitted->epochs, model.training_losses, model.validation_losses);
  return model;
}

}  // namespace

Model mlp_model() {
  return {.schema = {"mlp", mlp_parameters()},
          .regresses = true,
          .fit = train_mlp,
          .needs =
              [](const Setting& setting, const FitSize& size) {
                MlpOptions options = options_of(setting);
                options.training.threads = static_cast<int>(setting.integer("threads"));
                return mlp_needs(options, size);
              },
          .stops_early = [](const Setting& setting) { return setting.integer("patience") > 0; },
          .estimate = [timer = std::make_shared<MlpTimer>()](
                          const FitRequest& request) { return timer->estimate(job_of(request)); }};
}

}  // namespace gridwalk
