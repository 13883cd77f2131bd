#include <algorithm>
#include <cmath>
#include <sstream>

#include <gmock/gmock.h>

#include "engine/report/ranking.hpp"
#include "engine/report/render.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk {
namespace {

using ::testing::HasSubstr;

TEST(Ranking, SpreadLeavesOutUndefinedScores) {
  const Spread spread = spread_of(Reals{1, NAN, 2, 6});
  EXPECT_DOUBLE_EQ(spread.mean, 3);
  EXPECT_DOUBLE_EQ(spread.sd, std::sqrt(7));
  EXPECT_TRUE(std::isnan(spread_of(Reals{1}).sd));
  EXPECT_TRUE(std::isnan(spread_of(Reals{NAN}).mean));
}

TEST(Ranking, TheFrontIsWhatNothingDominates) {
  Random random(1);
  std::vector<Standing> all(200);
  for (Standing& standing : all) {
    standing.train_seconds = random.uniform();
    standing.merit = std::floor(20 * (standing.train_seconds + random.uniform()));
  }
  const std::vector<Standing> front = pareto_front(all);
  EXPECT_GT(front.size(), 3U);
  for (const Standing& one : all) {
    const bool is_dominated = std::ranges::any_of(all, [&](const Standing& other) {
      return other.merit >= one.merit && other.train_seconds < one.train_seconds;
    });
    EXPECT_EQ(std::ranges::count(front, one.train_seconds, &Standing::train_seconds),
              is_dominated ? 0 : 1);
  }
}

std::string rendered(const Table& table, Format format) {
  std::ostringstream out;
  render(out, table, format);
  return out.str();
}

TEST(Render, ABuiltTableHasMissingCellsAndEveryDigit) {
  TableBuilder builder("t");
  builder.row().set("n", 1L).set("x", 0.1 + 0.2);
  builder.row().set("word", std::string("a,\"b\"")).set("n", true);
  const Table table = builder.finish();
  EXPECT_EQ(rendered(table, Format::csv), "n,x,word\n1,0.30000000000000004,\n1,,\"a,\"\"b\"\"\"\n");
  EXPECT_THAT(rendered(table, Format::json),
              HasSubstr(R"({"n": 1, "x": null, "word": "a,\"b\""})"));
}

TEST(Render, TextStaysText) {
  const auto cell = [](const std::string& text, Format format) {
    return rendered({"t", {{"c", Texts{text}}}}, format);
  };
  for (const std::string formula : {"=cmd()", "+A1", "-2+3", "@SUM(A1)"}) {
    EXPECT_EQ(cell(formula, Format::csv), "c\n'" + formula + "\n");
  }
  EXPECT_EQ(cell("-1", Format::csv), "c\n-1\n");
  EXPECT_EQ(cell("a\033[2Jb", Format::table), "c\na [2Jb\n");
  EXPECT_THAT(cell("<b>|", Format::markdown), HasSubstr("| &lt;b>\\| |"));
  EXPECT_THAT(cell("\\input{a_b}", Format::latex), HasSubstr("\\textbackslash{}input\\{a\\_b\\}"));
}

}  // namespace
}  // namespace gridwalk
