#include "engine/cli/command_line.hpp"

#include <iostream>
#include <map>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "engine/cli/commands.hpp"
#include "engine/cli/model_commands.hpp"
#include "engine/report/console.hpp"
#include "engine/report/run_progress.hpp"
#include "engine/runtime/experiment.hpp"
#include "engine/runtime/signals.hpp"
#include "engine/runtime/sweep.hpp"
#include "engine/slurm/submit.hpp"
#include "engine/spec/spec_reader.hpp"
#include "kernels/core/instruction_set.hpp"

namespace gridwalk {
namespace {

template <class Enum>
CLI::Option* add_choice(CLI::App& command, const std::string& name, Enum& value,
                        const std::map<std::string, Enum>& choices, const std::string& help) {
  return command
      .add_option_function<std::string>(
          name, [&value, choices](const std::string& given) { value = choices.at(given); }, help)
      ->check(CLI::IsMember(choices));
}

/// The commands, their options, and what each does with them.
class CommandLine {
 public:
  explicit CommandLine(const std::vector<StudyDefinition>& studies) : studies_(studies) {
    app_.require_subcommand(1);
    app_.footer(overview());
    app_.set_version_flag("--version", version);
    add_sweep_commands();
    add_submit_command();
    add_study_commands();
    add_result_commands();
    add_model_commands();
  }

  int run(int argc, char** argv) {
    try {
      if (!parse(argc, argv)) {
        return 0;
      }
      action_();
      if (!std::cout.flush()) {
        throw std::runtime_error("cannot write the output");
      }
      return 0;
    } catch (...) {
      const Failure failure = current_failure();
      // Still before MPI ends: the launcher kills all ranks once one has exited with an error.
      if (!world_ || world_->rank() == 0) {
        say(fmt::format("gridwalk: {}", failure.what()));
      }
      return static_cast<int>(failure.status());
    }
  }

 private:
  static std::string version() {
    const TextMap build = build_attributes();
    return fmt::format("gridwalk {} ({}), using {}\n{}", build.at("version"), build.at("commit"),
                       instruction_set(), build.at("libraries"));
  }

  std::string overview() const {
    std::string text = "Studies:\n";
    for (const StudyDefinition& study : studies_) {
      text += fmt::format("  {:<12}{}\n", study.name, study.summary);
    }
    return text +
           "\nExit status: 0 done, 1 failed or some trials failed, 2 bad usage or input,\n"
           "75 stopped early and resumable. For a command's options: gridwalk COMMAND --help";
  }

  /// False if help or the version was all that was asked for.
  bool parse(int argc, char** argv) {
    if (argc > 1 && std::string_view(argv[1]) == "submit") {
      char** const end = argv + argc;
      char** const mark = std::find(argv, end, std::string_view("--"));
      submit_.sbatch_options.assign(mark == end ? end : mark + 1, end);
      argc = static_cast<int>(mark - argv);
    }
    try {
      app_.parse(argc, argv);
      return true;
    } catch (const CLI::Success& success) {
      app_.exit(success);
      return false;
    } catch (const CLI::ParseError& error) {
      world_.emplace();  // So that one rank speaks for all.
      const bool lacks_command = app_.get_subcommands().empty() && argc > 1;
      throw Failure(
          ExitStatus::bad_input,
          fmt::format("{}; see --help",
                      lacks_command ? unknown_name("command", argv[1], commands_) : error.what()));
    }
  }

  CLI::App& add_command(const std::string& name, const std::string& summary,
                        const std::string& example, std::function<void()> action) {
    commands_.push_back(name);
    return *app_.add_subcommand(name, summary)
                ->footer("Example:\n  " + example)
                ->callback([this, chosen = std::move(action)] { action_ = chosen; });
  }

