#include "kernels/neural/mlp.hpp"

#include <memory>

#include "engine/store/checkpoint.hpp"
#include "experiments/toolkit/evaluation/models/mlp_needs.hpp"
#include "experiments/toolkit/evaluation/models/weights.hpp"
#include "experiments/toolkit/losses.hpp"

namespace gridwalk {

void serialize(auto& archive, Mlp& model) {
  archive(model.layouts, model.weights, model.head.classes, model.head.centre, model.head.spread);
}

bool is_sound(const Mlp& model, const Features& features) {
  const std::vector<Tensor>& tensors = model.weights;
  if (tensors.size() < 3 || tensors.size() % 2 == 0 || model.head.classes == 1) {
    return false;
  }
  std::size_t inputs = 0;
  for (const FeatureBlock& block : features.blocks) {
    inputs += block.layout.numbers;
  }
  bool fits = has_shape(tensors[MlpTensors::levels], features.width() - inputs,
                        tensors[MlpTensors::bias(0)].columns());
  for (std::size_t layer = 0; layer < MlpTensors::layers(tensors.size()); ++layer) {
    const std::size_t width = tensors[MlpTensors::bias(layer)].columns();
    fits = fits && width > 0 && tensors[MlpTensors::bias(layer)].rows() == 1 &&
           has_shape(tensors[MlpTensors::weights(layer)], inputs, width);
    inputs = width;
  }
  return fits && inputs == model.head.outputs();
}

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

Forecast apply_mlp(const Mlp& model, const Features& features, const Resources& resources) {
  return {predict(model, features, resources.threads, resources.stop)};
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
  MlpFit fit = fit_mlp(job.training, job.validation, job.options, std::move(start));
  FittedModel model = model_of(std::move(fit.model), apply_mlp, request.resources());
  model.epochs = std::ssize(fit.epochs);
  append_losses(fit.epochs, model.training_losses, model.validation_losses);
  return model;
}

}  // namespace

Model mlp_model() {
  return {.schema = {"mlp", mlp_parameters()},
          .regresses = true,
          .fit = train_mlp,
          .load = loader_of(apply_mlp),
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
