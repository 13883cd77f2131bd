#pragma once

#include <chrono>
#include <cmath>
#include <csignal>
#include <stdexcept>
#include <thread>

#include <omp.h>

#include "engine/study/study.hpp"
#include "kernels/core/random.hpp"
#include "kernels/core/stop.hpp"

namespace gridwalk::testing {

/// A study with no data, whose tasks take as long and end as badly as their setting says.
class MockStudy final : public Study {
 public:
  explicit MockStudy(const Spec& spec)
      : folds_(static_cast<int>(spec.evaluation.integer("folds"))) {}

  Texts notes() const override { return {}; }
  std::vector<Metric> metrics() const override { return {{"loss", false}, {"luck", true}}; }
  Table rows(const Trial& /*trial*/) const override { return {}; }

  std::vector<TrialShape> shapes(const Trial& trial) const override {
    return {{.folds = folds_,
             .cost = trial.setting.real("seconds"),
             .memory_bytes = trial.setting.real("gib") * 0x1p30}};
  }

  Outcome run(const Task& task, const std::stop_token& stop) const override {
    const Setting& setting = task.trial.setting;
    Stopwatch stopwatch(task.threads);
    for (const double end = steady_seconds() + setting.real("seconds"); steady_seconds() < end;) {
      throw_if_stopped(stop);
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    if (setting.text("ending") == "throw") {
      throw std::runtime_error("asked to fail");
    }
    if (setting.text("ending") == "crash") {
      // The last of the task's threads, so that with several it is not the worker's own.
#pragma omp parallel num_threads(task.threads)
      if (omp_get_thread_num() == task.threads - 1) {
        std::raise(SIGSEGV);
      }
    }
    const double loss = std::pow(setting.real("x") - 1, 2);
    return {.scores = {{"loss", loss}, {"luck", Random(task.seed).uniform()}},
            .train = stopwatch.lap()};
  }

 private:
  int folds_;
};

inline StudyDefinition mock_study() {
  const Parameters layered{{.name = "widths",
                            .kind = Kind::integers,
                            .fallback = Integers{8},
                            .least = 1,
                            .length_key = "depth",
                            .item_key = "width"},
                           {.name = "rate", .kind = Kind::real, .fallback = 0.1, .least = 0}};
  return {
      .name = "mock",
      .summary = "Tasks that do as they are told",
      .builtin_spec = "study = 'mock'\n[[space]]\nmodel = 'plain'\nx = [0, 1, 2]\n",
      .data_options = {{.name = "label"}, {.name = "columns", .kind = Kind::text_map}},
      .evaluation_options = {{.name = "folds", .kind = Kind::integer, .fallback = 1L, .least = 1}},
      .parameters = {{.name = "x", .kind = Kind::real, .fallback = 0.0},
                     {.name = "seconds", .kind = Kind::real, .fallback = 0.0},
                     {.name = "gib", .kind = Kind::real, .fallback = 0.0},
                     {.name = "ending",
                      .fallback = std::string("well"),
                      .choices = {"well", "throw", "crash"}}},
      .models = {{"plain", {}}, {"layered", layered}},
      .load = [](const Spec& spec, Sources&, const Resources&) {
        return std::make_unique<MockStudy>(spec);
      }};
}

}  // namespace gridwalk::testing
