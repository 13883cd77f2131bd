#include "kernels/neural/mlp.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "kernels/core/stop.hpp"
#include "kernels/neural/activation.hpp"
#include "kernels/neural/mlp_pass.hpp"
#include "tests/kernels/neural/reference.hpp"
#include "tests/support/features.hpp"
#include "tests/support/instruction_sets.hpp"

namespace gridwalk::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const std::vector<BlockShape> numbers{{.numbers = 7}};
/// Like the walking rows: shared entries that mostly have the usual levels, so that units die.
const std::vector<BlockShape> days{
    {.entries = 12, .levels = std::vector<std::uint32_t>(40, 3), .departure_rate = 0.1},
    {.entries = 6, .levels = {6}, .departure_rate = 1}};
const std::vector<BlockShape> mixed{
    {.entries = 9, .levels = {3, 1, 5}, .numbers = 2, .unseen_rate = 0.1},
    {.numbers = 3},
    {.levels = {2, 2}, .departure_rate = 0},
    {.levels = {20, 4}, .numbers = 1, .departure_rate = 1}};

struct Sample {
  Features features;
  Targets targets;

  operator LabelledRows() const { return {features, targets}; }
};

/// The targets are noise.
Sample sample(std::size_t rows, const std::vector<BlockShape>& shapes, std::size_t classes,
              bool weighted = false, std::uint64_t seed = 1) {
  Random random(seed);
  Sample made{random_features(rows, shapes, random), {.classes = classes}};
  for (std::size_t row = 0; row < rows; ++row) {
    if (classes == 0) {
      made.targets.values.push_back(100 + 20 * random.normal());
    } else {
      made.targets.labels.push_back(random.below(classes));
    }
    if (weighted) {
      made.targets.weights.push_back(5 * random.uniform());
    }
  }
  return made;
}

/// The state after each epoch.
std::vector<TrainingState> states_of(const Sample& training,
                                     const std::optional<LabelledRows>& validation,
                                     MlpOptions options) {
  std::vector<TrainingState> states;
  options.training.after_epoch = [&](const TrainingState& state) {
    states.push_back(state);
    return AfterEpoch::carry_on;
  };
  fit_mlp(training, validation, options);
  return states;
}

double largest_difference(const Matrix<double>& left, const Matrix<double>& right) {
  EXPECT_EQ(left.values().size(), right.values().size());
  double largest = 0;
  for (std::size_t at = 0; at < left.values().size(); ++at) {
    const double difference = std::abs(left.values()[at] - right.values()[at]);
    largest = difference <= largest ? largest : std::isnan(difference) ? INFINITY : difference;
  }
  return largest;
}

void expect_finite_differences(const Sample& rows, double dropout) {
  const MlpOptions options{.widths = {19, 5}, .dropout = dropout, .training = {.epochs = 1}};
  PlainWeights weights = plain_weights(untrained_mlp(rows, options).adam.weights, rows.features);
  // After one step, Adam's mean is a tenth of the gradient.
  const PlainWeights means =
      plain_weights(states_of(rows, std::nullopt, options)[0].adam.means, rows.features);
  const PlainMlp plain(rows, dropout);
  const auto order = epoch_order(rows.features.rows, 0, 0);
  PlainWeights ignored = zeros_like(weights);
  for (std::size_t layer = 0; layer < weights.size(); ++layer) {
    for (std::size_t at = 0; at < weights[layer].values().size(); ++at) {
      double& weight = weights[layer].values()[at];
      const double middle = std::exchange(weight, weight + 1e-7);
      const double above = plain.loss(weights, order, step_random(0, 0), ignored);
      weight = middle - 1e-7;
      const double below = plain.loss(weights, order, step_random(0, 0), ignored);
      weight = middle;
      ASSERT_NEAR(10 * means[layer].values()[at], (above - below) / 2e-7, 3e-7)
          << "layer " << layer << ", weight " << at;
    }
  }
}

TEST(Mlp, GradientsAgreeWithFiniteDifferences) {
  for (const std::size_t classes : {0, 2, 4}) {
    SCOPED_TRACE(classes);
    expect_finite_differences(sample(9, mixed, classes, true), 0);
    expect_finite_differences(sample(9, numbers, classes), 0.3);
  }
}

