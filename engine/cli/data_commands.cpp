#include <algorithm>
#include <iostream>

#include <fmt/format.h>

#include "engine/cli/commands.hpp"
#include "engine/cli/csv_output.hpp"
#include "engine/report/console.hpp"
#include "engine/runtime/experiment.hpp"
#include "engine/study/error.hpp"

namespace gridwalk {

namespace fs = std::filesystem;

void prepare_rows(const Spec& spec, const StudyDefinition& definition, const fs::path& output,
                  const Allowance& allowance) {
  const Experiment experiment =
      load_experiment(spec, definition, {.threads = survey_alone(allowance).cores});
  std::ranges::for_each(experiment.run.notes, say);
  if (experiment.trials.empty()) {
    throw InputError("the parts that the spec names have no trials, so there are no rows to write");
  }
  const Trial& first = experiment.trials.front();
  if (!first.shape.skipped.empty()) {
    throw InputError("the first trial cannot run: " + first.shape.skipped);
  }
  const Table rows = experiment.study->rows(first);
  if (output.empty()) {
    render(std::cout, rows, Format::csv);
    return;
  }
  write_csv_output(output, rows, experiment.run.sources);
  say(fmt::format("Wrote {} rows to {}, for {}.", rows.rows(), output.string(),
                  to_text(first.setting)));
}

void synthesize(const StudyDefinition& definition, SyntheticRequest request) {
  if (!definition.synthesize) {
    throw InputError(fmt::format("the study {} has no generator", definition.name));
  }
  fs::create_directories(request.folder);
  if (!fs::is_empty(request.folder)) {
    throw InputError(fmt::format("{} is not empty; synthetic files must not mix with others",
                                 request.folder.string()));
  }
  request.threads = survey_alone({}).cores;
  write_synthetic(definition, request);
  say(fmt::format("Wrote synthetic data. To use it: gridwalk run {} --data {}", definition.name,
                  request.folder.string()));
}

}  // namespace gridwalk
