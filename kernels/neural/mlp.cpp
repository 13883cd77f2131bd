#include "kernels/neural/mlp.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "kernels/core/targets.hpp"
#include "kernels/neural/dense_layer.hpp"
#include "kernels/neural/level_layer.hpp"
#include "kernels/neural/mlp_pass.hpp"
#include "kernels/neural/row_sums.hpp"

namespace gridwalk {
namespace {

std::vector<BlockLayout> layouts_of(const Features& features) {
  std::vector<BlockLayout> layouts(features.blocks.size());
  std::ranges::transform(features.blocks, layouts.begin(), &FeatureBlock::layout);
  return layouts;
}

double total_weight(const LabelledRows& rows) {
  const std::vector<double>& weights = rows.targets.weights;
  return weights.empty() ? rows.features.rows
                         : std::accumulate(weights.begin(), weights.end(), 0.0);
}

void check(const LabelledRows& rows, std::size_t classes) {
  check_targets(rows.targets, rows.features.rows);
  if (classes == 1 || rows.targets.classes != classes) {
    throw std::invalid_argument("a network needs two classes or more, the same in all its rows");
  }
}

class MlpNetwork final : public Network {
 public:
  MlpNetwork(const LabelledRows& training, const std::optional<LabelledRows>& validation,
             double dropout, const std::vector<Tensor>& weights, Workers& workers)
      : training_(training),
        validation_(validation),
        mean_weight_(total_weight(training) / training.features.rows),
        dropout_(dropout),
        head_(head_for(training.targets)),
        weights_(weights),
        workers_(workers),
        levels_(layouts_of(training.features), weights[MlpTensors::levels], MlpTensors::levels) {
    levels_.fold(workers);
    levels_.fold_bias(weights[MlpTensors::bias(0)], first_bias_, workers);
  }

  std::size_t training_rows() const override { return training_.features.rows; }

  double learn(std::span<const std::uint32_t> rows, const Random& random, Adam& adam) override {
    const TrainingStep step{adam, dropout_, random};
    const FloatView outputs = pass_.forward(folded(), training_.features, rows, workers_, &step);
    const double loss =
        head_.backpropagate(outputs, training_.targets, rows, 1 / (mean_weight_ * rows.size()));
    for (std::size_t layer = MlpTensors::layers(weights_.size()); layer-- > 0;) {
      const Signals& slopes = pass_.signals[layer + 1];
      learn_bias(layer, slopes, adam);
      const std::size_t tensor = MlpTensors::weights(layer);
      const auto gain = static_cast<float>(layer == 0 ? 0 : 1 / (1 - dropout_));
      learn_dense_layer({weights_[tensor].view(), tensor, gain}, pass_.signals[layer], slopes, adam,
                        workers_);
    }
    levels_.learn(pass_.levels, pass_.signals[1], totals_.view(), adam, workers_);
    levels_.fold_bias(weights_[MlpTensors::bias(0)], first_bias_, workers_);
    return loss;
  }

  std::optional<double> validation_loss() override {
    if (!validation_) {
      return std::nullopt;
    }
    const double scale = 1 / total_weight(*validation_);
    double loss = 0;
    for_each_batch(validation_->features.rows, [&](std::span<const std::uint32_t> rows) {
      const FloatView outputs = pass_.forward(folded(), validation_->features, rows, workers_);
      loss += head_.backpropagate(outputs, validation_->targets, rows, scale);
    });
    return loss;
  }

 private:
  FoldedWeights folded() const { return {weights_, levels_.folded(), first_bias_}; }

  /// Leaves the sums of the slopes in `totals_`.
  void learn_bias(std::size_t layer, const Signals& slopes, Adam& adam) {
    totals_.reshape(2, slopes.units.size());
    workers_.split(slopes.units.size(), panel_columns, [&](Stretch panel, Scratch&) {
      sum_columns(slopes.live().column_range(panel.first, panel.count),
                  totals_.view().column_range(panel.first, panel.count));
    });
    workers_.split(1, line_floats, [&](Stretch, Scratch& scratch) {
      adam.update(MlpTensors::bias(layer), 0, Unpacker(slopes, scratch.row)(totals_.row(0)));
    });
  }

  LabelledRows training_;
  std::optional<LabelledRows> validation_;
  double mean_weight_;
  double dropout_;
  Head head_;
  const std::vector<Tensor>& weights_;
  Workers& workers_;
  LevelLayer levels_;
  Tensor first_bias_;
  Tensor totals_;
  MlpPass pass_;
};

void fold_first_layer(Mlp& model, Workers& workers) {
  LevelLayer levels(model.layouts, model.weights[MlpTensors::levels], MlpTensors::levels);
  levels.fold(workers);
  Tensor bias;
  levels.fold_bias(model.weights[MlpTensors::bias(0)], bias, workers);
  model.weights[MlpTensors::bias(0)] = std::move(bias);
  model.weights[MlpTensors::levels] = levels.take_folded();
}

}  // namespace

TrainingState untrained_mlp(const LabelledRows& training, const MlpOptions& options) {
  std::vector<std::size_t> widths = options.widths;
  widths.push_back(Head{.classes = training.targets.classes}.outputs());
  std::size_t levels = 0;
  for (const FeatureBlock& block : training.features.blocks) {
    levels += block.layout.levels();
  }

  TrainingState state;
  Workers workers(options.training.threads, options.training.stop);
  const Random random = weight_random(options.training.seed);
  std::size_t inputs = training.features.width();
  const auto add = [&](std::size_t rows, std::size_t columns) {
    std::vector<Tensor>& weights = state.adam.weights;
    weights.push_back(
        initial_weights(rows, columns, inputs, random.keyed(weights.size()), workers));
  };
  add(levels, widths[0]);
  for (std::size_t layer = 0; layer < widths.size(); ++layer) {
    add(layer == 0 ? inputs - levels : inputs, widths[layer]);
    add(1, widths[layer]);
    inputs = widths[layer];
  }
  return state;
}

Mlp mlp_so_far(const LabelledRows& training, const TrainingState& state, int threads) {
  Mlp model{layouts_of(training.features), state.adam.weights, head_for(training.targets)};
  Workers workers(threads, {});
  fold_first_layer(model, workers);
  return model;
}

MlpFit fit_mlp(const LabelledRows& training, const std::optional<LabelledRows>& validation,
               const MlpOptions& options, std::optional<TrainingState> start) {
  if (std::ranges::contains(options.widths, 0)) {
    throw std::invalid_argument("every layer needs a width of at least 1");
  }
  if (std::isnan(options.dropout) || options.dropout < 0 || options.dropout >= 1) {
    throw std::invalid_argument("dropout must be at least 0 and below 1");
  }
  check(training, training.targets.classes);
  MlpFit fit{
      .model = {.layouts = layouts_of(training.features), .head = head_for(training.targets)}};
  const bool validates = validation && validation->features.rows > 0;
  if (validates) {
    check(*validation, training.targets.classes);
    check_layouts(validation->features, fit.model.layouts);
  }

  Workers workers(options.training.threads, options.training.stop);
  {
    TrainingState state = start ? std::move(*start) : untrained_mlp(training, options);
    MlpNetwork network(training, validates ? validation : std::nullopt, options.dropout,
                       state.adam.weights, workers);
    fit.model.weights = train(network, state, options.training, workers);
    fit.epochs = std::move(state.epochs);
    fit.best_epoch = state.best_epoch;
  }
  fold_first_layer(fit.model, workers);
  return fit;
}

}  // namespace gridwalk