  CLI::App& with_spec_options(CLI::App& command) {
    command.add_option("SPEC", request_.spec, "A TOML file, or a built-in study's name")
        ->required();
    command.add_option("--data", request_.data, "A data file or folder; may be repeated");
    command.add_option("--only", request_.only, "Keep only this block; may be repeated")
        ->allow_extra_args(false);
    command
        .add_option("--set", request_.changes,
                    "Change the spec: KEY=VALUE, or space.NAME.KEY=VALUE")
        ->allow_extra_args(false);
    command.add_option("--threads", allowance_.threads, "The cores that this rank may use")
        ->check(CLI::Range(1, 1 << 16));
    return command;
  }

  void add_sweep_commands() {
    CLI::App& run = with_spec_options(
        add_command("run", "Run or resume a sweep, alone or under mpirun or srun",
                    "mpirun -n 2 gridwalk run sedentary --data studentlife --out sedentary.h5",
                    [this] { run_sweep_command(); }));
    run.add_option("--out", output_, "The result file; by default the spec's name with .h5");
    run.add_option("--memory", allowance_.memory_gib, "The GiB that this rank may use")
        ->check(CLI::Range(0.0, 1e9));
    run.add_option("--folder", request_.folder,
                   "Where the spec's program runs; by default beside the spec");

    with_spec_options(
        add_command("plan", "Check a spec and its data, and estimate the time and memory",
                    "gridwalk plan table --data visits.csv --set data.target=outcome", [this] {
                      const Spec spec = read_spec(request_, studies_);
                      plan(spec, find_study(studies_, spec.study), allowance_);
                    }));

    with_spec_options(
        add_command("prepare", "Write the first trial's rows as CSV, to check in another tool",
                    "gridwalk prepare sedentary --data studentlife --out rows.csv",
                    [this] {
                      const Spec spec = read_spec(request_, studies_);
                      prepare_rows(spec, find_study(studies_, spec.study), output_, allowance_);
                    }))
        .add_option("--out", output_, "The CSV file; by default stdout");
  }

  void add_submit_command() {
    CLI::App& command = with_spec_options(add_command(
        "submit", "Check a sweep, size a Slurm job for it and queue that",
        "gridwalk submit walking --data fitabase --out walking.h5 --time 4h -- --mail-type=END",
        [this] {
          const Spec spec = read_spec(request_, studies_);
          submit_.output = result_file();
          submit(spec, find_study(studies_, spec.study), submit_, allowance_);
        }));
    command.footer("Options after -- go to sbatch.\n\n" + command.get_footer());
    command.get_option("--threads")->description("The cores to use here, for the checks");
    command.add_option("--out", output_, "The result file; by default the spec's name with .h5");
    command.add_option("--nodes", submit_.nodes, "The most nodes; by default from the estimate")
        ->check(CLI::Range(1, 1 << 20));
    command.add_option("--time", submit_.time,
                       "The limit of one job: as for sbatch, or such as 4h");
    command.add_option("--site", submit_.site, "By default ~/.config/gridwalk/site.toml");
    command.add_flag("--dry-run", submit_.is_dry_run, "Print the job script, and queue nothing");
  }

  std::filesystem::path result_file() const {
    return output_.empty() ? std::filesystem::path(request_.spec).stem().string() + ".h5" : output_;
  }

  void run_sweep_command() {
    // Signals are caught first, since starting MPI takes a while.
    signals_.emplace();
    world_.emplace();
    Spec spec;
    world_->together([&] { spec = read_spec(request_, studies_); });
    run_sweep(*world_, {.spec = spec,
                        .definition = find_study(studies_, spec.study),
                        .output = result_file(),
                        .allowance = allowance_,
                        .stop = signals_->token()});
  }

  void add_study_commands() {
    add_command("init", "Print a built-in spec, to edit", "gridwalk init table > visits.toml",
                [this] { std::cout << find_study(studies_, study_).builtin_spec; })
        .add_option("NAME", study_, "A study's name")
        ->required();

    CLI::App& synth = add_command("synth", "Write synthetic raw files for a study",
                                  "gridwalk synth sedentary --size paper --out synthetic", [this] {
                                    synthetic_.folder = output_;
                                    synthesize(find_study(studies_, study_), synthetic_);
                                  });
    synth.add_option("STUDY", study_, "A study's name")->required();
    synth.add_option("--out", output_, "A new or empty folder")->required();
    add_choice(synth, "--size", synthetic_.size,
               {{"small", SyntheticSize::small}, {"paper", SyntheticSize::paper}},
               "By default small");
    synth.add_option("--seed", synthetic_.seed, "By default 1");
  }

