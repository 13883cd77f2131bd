#include "engine/runtime/sweep.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/report/console.hpp"
#include "engine/report/tabulate.hpp"
#include "engine/runtime/coordinator.hpp"
#include "engine/runtime/experiment.hpp"
#include "engine/runtime/limits.hpp"
#include "engine/study/error.hpp"
#include "kernels/core/stop.hpp"

namespace gridwalk {
namespace {

/// The steps of a run. Each rank takes each of them; only rank 0 has a store and an agenda.
class Sweep {
 public:
  Sweep(World& world, const SweepRequest& request) : world_(world), request_(request) {}

  void run() {
    step(&Sweep::claim);
    step(&Sweep::load);
    step(&Sweep::begin);
    if (!is_up_to_date_) {
      step(&Sweep::prepare);
      step(&Sweep::run_tasks);
    }
    step(&Sweep::finish);
  }

 private:
  void step(void (Sweep::*action)()) {
    world_.together([&] { (this->*action)(); });
  }

  bool leads() const { return world_.rank() == 0; }
  Resources resources() const { return {.threads = machine_.cores, .stop = request_.stop}; }

  /// Comes first, so that an output that cannot be had costs no loading.
  void claim() {
    machine_ = survey_machine(world_, request_.allowance);
    use_threads(machine_.cores, machine_.processors);
    if (leads()) {
      store_.emplace(request_.output);
    }
  }

  void load() {
    experiment_ = load_experiment(request_.spec, request_.definition, resources());
    throw_if_stopped(request_.stop);
    const std::vector<std::string> fingerprints =
        world_.gather(std::to_string(fingerprint_of(experiment_.run)));
    if (fingerprints[world_.rank()] != fingerprints.front()) {
      throw InputError("its data or spec differ from those that rank 0 read");
    }
    for (const Bytes& cores : world_.exchange(to_bytes(std::array{machine_.cores}))) {
      total_cores_ += from_bytes<int>(cores).front();
    }
  }

  void begin() {
    std::vector<Trial> trials;
    if (leads() && open_agenda()) {
      // Trials of earlier, wider specs are summarised too, so the study must prepare for them.
      for (const TrialEntry* entry : store_->ledger().trials()) {
        trials.push_back(entry->trial);
      }
    }
    experiment_.trials = world_.size() == 1
                             ? std::move(trials)
                             : decode<std::vector<Trial>>(world_.gather(encode(trials)).front());
    is_up_to_date_ = experiment_.trials.empty();
  }

  /// False if the file already holds all that the spec asks for.
  bool open_agenda() {
    RunRecord& run = experiment_.run;
    run.attributes["ranks"] = std::to_string(world_.size());
    run.attributes["cores"] = std::to_string(total_cores_);
    const History& history = store_->history();
    const bool was_finished = history.file_is_finished && !history.file_is_behind &&
                              history.damage.empty() && history.ledger.run() &&
                              history.ledger.run()->attributes.at("spec") == request_.spec.text;
    store_->begin(run);
    std::ranges::for_each(history.damage, say);
    std::ranges::for_each(run.notes, say);
    require_a_runnable_trial(experiment_.trials);
    if (!was_finished) {
      store_->record(run);
    }
    agenda_.emplace(*store_, experiment_.trials, request_.spec);
    store_->flush();
    if (was_finished && !agenda_->has_work()) {
      return false;
    }
    announce();
    return true;
  }

  void announce() const {
    const auto baselines = std::ranges::count(experiment_.trials, true, &Trial::is_baseline);
    say(
        fmt::format("Trials: {}, and baselines: {}. Tasks: {}, of which done before: {}. "
                    "Ranks: {}, with cores in all: {}.",
                    std::ssize(experiment_.trials) - baselines, baselines, agenda_->tasks(),
                    agenda_->tasks_done(), world_.size(), total_cores_));
    if (!machine_.advice.empty()) {
      say(machine_.advice);
    }
    const int widest = std::ranges::max(experiment_.trials, {}, &Trial::threads).threads();
    if (widest > machine_.cores) {
      say(
          fmt::format("Some trials ask for {} threads. Where no rank has that many cores they get "
                      "fewer, and the tasks table says how many.",
                      widest));
    }
  }

  void prepare() {
    std::erase_if(experiment_.trials,
                  [](const Trial& trial) { return !trial.shape.skipped.empty(); });
    experiment_.study->prepare(experiment_.trials, world_, resources());
    experiment_.trials = std::vector<Trial>();
    throw_if_stopped(request_.stop);
  }

  void run_tasks() {
    const Capacity mine{machine_.cores, memory_for_tasks(machine_, request_.allowance)};
    WorkerPool pool(*experiment_.study, machine_, world_.rank());
    std::vector<Capacity> ranks;
    for (const Bytes& capacity : world_.exchange(to_bytes(std::array{mine}))) {
      ranks.push_back(from_bytes<Capacity>(capacity).front());
    }
    if (leads()) {
      coordinate(world_, pool, *agenda_, ranks, request_.spec.seed, request_.stop);
    } else {
      work_for_coordinator(world_, pool, request_.stop);
    }
  }

  void finish() {
    if (!leads()) {
      return;
    }
    const std::string output = request_.output.string();
    if (agenda_->has_work()) {
      // A finished file has the study's own tables, which this one would lack.
      if (!store_->history().file_is_finished) {
        write("stopped", {});
      }
      throw Failure(ExitStatus::stopped,
                    fmt::format("stopped with {} of {} tasks done; the same command resumes",
                                agenda_->tasks_done(), agenda_->tasks()));
    }
    if (is_up_to_date_) {
      say(fmt::format("{} already holds every trial.", output));
    } else {
      write("finished", experiment_.study->summarise(agenda_->complete_trials(), resources()));
      say(fmt::format("Finished in {}. To see the result: gridwalk show {}",
                      format_duration(steady_seconds() - start_), output));
    }
    throw_if_trials_failed();
  }

  void write(const std::string& state, std::vector<Table> study_tables) {
    Results results = tabulate(store_->ledger());
    results.attributes["state"] = state;
    std::ranges::move(study_tables, std::back_inserter(results.tables));
    store_->write(results);
  }

  void throw_if_trials_failed() {
    std::vector<const TrialEntry*> failed = store_->ledger().trials();
    std::erase_if(failed, [](const auto* entry) { return entry->state() != TrialState::failed; });
    if (!failed.empty()) {
      const TrialEntry& first = *failed.front();
      throw Failure(ExitStatus::failed,
                    fmt::format("trials failed: {}. The first is trial {} ({}): {}", failed.size(),
                                first.trial.number, first.trial.model(), first.reason()));
    }
  }

  World& world_;
  const SweepRequest& request_;
  double start_ = steady_seconds();
  Machine machine_;
  int total_cores_ = 0;
  Experiment experiment_;
  std::optional<Store> store_;
  std::optional<Agenda> agenda_;
  bool is_up_to_date_ = false;
};

}  // namespace

void run_sweep(World& world, const SweepRequest& request) {
  Sweep(world, request).run();
}

}  // namespace gridwalk
