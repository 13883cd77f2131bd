#include "experiments/sedentary/problem.hpp"

#include <cstdlib>
#include <map>
#include <numeric>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "experiments/sedentary/cohort.hpp"
#include "tests/support/input_files.hpp"

namespace gridwalk::sedentary {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

/// Wednesday 2013-03-27 12:00 in New York.
constexpr std::int64_t noon = 1'364'400'000;

Cohort read(const std::filesystem::path& path, Options data = {}) {
  data.values.emplace("path", Texts{path});
  Sources sources;
  return read_cohort(data, sources, 2);
}

Setting variant(const std::string& category, std::int64_t order) {
  return {{{"category", category}, {"order", order}}};
}

/// Each input's cells, by its name in `gridwalk prepare`.
std::map<std::string, Texts> columns_of(const Problem& problem, const Setting& setting) {
  std::map<std::string, Texts> columns;
  for (const InputBlock& block : problem.inputs(setting)) {
    for (const Variable* variable : block.variables) {
      for (std::uint32_t row = 0; row < problem.observations().size(); ++row) {
        const std::uint32_t entry = block.entry(row);
        columns[variable->name + block.suffix].push_back(
            variable->is_categorical() ? variable->levels[variable->codes[entry]]
                                       : fmt::format("{}", variable->numbers[entry]));
      }
    }
  }
  return columns;
}

/// A stationary sample in each of that many 20-minute buckets from noon.
void write_activity(const InputFolder& folder, int buckets) {
  std::string text = "timestamp, activity inference\n";
  for (std::int64_t bucket = 0; bucket < buckets; ++bucket) {
    text += fmt::format("{},0\n\n", noon + 1'200 * bucket);
  }
  folder.write("sensing/activity/activity_u01.csv", text);
}

TEST(NextLevel, DrawsTheLevelsAtTheirBoundsAndCountsCopiesOnce) {
  // Stationary, walking and unknown samples in each bucket; the fifth has no level.
  const std::vector<std::array<int, 3>> buckets{{30, 1, 9}, {29, 1, 0}, {10, 1, 0}, {9, 1, 0},
                                                {0, 0, 5},  {1, 0, 0},  {0, 1, 0}};
  std::string rows;
  for (std::size_t bucket = 0; bucket < buckets.size(); ++bucket) {
    std::int64_t time = noon + 1'200 * static_cast<std::int64_t>(bucket);
    for (const auto& [index, word] : {std::pair(0, "Still"), {1, "walking"}, {2, "3"}}) {
      for (int sample = 0; sample < buckets[bucket][index]; ++sample) {
        rows += fmt::format("07,{},{}\n", time++, word);
      }
    }
  }
  const InputFolder folder;
  folder.write("a.csv", "id,time,activity\n" + rows);
  folder.write("b.csv", fmt::format("id,time,activity\n07,{},1\n", noon + 30));
  const Cohort cohort = read(folder.path(), {{{"time_zone", "America/New_York"}}});
  const NextLevelProblem problem(cohort.people, 20);
  EXPECT_THAT(problem.observations().participants, ElementsAre("07"));
  EXPECT_THAT(problem.observations().labels, ElementsAre(1, 1, 0, 0));
  EXPECT_EQ(problem.observations().format_time(problem.observations().time[3]),
            "2013-03-27T13:40:00");
  EXPECT_THAT(columns_of(problem, variant("history", 2)),
              ElementsAre(Pair("level", ElementsAre("very_sedentary", "sedentary", "sedentary",
                                                    "very_sedentary")),
                          Pair("level_lag1", ElementsAre("", "very_sedentary", "sedentary", ""))));
}

TEST(NextLevel, TakesATablesFurtherColumnsAsContexts) {
  const InputFolder folder;
  const auto path = folder.write("ann.csv",
                                 "date,time,activity,heart,room,level\n"
                                 "2024-01-15,9:00,0,60,b,1\n2024-01-15,9:01,0,70,a,1\n"
                                 "2024-01-15,9:02,,,,1\n2024-01-15,9:20,1,99,c,1\n");
  const NextLevelProblem problem(read(path).people, 20);
  auto columns = columns_of(problem, variant("current", 1));
  EXPECT_THAT(columns["heart"], ElementsAre("65"));
  EXPECT_THAT(columns["room"], ElementsAre("a"));
  EXPECT_THAT(columns["day_of_week"], ElementsAre("monday"));
  EXPECT_THAT(columns["own_level"], ElementsAre("1"));
  EXPECT_EQ(columns.size(), 9);
}

TEST(NextLevel, GivesEachCategoryItsBlocks) {
  const InputFolder folder;
  write_activity(folder, 3);
  const NextLevelProblem problem(read(folder.path()).people, 20);
  EXPECT_EQ(columns_of(problem, variant("history", 4)).size(), 4);
  EXPECT_EQ(columns_of(problem, variant("current", 4)).size(), 4 + 24);
  EXPECT_EQ(columns_of(problem, variant("all", highest_order)).size(), highest_order * 25);
  EXPECT_EQ(problem.inputs(variant("current", 2))[1].variables[0]->size(), 4);
  auto columns = columns_of(problem, variant("all", 2));
  EXPECT_THAT(columns["minute_of_hour_lag1"], ElementsAre("40", "0"));
  EXPECT_THAT(columns["is_locked"], ElementsAre("", ""));
  EXPECT_THAT(columns["latitude"], ElementsAre("nan", "nan"));
}

TEST(NextLevel, KnowsOnlyWhatWasKnownAtTheEndOfTheBucket) {
  const InputFolder folder;
  write_activity(folder, 7);
  folder.write("sensing/phonelock/phonelock_u01.csv",
               fmt::format("start,end\n{},{}\n", noon + 60, noon + 5'000));
  folder.write("calendar/calendar_u01.csv",
               fmt::format("timestamp,DATE,TIME\n{0},3/27/2013,12:05 PM\n{0},3/27/2013,12:25 PM\n",
                           noon + 1'200));
  folder.write("education/deadlines.csv", "uid,2013-03-26,2013-03-27,2013-03-28\nU01,1,2\n");
  folder.write("education/class.csv", "U01,art 1\n");
  folder.write("education/class_info.json",
               R"({"ART 1": {"periods": [{"day": 3, "start": "12:30", "end": "13:00"}]}})");
  const NextLevelProblem problem(read(folder.path()).people, 20);
  auto columns = columns_of(problem, variant("current", 1));
  EXPECT_THAT(columns["is_locked"], ElementsAre("no", "no", "no", "yes", "yes", "no"));
  EXPECT_THAT(columns["has_calendar_event"], ElementsAre("no", "yes", "no", "no", "no", "no"));
  EXPECT_THAT(columns["course_name"],
              ElementsAre("none", "ART 1", "ART 1", "none", "none", "none"));
  EXPECT_EQ(columns["after_last_deadline"][0], "44400");
  EXPECT_EQ(columns["before_next_deadline"][0], "42000");
}

TEST(NextLevel, FindsThePersonInAnyColumnOfTheEnrolment) {
  const InputFolder folder;
  write_activity(folder, 3);
  folder.write("education/class_info.json",
               R"({"A": {"periods": [{"day": 3, "start": "12:00", "end": "12:20"}]},
                   "B": {"periods": [{"day": 3, "start": "12:20", "end": "12:40"}]}})");
  for (const char* text : {"u01,A,B\n", "A,u01,B\n", "B,C,A,u01\n", "course,uid\nA,u01\nB,u01\n"}) {
    folder.write("education/class.csv", text);
    const NextLevelProblem problem(read(folder.path()).people, 20);
    EXPECT_THAT(columns_of(problem, variant("current", 1))["course_name"], ElementsAre("A", "B"))
        << text;
  }
}

TEST(NextLevel, SpendsNothingOnTheYearsUpToAStrayDate) {
  const InputFolder folder;
  folder.write(
      "sensing/activity/activity_u01.csv",
      fmt::format("timestamp,activity\n0,0\n60,0\n{},0\n{},1\n4070908800,0\n", noon, noon + 60));
  folder.write("sensing/activity/activity_u02.csv", "");
  folder.write("sensing/dark/dark_u01.csv", "start,end\n0,4070908800\n1364400000,4070908800\n");
  const Cohort cohort = read(folder.path());
  EXPECT_FALSE(has_rows(cohort.people[1], 1));
  const NextLevelProblem problem(cohort.people, 1);
  EXPECT_THAT(problem.observations().participants, ElementsAre("u01"));
  EXPECT_EQ(problem.observations().size(), 2);
  EXPECT_EQ(problem.inputs(variant("all", 1))[0].variables[0]->size(), 2 * highest_order);
}

TEST(NextLevel, NamesBadCellsAndKeysThatDoNotApply) {
  const InputFolder folder;
  write_activity(folder, 2);
  const auto error = [&](const Options& data = {}) {
    return input_error_of([&] { read(folder.path(), data); });
  };
  EXPECT_THAT(error({{{"ignore", Texts{"x"}}}}), HasSubstr("data.ignore does not apply"));
  folder.write("education/class.csv", "u01,A\n");
  folder.write("education/class_info.json", R"({"A": {"periods": [{"day": 1, "start": "x"}]}})");
  EXPECT_THAT(error(), HasSubstr("class_info.json: course \"A\": a period needs"));
  folder.write("education/class_info.json", R"({"A": {"per)");
  EXPECT_THAT(error(), HasSubstr("class_info.json: "));
  folder.write("sensing/activity/activity_u01.csv",
               fmt::format("timestamp,activity\n{},7\n", noon));
  EXPECT_THAT(error(), HasSubstr("line 2, column 2 \"activity\": \"7\" is none of stationary"));
}

TEST(NextLevel, GivesTheKnownValuesOfStudentLife) {
  const char* data = std::getenv("GRIDWALK_DATA");
  const auto folder =
      std::filesystem::path(data != nullptr ? data : "../shared/data") / "studentlife";
  if (!std::filesystem::exists(folder)) {
    GTEST_SKIP() << "no StudentLife data in " << folder;
  }
  struct Known {
    Minute width;
    std::array<int, 3> counts;
    double persistence;
  };
  const Cohort cohort = read(folder);
  EXPECT_THAT(cohort.notes, Contains(HasSubstr("Left out 45 people")));
  for (const Known& known : {Known{20, {1'812, 236, 7'688}, 0.8195},
                             {50, {945, 231, 2'736}, 0.7247},
                             {60, {797, 252, 2'216}, 0.7014},
                             {360, {159, 135, 266}, 0.4982}}) {
    const NextLevelProblem problem(cohort.people, known.width);
    const std::vector<std::int32_t>& labels = problem.observations().labels;
    Rows rows(labels.size());
    std::iota(rows.begin(), rows.end(), 0);
    const Forecast forecast = problem.fit_baseline("persistence", rows)(rows);
    std::array<int, 3> counts{};
    double hits = 0;
    for (const std::uint32_t row : rows) {
      ++counts[labels[row]];
      hits += forecast.labels[row] == labels[row] ? 1 : 0;
    }
    EXPECT_EQ(counts, known.counts);
    EXPECT_NEAR(hits / rows.size(), known.persistence, 5e-5);
  }
}

}  // namespace
}  // namespace gridwalk::sedentary