  void add_result_commands() {
    CLI::App& show_command =
        add_command("show", "Print the leaderboard or any result table, also during a run",
                    "gridwalk show sedentary.h5 --table predictions --format csv", [this] {
                      show_.file = output_;
                      if (shows_progress_) {
                        std::cout << progress_line(output_) << '\n';
                      } else {
                        show(show_);
                      }
                    });
    show_command.add_option("FILE", output_, "A result file")->required();
    show_command.add_option("--table", show_.table, "A table's name; validate lists them");
    add_choice(show_command, "--format", show_.format,
               {{"table", Format::table},
                {"csv", Format::csv},
                {"json", Format::json},
                {"markdown", Format::markdown},
                {"latex", Format::latex}},
               "CSV and JSON give all rows, with every digit");
    show_command.add_flag("--progress", shows_progress_,
                          "Only one line, for scripts, on how far the run is");
    show_command.add_option("--top", show_.top, "The best trials to list beside the front")
        ->capture_default_str();

    add_command("validate", "Hold a result file against the schema",
                "gridwalk validate sedentary.h5", [this] { validate(output_); })
        .add_option("FILE", output_, "A result file")
        ->required();
  }

  static CLI::App& with_run_options(CLI::App& command, SpecRequest& source, Allowance& allowance) {
    command.add_option("FILE", source.spec, "A finished result file")->required();
    command.add_option("--set", source.changes, "Change how the data is read: data.KEY=VALUE")
        ->allow_extra_args(false);
    command.add_option("--threads", allowance.threads, "The cores to use")
        ->check(CLI::Range(1, 1 << 16));
    return command;
  }

  void add_model_commands() {
    CLI::App& apply = with_run_options(
        add_command("predict", "Apply the chosen model to new raw data, and write CSV",
                    "gridwalk predict walking.h5 --data new_steps --out chances.csv",
                    [this] { predict_from_file(predict_, studies_); }),
        predict_.source, predict_.allowance);
    apply.add_option("--data", predict_.source.data, "A new data file or folder; may be repeated")
        ->required();
    apply.add_option("--trial", predict_.trial, "Another trial, which is fitted first");
    apply.add_option("--training", predict_.training, "The run's own data, if it has moved");
    apply.add_option("--out", predict_.output, "The CSV file; by default stdout");

    CLI::App& again = with_run_options(
        add_command("retime", "Time the Pareto front again, one task at a time, with repeats",
                    "gridwalk retime sedentary.h5",
                    [this] { retime(retime_, studies_, signals_.emplace().token()); }),
        retime_.source, retime_.allowance);
    again.add_option("--data", retime_.source.data, "The run's own data, if it has moved");
    again.add_option("--repeats", retime_.repeats, "The timed runs of each trial")
        ->capture_default_str()
        ->check(CLI::Range(1, 10'000));
  }

  const std::vector<StudyDefinition>& studies_;
  CLI::App app_{"Finds out which model is worth its training time.", "gridwalk"};
  Texts commands_;
  std::function<void()> action_;

  SpecRequest request_;
  Allowance allowance_;
  std::string output_;
  std::string study_;
  SyntheticRequest synthetic_;
  ShowRequest show_;
  bool shows_progress_ = false;
  SubmitRequest submit_;
  PredictOptions predict_;
  RetimeOptions retime_;

  std::optional<StopSignals> signals_;
  std::optional<World> world_;
};

}  // namespace

int run_command_line(int argc, char** argv, const std::vector<StudyDefinition>& studies) {
  limit_instruction_set();
  return CommandLine(studies).run(argc, argv);
}

}  // namespace gridwalk
