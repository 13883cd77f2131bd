#include "engine/store/checkpoint.hpp"

#include <algorithm>
#include <fstream>
#include <thread>

#include <gtest/gtest.h>

#include "engine/store/file.hpp"
#include "engine/store/temporary_folder.hpp"
#include "kernels/core/stop.hpp"
#include "kernels/neural/forecaster.hpp"

namespace gridwalk {
namespace {

/// A task of two small fits, which can be stopped after any number of steps.
class CheckpointTest : public ::testing::Test {
 protected:
  CheckpointTest() {
    Random random(1);
    std::ranges::generate(series_.values(), [&] { return static_cast<float>(random.uniform()); });
  }

  /// Nothing if it was stopped. `steps_taken` counts the steps made.
  std::optional<std::vector<Tensor>> run_task(int most_steps, bool is_killed = false) {
    std::stop_source stop;
    Checkpoint checkpoint(rules, 7, stop);
    std::vector<Tensor> weights;
    try {
      for (std::uint64_t seed = 0; seed < 2; ++seed) {
        ForecasterOptions options{
            .dropout = 0.2,
            .training = {.batch_size = 2, .epochs = 3, .patience = 2, .seed = seed}};
        auto start = checkpoint.attach(options.training);
        options.training.between_steps =
            [&, keep = options.training.between_steps](const TrainingState& state) {
              const bool is_out = !state.is_finished && most_steps-- == 0;
              if (is_out && !is_killed) {
                stop.request_stop();
              }
              std::this_thread::sleep_for(step_pause);
              keep(state);
              if (is_out) {
                throw Stopped();
              }
              steps_taken += state.is_finished ? 0 : 1;
            };
        const Windows training{view(series_), std::span(origins_).first(5)};
        const Windows validation{view(series_), std::span(origins_).last(2)};
        const auto fit = fit_forecaster(shape_, training, validation, options, std::move(start));
        weights.insert(weights.end(), fit.model.weights.begin(), fit.model.weights.end());
      }
    } catch (const Stopped&) {
      kept_file = checkpoint.file();
      return {};
    }
    missed = checkpoint.take_missed_time();
    return weights;
  }

  TemporaryFolder folder;
  CheckpointRules rules{.folder = folder.path()};
  std::optional<std::filesystem::path> kept_file;
  std::chrono::milliseconds step_pause{0};
  Timing missed;
  int steps_taken = 0;

 private:
  ForecasterShape shape_{.signals = 1, .input_steps = 3, .output_steps = 1, .widths = {5}};
  Matrix<float> series_{20, 1};
  std::vector<std::uint32_t> origins_{3, 5, 7, 9, 11, 14, 17};
};

TEST_F(CheckpointTest, StopsAfterEveryStepChangeNoBitAndRepeatNoStep) {
  const auto unbroken = run_task(-1);
  EXPECT_FALSE(latest_checkpoint(folder.path()));
  const int all_steps = std::exchange(steps_taken, 0);
  std::optional<std::vector<Tensor>> weights;
  for (int start = 0; start < all_steps && !weights; ++start) {
    weights = run_task(2);
  }
  EXPECT_TRUE(weights == unbroken);
  EXPECT_EQ(steps_taken, all_steps);
}

TEST_F(CheckpointTest, EarlierTrainingCountsTowardsTheTime) {
  step_pause = std::chrono::milliseconds(30);
  run_task(12);
  step_pause = {};
  run_task(-1);
  EXPECT_GT(missed.wall_seconds, 0.1);
}

TEST_F(CheckpointTest, AKillLosesOnlyTheStepsSinceTheLastWrite) {
  const auto unbroken = run_task(-1);
  const int all_steps = std::exchange(steps_taken, 0);
  rules.least_interval = 0;
  step_pause = std::chrono::milliseconds(2);
  run_task(8, true);
  steps_taken = 0;
  EXPECT_TRUE(run_task(-1) == unbroken);
  EXPECT_LT(steps_taken, all_steps);
}

TEST_F(CheckpointTest, ADamagedFileCostsOnlyTime) {
  const auto unbroken = run_task(-1);
  run_task(11);
  const std::string sound = read_whole_file(*kept_file);
  ::testing::internal::CaptureStderr();
  for (std::size_t at = 0; at < sound.size(); at += 29) {
    std::string flipped = sound;
    flipped[at] ^= 4;
    for (const std::string& bytes : {flipped, sound.substr(0, at)}) {
      std::ofstream(*kept_file, std::ios::binary) << bytes;
      EXPECT_TRUE(run_task(-1) == unbroken) << at;
    }
  }
  EXPECT_NE(::testing::internal::GetCapturedStderr().find("starts anew"), std::string::npos);
}

TEST_F(CheckpointTest, AnotherRunDoesNotTakeItUp) {
  run_task(-1);
  const int all_steps = steps_taken;
  run_task(5);
  rules.run = 1;
  steps_taken = 0;
  run_task(-1);
  EXPECT_EQ(steps_taken, all_steps);
}

TEST_F(CheckpointTest, AFolderThatCannotBeWrittenFailsNoTask) {
  rules.folder /= "absent";
  EXPECT_FALSE(run_task(3));
  EXPECT_FALSE(kept_file);
}

}  // namespace
}  // namespace gridwalk