struct Case {
  std::string name;
  std::vector<BlockShape> shapes;
  std::size_t classes = 2;
  std::vector<std::size_t> widths;
  std::size_t batch_size = 16;
  double dropout = 0;
  bool weighted = false;
  int threads = 1;
};

void expect_plain_steps(const Case& test) {
  // Five batches an epoch, the last of them short.
  const Sample rows = sample(4 * test.batch_size + (test.batch_size + 1) / 2, test.shapes,
                             test.classes, test.weighted);
  const Sample unseen = sample(prediction_batch + 1, test.shapes, test.classes, false, 2);
  const MlpOptions options{
      .widths = test.widths,
      .dropout = test.dropout,
      .training = {.batch_size = test.batch_size, .epochs = 4, .seed = 3, .threads = test.threads}};
  const PlainMlp plain(rows, test.dropout);
  PlainWeights expected = plain_weights(untrained_mlp(rows, options).adam.weights, rows.features);
  const auto losses = plain.train(expected, options.training);
  const Matrix<double> predictions = plain.predict(expected, unseen.features);

  on_each_instruction_set([&] {
    const TrainingState state = states_of(rows, std::nullopt, options).back();
    ASSERT_EQ(state.adam.steps, 20);
    const PlainWeights weights = plain_weights(state.adam.weights, rows.features);
    for (std::size_t layer = 0; layer < weights.size(); ++layer) {
      // One step moves a weight by about 1e-3.
      EXPECT_LT(largest_difference(weights[layer], expected[layer]), 2e-5) << "layer " << layer;
    }
    for (std::size_t epoch = 0; epoch < losses.size(); ++epoch) {
      EXPECT_NEAR(state.epochs[epoch].training, losses[epoch], 1e-5);
    }
    const Mlp model = fit_mlp(rows, std::nullopt, options).model;
    EXPECT_LT(largest_difference(predict(model, unseen.features, test.threads), predictions),
              test.classes == 0 ? 2e-4 : 1e-5);
  });
}

TEST(Mlp, TwentyStepsMatchThePlainNetwork) {
  for (const Case& test : std::vector<Case>{
           {.name = "dead units", .shapes = days, .widths = {70, 45, 33}},
           {.name = "several panels", .shapes = days, .widths = {300, 17, 530, 9}, .threads = 2},
           {.name = "numbers", .shapes = {{.numbers = 270}}, .classes = 0, .widths = {32, 16}},
           {.name = "dropout", .shapes = mixed, .widths = {280, 20}, .dropout = 0.4, .threads = 2},
           {.name = "row weights", .shapes = mixed, .classes = 5, .widths = {21}, .weighted = true},
           {.name = "weighted mean", .shapes = days, .classes = 0, .widths = {8}, .weighted = true},
           {.name = "many classes", .shapes = numbers, .classes = 40, .widths = {9}, .threads = 2},
           {.name = "large batch", .shapes = numbers, .widths = {140, 50}, .batch_size = 150},
           {.name = "width 1", .shapes = mixed, .widths = {1, 1, 1}},
           {.name = "no hidden layer", .shapes = mixed, .classes = 3},
           {.name = "no input", .widths = {6}},
           {.name = "single rows", .shapes = mixed, .widths = {40, 30}, .batch_size = 1},
           {.name = "three rows", .shapes = days, .widths = {40, 30}, .batch_size = 3}}) {
    SCOPED_TRACE(test.name);
    expect_plain_steps(test);
  }
}

TEST(Mlp, LeavesDeadUnitsOut) {
  const Sample rows = sample(16, days, 2);
  const Mlp model = fit_mlp(rows, std::nullopt, {{70, 45, 33}, 0, {.epochs = 1}}).model;
  Workers workers(1, {});
  MlpPass pass;
  pass.forward(
      {model.weights, model.weights[MlpTensors::levels], model.weights[MlpTensors::bias(0)]},
      rows.features, epoch_order(16, 0, 0), workers);
  for (std::size_t layer = 1; layer <= 3; ++layer) {
    EXPECT_FALSE(pass.signals[layer].all_live()) << layer;
  }
}

