#include "experiments/table/read.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "experiments/table/suspects.hpp"
#include "tests/support/input_files.hpp"

namespace gridwalk::table {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsNan;

Dataset read_folder(const InputFolder& folder, Options data = {}) {
  data.values.emplace("task", std::string("classification"));
  data.values.emplace("path", Texts{folder.path()});
  Sources sources;
  return read_dataset(data, sources, 2);
}

Dataset read(std::string_view text, const Options& data = {}) {
  const InputFolder folder;
  folder.write("t.csv", text);
  return read_folder(folder, data);
}

Options with(const std::string& key, const Value& value) {
  return {{{key, value}}};
}

Texts input_names(const Dataset& dataset) {
  Texts names;
  for (const Variable& input : dataset.inputs) {
    names.push_back(input.name);
  }
  return names;
}

TEST(TableDataset, TellsNumbersFromCategoriesAndDropsRowsWithNoTarget) {
  const Dataset dataset = read(",x,c,none,target\n0,1.5,b,,10\n1,NA,,,2.0\n2,3,a,,\n3,4,b,,2\n");
  EXPECT_THAT(dataset.classes, ElementsAre("2", "10"));
  EXPECT_THAT(dataset.observations.labels, ElementsAre(1, 0, 0));
  ASSERT_THAT(input_names(dataset), ElementsAre("x", "c"));
  EXPECT_THAT(dataset.inputs[0].numbers, ElementsAre(1.5, IsNan(), 4));
  EXPECT_THAT(dataset.inputs[1].levels, ElementsAre("", "a", "b"));
  EXPECT_THAT(dataset.inputs[1].codes, ElementsAre(2, 0, 2));
  EXPECT_THAT(dataset.notes, Contains("Left out 1 rows with no target."));
  EXPECT_THAT(dataset.observations.participants, IsEmpty());
}

TEST(TableDataset, KeepsPeopleApartWithoutBeingAsked) {
  const Dataset repeated = read("Subject ID,x,target\n07,1,a\n7,2,b\n07,3,a\n");
  EXPECT_THAT(repeated.observations.participants, ElementsAre("07", "7"));
  EXPECT_THAT(repeated.observations.participant, ElementsAre(0, 1, 0));
  EXPECT_THAT(input_names(repeated), ElementsAre("x"));

  const Dataset numbered = read("id,x,target\n1,1,a\n2,2,b\n");
  EXPECT_THAT(numbered.observations.participants, IsEmpty());
  EXPECT_THAT(input_names(numbered), ElementsAre("x"));

  // A row's own id must not hide the column that does name people.
  const Dataset both = read("id,user,x,target\n1,u,1,a\n2,u,2,b\n3,v,2,b\n");
  EXPECT_THAT(both.observations.participants, ElementsAre("u", "v"));
}

TEST(TableDataset, JoinsFilesByColumnNameAndNamesPeopleAfterThem) {
  const InputFolder folder;
  folder.write("ann.csv", "x,c,target\n1,k,TRUE\n");
  folder.write("bo.csv", "Target;X\nFalse;2,5\n");
  const Dataset dataset = read_folder(folder);
  EXPECT_THAT(dataset.observations.participants, ElementsAre("ann", "bo"));
  EXPECT_THAT(dataset.classes, ElementsAre("false", "true"));
  EXPECT_THAT(dataset.inputs[0].numbers, ElementsAre(1, 2.5));
  EXPECT_THAT(dataset.inputs[1].codes, ElementsAre(1, 0));
  folder.write("cy.csv", "x,target\nhigh,true\n");
  EXPECT_THAT(input_error_of([&] { read_folder(folder); }),
              HasSubstr("cy.csv: column \"x\" holds words, but numbers in"));
}

TEST(TableDataset, AsksWhetherFoldersOrFilesNamePeople) {
  const InputFolder folder;
  folder.write("ann/day.csv", "x,target\n1,a\n");
  folder.write("bo/day.csv", "x,target\n2,b\n");
  folder.write("bo/night.csv", "x,target\n3,b\n");
  EXPECT_THAT(input_error_of([&] { read_folder(folder); }), HasSubstr("one person or two"));
  const auto people = [&](const std::string& pattern) {
    return read_folder(folder, with("participant_pattern", pattern)).observations.participants;
  };
  EXPECT_THAT(people("([^/]+)/[^/]+$"), ElementsAre("ann", "bo"));
  EXPECT_THAT(people("[^.]+"), ElementsAre("day", "night"));
}

TEST(TableDataset, OrdersRowsAlikeWhereverTheirFilesLie) {
  const InputFolder folder;
  folder.write("z/a.csv", "x,target\n1,a\n");
  folder.write("y/b.csv", "x,target\n2,b\n");
  folder.write("c.csv", "x,target\n3,b\n");
  EXPECT_THAT(read_folder(folder).inputs[0].numbers, ElementsAre(1, 2, 3));
}

TEST(TableDataset, KeepsASeriesInTimeThoughARowLacksOne) {
  const auto rows_and_times = [](char first, char second, char third) {
    const Observations observations =
        read(fmt::format("id,date,x,target\n{},2024-01-13,1,a\n{},,2,b\n{},2024-01-15,3,b\n", first,
                         second, third))
            .observations;
    return std::vector{observations.size(), observations.time.size()};
  };
  EXPECT_THAT(rows_and_times('u', 'u', 'u'), ElementsAre(2, 2));
  EXPECT_THAT(rows_and_times('1', '2', '3'), ElementsAre(2, 2));
  EXPECT_THAT(rows_and_times('u', 'u', 'v'), ElementsAre(3, 0));
}

TEST(TableDataset, RefusesWhatIsAmbiguousUntilTheSpecSettlesIt) {
  struct Case {
    std::string text;
    std::string cause;
    Options settled;
  };
  for (const auto& [text, cause, settled] :
       {Case{"x,target\n1,yes\n2,Yes\n3,no\n", R"(both "Yes" and "yes")",
             with("categorical", Texts{"Target"})},
        Case{"id,x,target\np1,1,a\nP1,2,b\np1,3,a\n", R"(both "P1" and "p1")",
             with("categorical", Texts{"id"})},
        Case{"Date,x,target\n42473,1,a\n,2,b\n", "serial dates", with("ignore", Texts{"date"})},
        Case{"Date,x,target\n42473,1,a\n42474,2,b\n", "serial dates", with("time", "date")},
        Case{"time,target\n42473.5,a\n42474,b\n", "serial dates", with("inputs", Texts{"time"})}}) {
    EXPECT_THAT(input_error_of([&] { read(text); }), HasSubstr(cause));
    EXPECT_EQ(input_error_of([&] { read(text, settled); }), "no error");
  }
  EXPECT_THAT(input_names(read("time,target\n42473,a\n900,b\n")), ElementsAre("time"));
}

TEST(TableDataset, ReadsTheSameFromAFileOfManyParts) {
  std::string text = "x,c,target\n";
  constexpr int rows = 200'000;
  for (int row = 0; row < rows; ++row) {
    text += fmt::format("{},c{},{}\n", row, 9 - row / 20'000, row % 2);
  }
  const Dataset dataset = read(text, with("categorical", Texts{"c"}));
  ASSERT_EQ(dataset.observations.size(), rows);
  for (int row = 0; row < rows; ++row) {
    ASSERT_EQ(dataset.inputs[0].numbers[row], row);
    ASSERT_EQ(dataset.inputs[1].codes[row], 9 - row / 20'000);
    ASSERT_EQ(dataset.observations.labels[row], row % 2);
  }
}

TEST(TableDataset, FollowsTheKeysOfData) {
  const std::string text = "visit,time,a,b,outcome\n1,30,1,5,1\n2.5,45,2,6,0\n";
  EXPECT_THAT(input_names(read(text)), ElementsAre("visit", "time", "a", "b"));
  EXPECT_THAT(input_names(read(text, with("inputs", Texts{"B"}))), ElementsAre("b"));
  EXPECT_THAT(input_names(read(text, with("ignore", Texts{"a", "time"}))),
              ElementsAre("visit", "b"));
  EXPECT_THAT(read(text, with("categorical", Texts{"b"})).inputs[3].levels, ElementsAre("5", "6"));
  EXPECT_THAT(read(text, with("positive", "0")).classes, ElementsAre("1", "0"));
  EXPECT_THAT(read(text, with("task", "regression")).observations.values, ElementsAre(1, 0));

  const Observations counted = read(text, {{{"time", "visit"}, {"horizon", "1"}}}).observations;
  EXPECT_EQ(counted.format_time(counted.time[1]), "2.5");
  EXPECT_EQ(counted.time[1] - counted.time[0], 1.5 * counted.horizon_seconds);

  const Dataset dated =
      read("date,time,x,target\n13/1/2024,9:30,1,a\n14/1/2024,9:30,2,b\n", with("horizon", "3h"));
  EXPECT_THAT(dated.observations.time, ElementsAre(1'705'138'200, 1'705'224'600));
  EXPECT_EQ(dated.observations.horizon_seconds, 10'800);
  EXPECT_THAT(input_names(dated), ElementsAre("x"));
}

TEST(TableDataset, SaysWhatIsWrong) {
  const auto error_of = [](std::string_view text, const Options& data = {}) {
    return input_error_of([&] { read(text, data); });
  };
  const std::string good = "x,target\n1,a\n2,b\n";
  EXPECT_THAT(error_of(good + "many,a\n"), HasSubstr("line 4, column 1 \"x\": \"many\" is not a"));
  EXPECT_THAT(error_of("x,target\n1,0\n2,1\n3,o\n"), HasSubstr("line 4, column 2"));
  EXPECT_THAT(error_of("x,target\n0.5,a\n(1.5),b\n(2.5),b\n"), HasSubstr("line 3, column 1"));
  EXPECT_THAT(error_of("x,y\n1,2\n"), HasSubstr("set data.target"));
  EXPECT_THAT(error_of("x,target\n"), HasSubstr("no row below the header"));
  EXPECT_THAT(error_of("x,target\n1,\n"), HasSubstr("has no value"));
  EXPECT_THAT(error_of("x,target\n1,a\n2,a\n"), HasSubstr("classes, not 1"));
  EXPECT_THAT(error_of("x,x,target\n1,1,a\n"), HasSubstr("both named"));
  EXPECT_THAT(error_of(good, with("ignore", Texts{"z"})), HasSubstr("which data.ignore names"));
  EXPECT_THAT(error_of(good, with("ignore", Texts{"x"})), HasSubstr("no column is left"));
  EXPECT_THAT(error_of(good, with("inputs", Texts{"target"})), HasSubstr("never an input"));
  EXPECT_THAT(error_of(good, with("positive", "c")), HasSubstr("data.positive"));
  EXPECT_THAT(error_of(good, with("participant", "target")), HasSubstr("is the target"));
  EXPECT_THAT(error_of(good, with("time", "target")), HasSubstr("is the target"));
  EXPECT_THAT(error_of(good, with("horizon", "1h")), HasSubstr("data.time"));

  std::string spread = "note,target\n";
  for (int row = 0; row <= 10'000; ++row) {
    spread += fmt::format("n{0},{0}.5\n", row);
  }
  EXPECT_THAT(error_of(spread, with("task", "regression")), HasSubstr("limit of 10000 categories"));
  EXPECT_THAT(error_of(spread.substr(0, spread.find("n99,"))), HasSubstr("\"regression\""));
  EXPECT_THAT(error_of(spread, with("ignore", Texts{"note"})), HasSubstr("\"regression\""));
}

TEST(TableDataset, AsksWhetherAnIdThatNoFileRepeatsNamesPeople) {
  const InputFolder folder;
  folder.write("ann.csv", "id,x,target\n1,1,a\n2,2,b\n");
  folder.write("bob.csv", "ID,x,target\n1,3,a\n2,4,b\n");
  EXPECT_THAT(input_error_of([&] { read_folder(folder); }), HasSubstr("only count rows"));
  EXPECT_THAT(read_folder(folder, with("ignore", Texts{"id"})).observations.participants,
              ElementsAre("ann", "bob"));
  EXPECT_THAT(read_folder(folder, with("participant", "id")).observations.participants,
              ElementsAre("1", "2"));
}

TEST(TableDataset, ASplitInTimeLeavesOutRowsWithNoTime) {
  const InputFolder folder;
  folder.write("t.csv", "user,date,x,target\nu,2024-01-02,1,a\nu,,2,b\nv,2024-01-01,3,b\n");
  const Options data{{{"task", std::string("classification")}, {"path", Texts{folder.path()}}}};
  Sources sources;
  EXPECT_EQ(read_dataset(data, sources, 1, true).observations.time.size(), 2U);
  EXPECT_EQ(read_dataset(data, sources, 1, false).observations.size(), 3U);
}

TEST(TableDataset, PointsOutIdsAndInputsThatGiveTheTargetAway) {
  std::string text = "row,code,noise,dose,ward,target\n";
  for (int row = 0; row < 40; ++row) {
    text += fmt::format("{0},k{0},{1},{2},w{3},{4}\n", row, row % 7, row % 2 * 900 + row % 3,
                        row % 4, row % 2);
  }
  EXPECT_THAT(suspect_inputs(read(text)),
              ElementsAre(HasSubstr("\"row\" looks like an id"), HasSubstr("\"code\" looks like"),
                          HasSubstr("\"dose\" alone gives"), HasSubstr("\"ward\" alone gives")));
  EXPECT_THAT(suspect_inputs(read(text, with("task", "regression"))),
              Contains(HasSubstr("\"dose\" alone gives")));
}

}  // namespace
}  // namespace gridwalk::table
