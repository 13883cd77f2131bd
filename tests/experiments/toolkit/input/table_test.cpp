#include "experiments/toolkit/input/table.hpp"

#include <cmath>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "experiments/toolkit/input/dictionary.hpp"
#include "experiments/toolkit/input/participants.hpp"
#include "kernels/core/random.hpp"
#include "tests/support/input_files.hpp"

namespace gridwalk {
namespace {

using namespace std::string_view_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using Cells = std::vector<Texts>;

constexpr Role steps_role{"steps", "steps step_count"};

void append_rows(RowCursor row, Cells& cells) {
  while (row.next()) {
    cells.emplace_back();
    for (std::size_t column = 0; column < row.size(); ++column) {
      cells.back().emplace_back(row.text(column));
    }
  }
}

Cells cells_of(const std::string& text, TableLayout layout = {}) {
  const DataOptions options;
  const TextTable table("t.csv", text, options, layout);
  Cells cells;
  append_rows(table.rows(), cells);
  return cells;
}

/// "participant=steps " for each row.
std::string steps_of(const std::string& text, const DataOptions& options = {}) {
  const TextTable table("t.csv", text, options);
  const ParticipantReader participants(table);
  const std::size_t steps = table.column(steps_role);
  std::string found;
  for (RowCursor row = table.rows(); row.next();) {
    found += fmt::format("{}={} ", participants.read(row), row.number(steps));
  }
  return found;
}

std::string error_of(const std::string& text) {
  return input_error_of([&] { steps_of(text); });
}

TEST(TextTable, ReadsTheSameFromFilesAsPeopleSaveThem) {
  for (const char* text : {
           "id,steps\n007,1234.5\n08,-2\n",
           "id,steps\r\n007,1234.5\r\n08,-2",
           "id,steps\r007,1234.5\r08,-2\r",
           "id;steps\n007;1234,5\n08;-2\n",
           "id;steps\n007;1.234,5\n08;-2,0\n",
           "id;steps\n007;1\u00a0234,5\n08;\u22122\n",
           "id\tsteps\n007\t1.2345e3\n08\t-2\n",
           "id|steps\n007|+1234.5\n08|-2\n",
           "\"id\",\"steps\"\n\"007\",\"1,234.5\"\n\"08\",\"-2\"\n",
           " ID , Step Count \n 007 , 1234.5\n\n   \n08, \"-2\" \n,\n",
           "id,steps,\n007,1234.5,\n08,-2,\n",
           "id,steps\n007,1234.5,\n\n08,-2,\n\n",
           "Steps report,\n,\nid,steps\n007,1234.5\n08,-2\n",
           "Report, May 2016\n\nid;steps;x\n007;1234,5;1\n08;-2;1\n",
           "sep=;\nid;steps\n007;1234.5\n08;-2\n",
           "# from: a, b\n# by: c\nsteps,note,id\n1234.5,\"a\n\"\"b\"\"\",007\n-2,,08\n",
           ",id,steps\n0,007,1234.5\n1,08,-2\n",
           "id,place,steps\n007,near[a; b; ],1234.5\n08,near[c; d; ],-2\n",
       }) {
    EXPECT_EQ(steps_of(text), "007=1234.5 08=-2 ") << text;
  }
}

TEST(TextTable, TakesTheUsualSpellingsOfMissing) {
  for (const char* cell : {"", "NA", "n/a", "NaN", "NULL", "None", "#N/A", "-", "?", "."}) {
    EXPECT_EQ(steps_of(fmt::format("id,steps\nNat,{}\n", cell)), "Nat=nan ") << cell;
  }
}

TEST(TextTable, SettlesTheDecimalMarkByTheWholeFile) {
  EXPECT_EQ(steps_of("id;steps\na;1.234\nb;2,5\n"), "a=1234 b=2.5 ");
  EXPECT_EQ(steps_of("id;steps\na;1.234\nb;2.5\n"), "a=1.234 b=2.5 ");
  EXPECT_EQ(steps_of("id;steps;km\na;1,234;0,5\n"), "a=1.234 ");
  EXPECT_EQ(steps_of("id,steps,km\na,\"1,234\",0.5\n"), "a=1234 ");
  EXPECT_EQ(steps_of("id,steps\na,1.234\n"), "a=1.234 ");
  EXPECT_THAT(error_of("id;steps\na;1.234\nb;7\n"), HasSubstr("set data.decimal_mark"));
  EXPECT_THAT(error_of("id,steps\na,\"1,234\"\n"), HasSubstr("may be 1234 or 1.234"));
  EXPECT_EQ(steps_of("id;steps\na;1.234\n", {.decimal_mark = DecimalMark::comma}), "a=1234 ");
}

TEST(TextTable, NamesTheFileLineColumnAndCause) {
  EXPECT_EQ(error_of("id,steps\r\n\r\n\"a\r\nb\",1\r\nc,about 5\r\n"),
            "t.csv: line 5, column 2 \"steps\": \"about 5\" is not a number");
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"id,steps\na,inf\n", "\"inf\" is not a number"},
           {"id,steps\na,1 2\n", "\"1 2\" is not a number"},
           {"id,steps\na,1\nb",
            "line 3, column 2 \"steps\": the row ends after 1 of 2 columns; "
            "the file is cut off"},
           {"id,steps\na,1\nb,\"2", "line 3, column 2 \"steps\": a quote opens and never closes"},
           {"id,steps\n\"a\"b,1\n", "line 2, column 1 \"id\": text follows a closing quote"},
           {"id,steps\na,1\nb,2,5\n", "line 3, column 3: the table has only 2 columns"},
           {"id,steps\nNA,1\n", "line 2, column 1 \"id\": the participant is missing"},
           {"id,steps\nJos\xe9,1\n", "is not UTF-8"},
           {"id,count\na,1\n", "name it with data.columns.steps. The header has \"id\", \"count\""},
           {"id,Steps,STEPS\na,1,2\n", "columns 2 and 3 are both named"},
           {"1,2\n3,4\n", "line 1 holds values"},
           {"\n\n", "the file is empty"},
       }) {
    EXPECT_THAT(error_of(text), HasSubstr(cause));
  }
}