TEST(Mlp, StartsAsPyTorchDoes) {
  const Sample rows = sample(4, mixed, 2);
  const PlainWeights weights =
      plain_weights(untrained_mlp(rows, {.widths = {301, 200}}).adam.weights, rows.features);
  for (std::size_t layer = 0; layer < 2; ++layer) {
    const auto values = weights[layer].values();
    const double bound = 1 / std::sqrt(weights[layer].rows() - 1);
    const double squares = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
    EXPECT_NEAR(std::ranges::max(values) / bound, 1, 1e-3);
    EXPECT_NEAR(std::ranges::min(values) / bound, -1, 1e-3);
    EXPECT_NEAR(squares / values.size() / (bound * bound), 1.0 / 3, 0.01);
  }
}

TEST(Mlp, DropoutIsUnbiasedAndIndependentBetweenNeighbours) {
  on_each_instruction_set([] {
    constexpr std::size_t size = 300;
    Tensor values(size, size);
    for (std::size_t row = 0; row < size; ++row) {
      std::ranges::fill(values.row(row), 1.0F);
    }
    drop_out(values.view(), 0, 0.2, Random(1));
    double mean = 0;
    double dropped = 0;
    double across = 0;
    double down = 0;
    for (std::size_t cell = 0; cell < size * size; ++cell) {
      const float value = values.row(cell / size)[cell % size];
      mean += value;
      dropped += value == 0 ? 1 : 0;
      across += value * values.row(cell / size)[(cell + 1) % size];
      down += value * values.row((cell / size + 1) % size)[cell % size];
    }
    EXPECT_NEAR(dropped / (size * size), 0.2, 0.005);
    for (const double total : {mean, across, down}) {
      EXPECT_NEAR(total / (size * size), 1, 0.012);
    }
  });
}

TEST(Mlp, LearnsWhatNoLineSeparates) {
  const auto checkerboard = [](std::uint64_t seed) {
    Sample rows = sample(600, {{.numbers = 2}}, 2, false, seed);
    const Matrix<float>& points = rows.features.blocks[0].numbers;
    for (std::size_t row = 0; row < points.rows(); ++row) {
      rows.targets.labels[row] = points(row, 0) * points(row, 1) > 0 ? 1 : 0;
    }
    return rows;
  };
  const MlpOptions options{{16, 16}, 0, {.learning_rate = 0.01, .batch_size = 32, .epochs = 20}};
  const Sample test = checkerboard(2);
  const auto chances =
      predict(fit_mlp(checkerboard(1), std::nullopt, options).model, test.features);
  std::size_t right = 0;
  for (std::size_t row = 0; row < chances.rows(); ++row) {
    right += chances(row, test.targets.labels[row]) > 0.5 ? 1 : 0;
  }
  EXPECT_GT(right, 570);
}

TEST(Mlp, PredictsAConstantTarget) {
  Sample rows = sample(30, numbers, 0);
  std::ranges::fill(rows.targets.values, 0.1);
  const Mlp model = fit_mlp(rows, std::nullopt, {{8}, 0, {.epochs = 3}}).model;
  EXPECT_LT(largest_difference(predict(model, rows.features), Matrix<double>(30, 1, 0.1)), 1e-9);
}

class Training : public ::testing::Test {
 protected:
  Sample training = sample(100, mixed, 3);
  Sample validation = sample(600, mixed, 3, true, 2);
  MlpOptions options{.widths = {40, 30},
                     .dropout = 0.1,
                     .training = {.learning_rate = 0.002, .batch_size = 32, .patience = 3}};
};

TEST_F(Training, StopsEarlyAndRestoresTheBestWeights) {
  const MlpFit fit = fit_mlp(training, validation, options);
  ASSERT_EQ(fit.epochs.size(), fit.best_epoch + 3);
  const auto best = std::ranges::min_element(fit.epochs, {}, &EpochLoss::validation);
  EXPECT_EQ(best - fit.epochs.begin() + 1, fit.best_epoch);

  const Matrix<double> chances = predict(fit.model, validation.features);
  double loss = 0;
  double weight = 0;
  for (std::size_t row = 0; row < chances.rows(); ++row) {
    loss -= validation.targets.weight(row) * std::log(chances(row, validation.targets.labels[row]));
    weight += validation.targets.weight(row);
  }
  EXPECT_NEAR(loss / weight, best->validation.value(), 1e-6);

  options.training.epochs = fit.best_epoch;
  EXPECT_TRUE(fit_mlp(training, std::nullopt, options).model == fit.model);
}

