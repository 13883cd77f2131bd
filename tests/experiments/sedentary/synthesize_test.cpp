#include "experiments/sedentary/synthesize.hpp"

#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>

#include "experiments/sedentary/cohort.hpp"
#include "experiments/sedentary/problem.hpp"
#include "tests/support/input_files.hpp"

namespace gridwalk::sedentary {
namespace {

Cohort invented(std::uint64_t seed, int threads, Sources& sources) {
  const InputFolder folder;
  synthesize({.folder = folder.path(), .seed = seed, .threads = threads});
  return read_cohort({{{"path", Texts{folder.path()}}}}, sources, threads);
}

TEST(SyntheticStudents, DependOnTheSeedAlone) {
  const auto files = [](std::uint64_t seed, int threads) {
    Sources sources;
    invented(seed, threads, sources);
    return sources.sorted();
  };
  const std::vector<Source> first = files(1, 1);
  EXPECT_EQ(files(1, 2), first);
  EXPECT_NE(files(2, 2), first);
}

TEST(SyntheticStudents, ShowWhatWasPlantedAndVaryInEveryContext) {
  Sources sources;
  const NextLevelProblem problem(invented(1, 2, sources).people, 20);
  const InputBlock block = problem.inputs({{{"category", "all"}, {"order", std::int64_t{1}}}})[0];
  const auto active_next = [&](const std::string& name, const std::string& level) {
    const Variable& variable = **std::ranges::find(block.variables, name, &Variable::name);
    double rows = 0;
    double active = 0;
    for (std::uint32_t row = 0; row < problem.observations().size(); ++row) {
      if (variable.levels[variable.codes[block.entry(row)]].starts_with(level)) {
        ++rows;
        active += problem.observations().labels[row] == 0 ? 1 : 0;
      }
    }
    return active / rows;
  };
  EXPECT_LT(active_next("hour_of_day", "4"), 0.05);
  EXPECT_GT(active_next("location_major", "gym"), 0.8);
  EXPECT_GT(active_next("app_name_major", "Pandora"), 3 * active_next("app_name_major", "Chrome"));
  for (const Variable* variable : block.variables) {
    const auto filled = [](double number) { return std::abs(number) > 0; };
    EXPECT_TRUE(variable->levels.size() > 1 || std::ranges::any_of(variable->numbers, filled))
        << variable->name;
  }
}

}  // namespace
}  // namespace gridwalk::sedentary