TEST(TextTable, RefusesRowsPastTheLimits) {
  EXPECT_THAT(error_of("id,steps\na," + std::string(most_record_bytes, '1')),
              HasSubstr("limit of 16 MiB"));
  EXPECT_THAT(error_of(std::string(most_columns, ',') + "x\n"), HasSubstr("100,000 columns"));
}

TEST(TextTable, ReadsRaggedAndHeaderlessFilesWhereAllowed) {
  using Header = TableLayout::Header;
  EXPECT_EQ(cells_of("u0\nu1,A 1,B 2\nu2,C\n", {.header = Header::absent, .ragged = true}),
            (Cells{{"u0"}, {"u1", "A 1", "B 2"}, {"u2", "C"}}));
  EXPECT_EQ(cells_of("a,b,c\n1,2\n", {.ragged = true}), (Cells{{"1", "2"}}));
  for (const std::string header : {"", "time,place\n", "0,1\n"}) {
    EXPECT_EQ(cells_of(header + "2013-01-05 17:44:31,Cafe\n", {.header = Header::optional}),
              (Cells{{"2013-01-05 17:44:31", "Cafe"}}));
  }
}

TEST(TextTable, FindsColumnsByTheNamesInTheSpec) {
  const Options data{{{"columns", TextMap{{"steps", "N"}, {"participant", "who"}}}}};
  const DataOptions options = read_data_options(data, {steps_role});
  EXPECT_EQ(steps_of("id,who,steps,n\n1,a,2,3\n", options), "a=3 ");
  EXPECT_THAT(input_error_of([&] { steps_of("id,n\n1,3\n", options); }),
              HasSubstr("no column \"who\", which data.columns.participant names"));
  EXPECT_THAT(input_error_of([&] { read_data_options(data); }), HasSubstr("'steps'"));
}

/// Fills `cell`, and gives it as a file would hold it.
std::string invent_cell(std::string& cell, Random& random) {
  const bool quoted = random.chance(0.3);
  const std::string_view letters = quoted ? "x\",;\t|\n\r " : "xy1";
  std::string escaped;
  for (auto left = random.below(6); left > 0; --left) {
    cell += letters[random.below(letters.size())];
    escaped.append(cell.back() == '"' ? 2 : 1, cell.back());
  }
  cell = fmt::format("<{}>", cell);
  return fmt::format("{0}<{1}>{0}", quoted ? "\"" : "", escaped);
}

TEST(TextTable, GivesBackAnyCellsWrittenWithQuotesWholeOrInParts) {
  Random random(1);
  for (int round = 0; round < 200; ++round) {
    const char separator = ",;\t|"[random.below(4)];
    const char* line_end = std::array{"\n", "\r\n", "\r"}[random.below(3)];
    std::string text = fmt::format("a{0}b{0}c{1}", separator, line_end);
    Cells written(1 + random.below(30), Texts(3));
    for (Texts& cells : written) {
      for (std::string& cell : cells) {
        text += invent_cell(cell, random);
        text += &cell == &cells.back() ? line_end : std::string(1, separator);
      }
    }
    const DataOptions options;
    const TextTable table("t.csv", text, options);
    Cells joined;
    for (const RowCursor& part : table.parts(1 + random.below(60))) {
      append_rows(part, joined);
    }
    ASSERT_EQ(cells_of(text), written) << text;
    ASSERT_EQ(joined, written) << text;
  }
}

TEST(TextTable, AnswersAnyBytesWithRowsOrAnInputError) {
  Random random(2);
  int read = 0;
  for (int round = 0; round < 3'000; ++round) {
    std::string text = "id,steps\na,1.5\n\"b\",2\n";
    for (auto edits = 1 + random.below(4); edits > 0; --edits) {
      constexpr std::string_view letters = "\",;\t\n\r .-e1#\xff";
      text[random.below(text.size())] = letters[random.below(letters.size())];
    }
    const std::string message = error_of(text);
    read += message == "no error" ? 1 : 0;
    ASSERT_TRUE(message == "no error" || message.starts_with("t.csv: ")) << message;
  }
  EXPECT_GT(read, 30);
}

