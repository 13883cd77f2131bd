#include "engine/runtime/sweep.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include "engine/report/console.hpp"
#include "engine/report/ranking.hpp"
#include "engine/report/tabulate.hpp"
#include "engine/runtime/allocation.hpp"
#include "engine/runtime/coordinator.hpp"
#include "engine/runtime/experiment.hpp"
#include "engine/runtime/limits.hpp"
#include "engine/runtime/refit.hpp"
#include "engine/study/calendar_time.hpp"
#include "engine/study/error.hpp"
#include "engine/study/host.hpp"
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

  /// A file keeps the tables of its earlier starts' parts, as it keeps their trials.
  Spec with_earlier_parts() {
    std::string recorded;
    if (leads() && store_->ledger().run() && store_->ledger().run()->attributes.contains("parts")) {
      recorded = store_->ledger().run()->attributes.at("parts");
    }
    const Texts earlier = absl::StrSplit(world_.gather(recorded).front(), ' ');
    Spec spec = request_.spec;
    spec.parts = names_of(request_.definition.parts);
    std::erase_if(spec.parts, [&](const std::string& part) {
      return std::ranges::count(earlier, part) + std::ranges::count(request_.spec.parts, part) == 0;
    });
    return spec;
  }

  void load() {
    experiment_ = load_experiment(with_earlier_parts(), request_.definition, resources());
    throw_if_stopped(request_.stop);
    const std::vector<std::string> fingerprints =
        world_.gather(std::to_string(fingerprint_of(experiment_.run)));
    if (fingerprints[world_.rank()] != fingerprints.front()) {
      throw InputError("its data or spec differ from those that rank 0 read");
    }
    for (const Bytes& cores : world_.exchange(to_bytes(std::array{machine_.cores}))) {
      total_cores_ += from_bytes<int>(cores).front();
    }
    hosts_ = world_.gather(host_name());
  }

  void begin() {
    std::vector<Trial> trials;
    const bool has_work = leads() && open_agenda();
    if (has_work) {
      // Trials of earlier, wider specs are summarised too, so the study must prepare for them.
      for (const TrialEntry* entry : store_->ledger().trials()) {
        trials.push_back(entry->trial);
      }
      // So must it for those that are yet to open, or are like those that will.
      std::ranges::move(experiment_.trials, std::back_inserter(trials));
    }
    experiment_.trials = world_.size() == 1
                             ? std::move(trials)
                             : decode<std::vector<Trial>>(world_.gather(encode(trials)).front());
    is_up_to_date_ = world_.gather(has_work ? "work" : "").front().empty();
  }

  /// Where this start runs, and what came before it.
  TextMap circumstances() const {
    const History& history = store_->history();
    const TextMap earlier = history.ledger.run() ? history.ledger.run()->attributes : TextMap();
    const bool was_broken_off = !history.file_is_finished || history.file_is_behind;
    const long restarts = earlier.contains("restarts")
                              ? std::stol(earlier.at("restarts")) + (was_broken_off ? 1 : 0)
                              : 0;
    const char* allocated = std::getenv("SLURM_JOB_NODELIST");
    const std::set hosts(hosts_.begin(), hosts_.end());
    return {{"ranks", std::to_string(world_.size())},
            {"cores", std::to_string(total_cores_)},
            {"job", job_id()},
            {"nodes", allocated != nullptr ? allocated : fmt::to_string(fmt::join(hosts, ","))},
            {"restarts", std::to_string(restarts)},
            {"started", fmt::format("{:.3f}", seconds_since_1970())},
            {"planned_trials", std::to_string(experiment_.trials.size())},
            {"busy", ""}};
  }

  /// False if the file already holds all that the spec asks for.
  bool open_agenda() {
    RunRecord& run = experiment_.run;
    run.attributes.merge(circumstances());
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
    const Spec& spec = request_.spec;
    const Texts summary = summarise_trials();
    const bool opens_all_now = !spec.is_steered && !spec.has_budget();
    Sequence sequence(spec, request_.definition, *experiment_.study,
                      opens_all_now ? std::exchange(experiment_.trials, {}) : experiment_.trials,
                      run.metrics.front());
    agenda_.emplace(*store_, spec, std::move(sequence), budget_, total_cores_);
    store_->flush();
    if (was_finished && !agenda_->has_work()) {
      return false;
    }
    std::ranges::for_each(summary, say);
    if (agenda_->tasks_done() > 0) {
      say(fmt::format("Resuming after {} tasks.", agenda_->tasks_done()));
    }
    return true;
  }

  Texts summarise_trials() const {
    const std::vector<Trial>& trials = experiment_.trials;
    if (trials.empty()) {
      return {};
    }
    Texts lines{fmt::format("{} Ranks: {}, with cores in all: {}.", count_trials(trials),
                            world_.size(), total_cores_)};
    if (!machine_.advice.empty()) {
      lines.push_back(machine_.advice);
    }
    const int widest = std::ranges::max(trials, {}, &Trial::threads).threads();
    if (widest > machine_.cores) {
      lines.push_back(
          fmt::format("Some trials ask for {} threads. Where no rank has that many cores they get "
                      "fewer, and the tasks table says how many.",
                      widest));
    }
    if (const std::int64_t filled = cores_filled(request_.spec, trials);
        request_.spec.is_steered && filled < total_cores_) {
      lines.push_back(fmt::format("At this search.lag, at most {} cores have work.", filled));
    }
    return lines;
  }

  void prepare() {
    std::erase_if(experiment_.trials,
                  [](const Trial& trial) { return !trial.shape.skipped.empty(); });
    experiment_.study->prepare(experiment_.trials, world_, resources());
    experiment_.trials = std::vector<Trial>();
    throw_if_stopped(request_.stop);
  }

  void run_tasks() {
    const Capacity mine{machine_.cores, memory_for_tasks(machine_, request_.allowance),
                        static_cast<int>(machine_.gpus.size())};
    const std::filesystem::path folder =
        world_.gather(leads() ? std::filesystem::absolute(store_->folder()).string() : "").front();
    WorkerPool pool(*experiment_.study, machine_, world_.rank(),
                    {.folder = folder,
                     .run = fingerprint_of(experiment_.run),
                     .task_seconds = budget_.task_seconds()});
    std::vector<Capacity> ranks;
    for (const Bytes& capacity : world_.exchange(to_bytes(std::array{mine}))) {
      ranks.push_back(from_bytes<Capacity>(capacity).front());
    }
    if (leads()) {
      const double busy = coordinate(world_, pool, *agenda_, ranks, Crashes(folder), request_.stop);
      experiment_.run.attributes["busy"] = fmt::format("{:.3f}", busy);
      store_->record(experiment_.run);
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
    if (!agenda_->cut_short_by().empty()) {
      say(fmt::format("{} ended the search. With more of it, the same search goes on.",
                      agenda_->cut_short_by()));
    }
    if (is_up_to_date_) {
      store_->discard_journal();
      say(fmt::format("{} already holds all that the spec asks for.", output));
    } else {
      write("finished", experiment_.study->summarise(agenda_->complete_trials(), resources()));
      say(fmt::format("Finished in {}. To see the result: gridwalk show {}",
                      format_duration(steady_seconds() - start_), output));
    }
    announce_model(store_->ledger(), *experiment_.study, request_.spec, output);
    throw_if_a_winner_is_unscored();
    throw_if_trials_failed();
  }

  void write(const std::string& state, std::vector<Table> study_tables) {
    Results results = tabulate(store_->ledger());
    results.attributes["state"] = state;
    if (Table contents = contents_of(study_tables); contents.rows() > 0) {
      results.tables.push_back(std::move(contents));
    }
    std::ranges::move(study_tables, std::back_inserter(results.tables));
    store_->write(results);
  }

  void throw_if_a_winner_is_unscored() {
    for (const Contest& contest : contests_in(store_->ledger().trials())) {
      const TrialEntry& winner = *winner_of(contest, store_->ledger().run()->metrics.front());
      if (winner.final_task && !winner.final_task->error.empty()) {
        throw Failure(ExitStatus::failed,
                      fmt::format("there is no score of choosing, as trial {} failed on the rows "
                                  "set aside: {}. The same command tries again",
                                  winner.trial.number, winner.final_task->error));
      }
    }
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
  Budget budget_{request_.spec, start_};
  Machine machine_;
  int total_cores_ = 0;
  Texts hosts_;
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
