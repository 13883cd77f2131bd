#include <algorithm>
#include <fstream>
#include <set>

#include <gmock/gmock.h>

#include "engine/search/trials.hpp"
#include "engine/spec/spec_reader.hpp"
#include "engine/store/temporary_folder.hpp"
#include "engine/study/error.hpp"
#include "tests/support/mock_study.hpp"

namespace gridwalk {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;

class SpecTest : public ::testing::Test {
 public:
  Spec read(const std::string& text, const Texts& changes = {}, const Texts& only = {}) const {
    std::ofstream(path()) << text;
    return read_spec({.spec = path(), .only = only, .changes = changes}, studies_);
  }

  std::vector<Setting> settings(const std::string& text, const Texts& changes = {},
                                const Texts& only = {}) const {
    std::vector<Setting> all;
    for (const Proposal& proposal : propose(read(text, changes, only), studies_.front())) {
      all.push_back(proposal.setting);
    }
    return all;
  }

  std::string error_of(const std::string& text, const Texts& changes = {}) const {
    try {
      settings(text, changes);
    } catch (const InputError& error) {
      return error.what();
    }
    return "no error";
  }

  std::filesystem::path path() const { return folder_.path() / "spec.toml"; }

 private:
  TemporaryFolder folder_;
  std::vector<StudyDefinition> studies_{testing::mock_study()};
};

const std::string head = "study = 'mock'\n";
const std::string layered = head + "[[space]]\nmodel = 'layered'\n";

TEST_F(SpecTest, FillsInDefaultsAndTheBuiltInBlocks) {
  const std::vector<Setting> all = settings(head);
  ASSERT_EQ(all.size(), 3U);
  EXPECT_EQ(to_text(all[2]), "ending=well gib=0 model=plain seconds=0 threads=1 x=2");
}

TEST_F(SpecTest, ItsResolvedTextReadsBackAsTheSameSpec) {
  const std::string text = layered + "rate = { min = 1e-4, max = 0.1, log = true }\ndraws = 3\n";
  const Texts changes{"seed=7", "data.columns.time=ts", "data.label=a \"b\" # c"};
  const Spec first = read(text, changes);
  EXPECT_EQ(first.data.text("label"), "a \"b\" # c");
  EXPECT_EQ(read(first.text).text, first.text);
  EXPECT_EQ(settings(first.text), settings(text, changes));
}

TEST_F(SpecTest, PathsAreRelativeToWhereTheyWereWritten) {
  const std::string text = head + "[data]\npath = 'a.csv'\n";
  EXPECT_THAT(read(text).data.texts("path"), ElementsAre(path().parent_path() / "a.csv"));
  EXPECT_THAT(read(text, {"data.path=b.csv"}).data.texts("path"),
              ElementsAre(std::filesystem::absolute("b.csv")));
}

TEST_F(SpecTest, ErrorsGiveThePlaceAndTheCause) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases{
      {head + "sed = 1", "line 2", "nearest valid one is 'seed'"},
      {head + "[evaluation]\nfold = 3", "line 3", "nearest valid one is 'folds'"},
      {head + "[evaluation]\nfolds = 0", "line 3", "at least 1"},
      {head + "[evaluation]\nfolds = 'x'", "line 3", "a whole number"},
      {head + "[search]\nsampler = 'rnadom'", "line 3", "'random'"},
      {head + "[search]\ntrials = 5", "line 3", "a grid runs all"},
      {head + "data = 3", "line 2", "[data]"},
      {head + "[space]\nmodel = 'plain'", "line 2", "[[space]]"},
      {head + "[[space]]\nx = 1", "line 2", "no model"},
      {head + "[[space]]\nmodel = 'plian'", "line 3", "'plain'"},
      {head + "[[space]]\nmodel = 'plain'\nrate = 1", "line 4", "unknown plain parameter 'rate'"},
      {layered + "rate = []", "line 4", "no choices"},
      {layered + "rate = nan", "line 4", "finite"},
      {layered + "rate = { min = 2, max = 1 }", "line 4", "empty"},
      {layered + "rate = { min = 0, max = 1, log = true }", "line 4", "above 0"},
      {layered + "rate = { min = -1, max = 1 }", "line 4", "at least 0"},
      {layered + "ending = { min = 0, max = 1 }", "line 4", "no range"},
      {layered + "depth = 2", "line 2", "both depth and width"},
      {layered + "rate = [1,", "line 4", "end-of-file"},
      {head + "a = " + std::string(20'000, '['), "line 2", "at most 10000 characters"},
  };
  for (const auto& [text, place, cause] : cases) {
    EXPECT_THAT(error_of(text), AllOf(HasSubstr("spec.toml: " + place), HasSubstr(cause))) << text;
  }
  EXPECT_THAT(error_of(head, {"space.plain.xx=1"}),
              AllOf(HasSubstr("--set space.plain.xx=1"), HasSubstr("'x'")));
  EXPECT_THAT(error_of(head, {"space.plan.x=1"}), HasSubstr("'plain'"));
  EXPECT_THAT(error_of(head, {"seed"}), HasSubstr("KEY=VALUE"));
  EXPECT_THAT(error_of(layered + "rate = { min = 0.0, max = 1 }\ndraws = 9000000000"),
              HasSubstr("the limit is 1000000"));
}

TEST_F(SpecTest, ChangesTakeListsWithOrWithoutQuotes) {
  EXPECT_EQ(settings(head, {"space.plain.x=[5,6]"}).size(), 2U);
  EXPECT_EQ(settings(head, {"space.*.ending=[well, throw]"}).size(), 6U);
}

TEST_F(SpecTest, ChangesTakeFractionsWithNoLeadingZero) {
  const auto spec_with = [&](const std::string& value) {
    return read(head, {"space.plain.x=" + value}).text;
  };
  EXPECT_EQ(spec_with(".5"), spec_with("0.5"));
  EXPECT_EQ(spec_with("[.1,.2, .3,1]"), spec_with("[0.1,0.2,0.3,1]"));
  EXPECT_EQ(spec_with("{min=.1,max=1}"), spec_with("{min=0.1,max=1}"));
  EXPECT_EQ(read(head, {"space.plain.name=.5#a"}).space[0].name, ".5#a");
}

TEST_F(SpecTest, AListOfListsIsAChoiceAndAPlainListIsOneValue) {
  EXPECT_THAT(settings(layered + "widths = [4, 2]").at(0).integers("widths"), ElementsAre(4, 2));
  const std::vector<Setting> all = settings(layered + "widths = [[4], [4, 2]]");
  ASSERT_EQ(all.size(), 2U);
  EXPECT_EQ(all[1].integer("depth"), 2);
}

TEST_F(SpecTest, AGridDrawsEachLayerAndKeepsItsDrawsWhenWidened) {
  const std::string text = layered + "width = { min = 10, max = 4999 }\n";
  const std::vector<Setting> narrow = settings(text + "depth = [2, 3]\ndraws = 4");
  ASSERT_EQ(narrow.size(), 8U);
  std::set<std::int64_t> widths;
  for (const Setting& setting : narrow) {
    widths.insert(setting.integers("widths").begin(), setting.integers("widths").end());
  }
  EXPECT_EQ(widths.size(), 4U * 2 + 4 * 3);
  EXPECT_THAT(settings(text + "depth = [1, 3, 2]\ndraws = 6"), IsSupersetOf(narrow));
}

TEST_F(SpecTest, RandomDrawsFollowTheirRanges) {
  const std::vector<Setting> all =
      settings(layered + "x = { min = 1, max = 3 }\nrate = { min = 1e-4, max = 1.0, log = true }",
               {"search.sampler=random", "search.trials=3000"});
  const auto count = [&](const auto& holds) { return std::ranges::count_if(all, holds); };
  for (const double whole : {1, 2, 3}) {
    EXPECT_NEAR(count([&](const Setting& one) { return one.real("x") == whole; }), 1000, 100);
  }
  EXPECT_NEAR(count([](const Setting& one) { return one.real("rate") < 1e-2; }), 1500, 110);
}

TEST_F(SpecTest, ARandomSearchGrowsByAppendingAndEndsWithItsSpace) {
  const std::string text = layered + "rate = { min = 0.0, max = 1 }";
  std::vector<Setting> longer = settings(text, {"search.sampler=random", "search.trials=20"});
  longer.resize(5);
  EXPECT_EQ(longer, settings(text, {"search.sampler=random", "search.trials=5"}));
  EXPECT_EQ(settings(head, {"search.sampler=random"}).size(), 3U);
}

TEST_F(SpecTest, OnlyKeepsTheNamedBlocks) {
  const std::string text = layered + "[[space]]\nname = 'both'\nmodel = ['plain', 'layered']\n";
  EXPECT_EQ(settings(text, {}, {"both"}).size(), 2U);
  EXPECT_THROW(settings(text, {}, {"none"}), InputError);
}

}  // namespace
}  // namespace gridwalk