TEST(TextTable, ReadsEachNumberAsTheStandardLibraryDoes) {
  Random random(3);
  std::string text = "x;y\n";
  for (int row = 0; row < 20'000; ++row) {
    std::string cell = random.chance(0.3) ? "-" : "";
    const std::size_t digits = 1 + random.below(random.chance(0.8) ? 9 : 20);
    const std::size_t point = random.below(digits + 2);
    for (std::size_t place = 0; place < digits; ++place) {
      cell += fmt::format("{}{}", place == point ? "." : "", random.below(10));
    }
    text += cell + ";";
    std::ranges::replace(cell, '.', ',');
    text += cell + "\n";
  }
  const DataOptions options;
  const TextTable table("t.csv", text, options);
  // A cursor for each column, so that each keeps to its own decimal mark.
  RowCursor commas = table.rows();
  for (RowCursor points = table.rows(); points.next() && commas.next();) {
    const double expected = std::stod(std::string(points.text(0)));
    ASSERT_EQ(points.number(0), expected) << points.text(0);
    ASSERT_EQ(commas.number(1), expected) << commas.text(1);
  }
}

TEST(Files, UnpacksGzipAndDropsTheByteOrderMark) {
  // gzip -n of a byte-order mark and "id,steps\na,1\n".
  constexpr auto packed =
      "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x7b\xbf\x7b\x7f\x66\x8a\x4e\x71\x49\x6a"
      "\x41\x31\x57\xa2\x8e\x21\x17\x00\xcf\x4a\xad\x9c\x10\x00\x00\x00"sv;
  const InputFolder folder;
  EXPECT_EQ(read_text(folder.write("a.csv.gz", packed)), "id,steps\na,1\n");
  for (std::size_t size = 2; size < packed.size(); ++size) {
    const auto cut = folder.write("cut.csv.gz", packed.substr(0, size));
    EXPECT_THAT(input_error_of([&] { read_text(cut); }), HasSubstr("cut off")) << size;
  }
  const auto wide = folder.write("wide.csv", "\xff\xfei\0d\0"sv);
  EXPECT_THAT(input_error_of([&] { read_text(wide); }), HasSubstr("save it as CSV in UTF-8"));
}

TEST(Files, PassesOverOtherFilesInAFolderButNotNamedOnes) {
  const InputFolder folder;
  const auto first = folder.write("a_minuteStepsNarrow_20190730_20230830.csv", "steps\n1\n");
  folder.write("deep/b.TSV", "steps\n2\n");
  folder.write(".hidden/c.csv", "steps\n3\n");
  folder.write("photo.png", "steps\n4\n");
  const auto notes = folder.write("notes.txt", "Worn on the left wrist\n");
  const DataOptions options;
  Sources sources;
  Texts people;
  const auto read_all = [&](const std::vector<std::filesystem::path>& paths) {
    const auto files = find_files(paths);
    people.assign(files.size(), "");
    return for_each_table(files, options, sources, 2, [&](std::size_t index, const auto& table) {
      table.column(steps_role);
      people[index] = participant_of_file(table.path(), options);
    });
  };
  EXPECT_THAT(read_all({folder.path(), first}), ElementsAre(HasSubstr("notes.txt: there is no")));
  EXPECT_THAT(people, ElementsAre("a", "b", ""));
  EXPECT_EQ(sources.sorted().size(), 2);
  EXPECT_THAT(input_error_of([&] { read_all({first, notes}); }), HasSubstr("no steps column"));
  EXPECT_THAT(input_error_of([&] { read_all({folder.path() / "x"}); }), HasSubstr("no such file"));
}

TEST(Files, GiveTheParticipantByAPattern) {
  EXPECT_EQ(participant_of_file("x/HUPA0001P.csv.gz", {}), "HUPA0001P");
  EXPECT_EQ(participant_of_file("x/steps_007.csv", {.participant_pattern = R"(_(\d+))"}), "007");
  EXPECT_EQ(participant_of_file("x/steps_007.csv", {.participant_pattern = R"(\d+)"}), "007");
  EXPECT_THROW(participant_of_file("a.csv", {.participant_pattern = R"(\d+)"}), UnfitTable);
  EXPECT_THROW(participant_of_file("a.csv", {.participant_pattern = "("}), InputError);
}

TEST(Dictionary, MergesAndSorts) {
  Dictionary first;
  Dictionary second;
  for (const char* name : {"c", "a", "a", "c"}) {
    first.code(name);
  }
  second.code("b");
  second.code("c");
  EXPECT_THAT(first.merge(second), ElementsAre(2, 0));
  EXPECT_THAT(first.sort(), ElementsAre(2, 0, 1));
  EXPECT_THAT(first.names(), ElementsAre("a", "b", "c"));
  EXPECT_EQ(first.code("c"), 2);
}

}  // namespace
}  // namespace gridwalk