TEST_F(Training, RunsAllEpochsWithNoPatienceOrNoValidationRows) {
  options.training.epochs = 25;
  const Sample none = sample(0, mixed, 3);
  const MlpFit unwatched = fit_mlp(training, none, options);
  options.training.patience = 0;
  const MlpFit watched = fit_mlp(training, validation, options);
  EXPECT_EQ(watched.best_epoch, 25);
  EXPECT_TRUE(watched.epochs.back().validation.has_value());
  EXPECT_TRUE(watched.model == unwatched.model);
}

TEST_F(Training, ResumesFromAnyEpochWithTheSameBits) {
  options.training.threads = 2;
  const MlpFit whole = fit_mlp(training, validation, options);
  for (const TrainingState& state : states_of(training, validation, options)) {
    const MlpFit resumed = fit_mlp(training, validation, options, state);
    EXPECT_TRUE(resumed.model == whole.model);
    EXPECT_EQ(resumed.epochs, whole.epochs);
  }
  options.training.seed = 1;
  EXPECT_FALSE(fit_mlp(training, validation, options).model == whole.model);
}

TEST_F(Training, TheHookCanFinishIt) {
  options.training.after_epoch = [](const TrainingState& state) {
    return state.epochs.size() == 2 ? AfterEpoch::finish : AfterEpoch::carry_on;
  };
  EXPECT_EQ(fit_mlp(training, validation, options).epochs.size(), 2);
}

TEST_F(Training, StopsOnRequest) {
  const Mlp model = fit_mlp(training, validation, options).model;
  std::stop_source source;
  options.training.stop = source.get_token();
  options.training.after_epoch = [&](const TrainingState&) {
    EXPECT_TRUE(source.request_stop()) << "another epoch ran";
    return AfterEpoch::carry_on;
  };
  EXPECT_THROW(fit_mlp(training, validation, options), Stopped);
  EXPECT_THROW(predict(model, validation.features, 2, source.get_token()), Stopped);
}

TEST_F(Training, SaysWhenItDiverges) {
  options.training.epochs = 3;
  for (const std::size_t classes : {0, 2, 3}) {
    const Sample rows = sample(100, numbers, classes);
    for (const double rate : {1e5, 1e20, 1e300}) {
      options.training.learning_rate = rate;
      EXPECT_THAT([&] { fit_mlp(rows, std::nullopt, options); },
                  ThrowsMessage<Diverged>(HasSubstr("learning_rate")))
          << classes << " classes at " << rate;
    }
  }
  options.training = {.learning_rate = 1e300, .epochs = 1};
  EXPECT_THAT([&] { fit_mlp(training, std::nullopt, options); },
              ThrowsMessage<Diverged>(HasSubstr("epoch 1: a weight")));
}

TEST_F(Training, LeavesDenormalNumbersOnForItsCaller) {
  fit_mlp(training, validation, options);
  const volatile float smallest = std::numeric_limits<float>::min();
  EXPECT_GT(smallest / 2, 0);
}

TEST_F(Training, RefusesWhatCannotBeTrained) {
  for (const MlpOptions& wrong : std::vector<MlpOptions>{{.widths = {4, 0}},
                                                         {.dropout = 1},
                                                         {.dropout = NAN},
                                                         {.training = {.learning_rate = 0}},
                                                         {.training = {.batch_size = 0}},
                                                         {.training = {.epochs = 0}}}) {
    EXPECT_THROW(fit_mlp(training, validation, wrong), std::invalid_argument);
  }
  EXPECT_THROW(fit_mlp(sample(0, mixed, 3), validation, options), std::invalid_argument);
  EXPECT_THROW(fit_mlp(sample(9, mixed, 1), std::nullopt, options), std::invalid_argument);
  EXPECT_THROW(fit_mlp(sample(9, mixed, 2), validation, options), std::invalid_argument);
  const Sample other = sample(9, numbers, 3);
  EXPECT_THROW(fit_mlp(training, other, options), std::invalid_argument);
  EXPECT_THROW(predict(fit_mlp(other, other, options).model, training.features),
               std::invalid_argument);
}

}  // namespace
}  // namespace gridwalk::testing
