#pragma once

#include <optional>
#include <stop_token>

#include "engine/study/sources.hpp"
#include "engine/study/spec.hpp"
#include "engine/study/trial.hpp"

namespace gridwalk::command {

/// The `model` of a block that runs the program.
constexpr std::string_view program_model = "command";

/// What a run of the program says of itself.
struct Account {
  /// From its last line of output: a number, as `value`, or the numbers of a JSON object.
  /// Nothing if that line is neither.
  std::optional<Scores> scores;
  /// As it reported them, or else the whole run counts as training.
  Timing train;
  Timing predict;
  std::optional<double> cost;
  /// The end of its stderr.
  std::string errors;

  /// Fails the task for what the program gave, with what it wrote to stderr.
  [[noreturn]] void fail(const std::string& cause) const;
};

/// `data.command`, checked against the spec's blocks.
class Program {
 public:
  /// `files` are the placeholders that each run will fill besides the parameters. The files that
  /// the command names, and `data.depends`, go into the sources.
  Program(const Spec& spec, const Texts& files, Sources& sources);

  Account run(const Task& task, const TextMap& files, const std::stop_token& stop) const;

  /// Adds what a block states that each task needs.
  static void add_needs(const Trial& trial, TrialShape& shape);

 private:
  Texts command_;
  std::filesystem::path folder_;
  bool must_report_cost_;
};

}  // namespace gridwalk::command
