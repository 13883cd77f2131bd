// A study of your own: will tomorrow's resting heart rate be higher than today's?
// It reads a table of participant, date and resting heart rate. gridwalk supplies the commands,
// models, folds, baseline, search and result file.

#include <cmath>
#include <map>
#include <memory>

#include "engine/cli/command_line.hpp"
#include "experiments/toolkit/evaluation/supervised_study.hpp"
#include "experiments/toolkit/input/participants.hpp"
#include "experiments/toolkit/input/times.hpp"

namespace {

using namespace gridwalk;

constexpr Role rate_role{"rate", "resting_heart_rate resting_hr rate"};

/// By participant, and then by day.
using Rates = std::map<std::string, std::map<std::int64_t, double>>;

class Rise final : public Problem {
 public:
  explicit Rise(const Rates& rates) {
    rows_.horizon_seconds = seconds_per_day;
    rows_.format_time = format_time;
    for (const auto& [name, days] : rates) {
      for (const auto& [day, rate] : days) {
        if (days.contains(day + 1)) {
          rows_.participant.push_back(rows_.participants.size());
          rows_.time.push_back(day * seconds_per_day);
          rows_.labels.push_back(days.at(day + 1) > rate ? 1 : 0);
          change_.numbers.push_back(days.contains(day - 1) ? rate - days.at(day - 1) : NAN);
        }
      }
      rows_.participants.push_back(name);
    }
  }

  const Observations& observations() const override { return rows_; }
  Inputs inputs(const Setting& /*setting*/) const override { return {{.variables = {&change_}}}; }

 private:
  Observations rows_;
  Variable change_{.name = "change_since_yesterday"};
};

std::unique_ptr<Study> load(const Spec& spec, Sources& sources, const Resources& /*resources*/) {
  const DataOptions options = read_data_options(spec.data, {rate_role});
  Rates rates;
  for (const InputFile& file : find_files(options.paths)) {
    const TextTable table = read_table(file.path, options, sources);
    const ParticipantReader participants(table);
    TimeReader times(table);
    const std::size_t rate = table.column(rate_role);
    for (RowCursor row = table.rows(); row.next();) {
      if (const auto moment = times.read(row); moment && !std::isnan(row.number(rate))) {
        const std::int64_t day = floor_divide(moment->local, seconds_per_day);
        rates[std::string(participants.read(row))][day] = row.number(rate);
      }
    }
  }
  const auto make_problem = [rates](const Setting&) { return std::make_unique<Rise>(rates); };
  return make_supervised_study({.classes = {"no_rise", "rise"}, .make_problem = make_problem},
                               spec);
}

constexpr std::string_view spec = R"(study = "rise"
[[space]]
model = ["naive_bayes", "logistic"]
)";

}  // namespace

int main(int argc, char** argv) {
  return run_command_line(argc, argv,
                          {{.name = "rise",
                            .summary = "Will the resting heart rate rise tomorrow?",
                            .builtin_spec = spec,
                            .data_options = data_options(),
                            .evaluation_options = supervised_options(),
                            .models = supervised_models(),
                            .load = load}});
}
