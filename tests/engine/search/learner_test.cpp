// Samplers that learn, on problems whose answers are known.

#include <algorithm>
#include <numbers>

#include <gmock/gmock.h>

#include "engine/search/elite.hpp"
#include "tests/support/search.hpp"

namespace gridwalk {
namespace {

using ::testing::ElementsAre;
using testing::Search;

Texts learner_names() {
  std::vector<Sampler> learners = samplers();
  std::erase_if(learners, [](const Sampler& sampler) { return sampler.make_learner == nullptr; });
  return names_of(learners);
}

const Setting& best_of(const std::vector<Attempt>& attempts) {
  const auto loss = [](const Attempt& attempt) {
    return attempt.losses.empty() ? HUGE_VAL : attempt.losses.front();
  };
  return std::ranges::min_element(attempts, {}, loss)->proposal.setting;
}

/// Among the second half of the attempts.
double late_share(const std::vector<Attempt>& attempts,
                  const std::function<bool(const Setting&)>& holds) {
  const auto late = std::span(attempts).last(attempts.size() / 2);
  const double count = std::ranges::count_if(
      late, [&](const Attempt& attempt) { return holds(attempt.proposal.setting); });
  return count / late.size();
}

class Learning : public ::testing::TestWithParam<std::tuple<std::string, int>> {
 public:
  Search search{.sampler = std::get<0>(GetParam()),
                .trials = 400,
                .seed = static_cast<std::uint64_t>(std::get<1>(GetParam()))};
};

TEST_P(Learning, FindsTheBottomOfABowlOverEveryKindOfParameter) {
  add_model(search, "bowl",
            {{"real", Range{-5, 5}},
             {"log", Range{.min = 1e-6, .max = 1, .log = true}},
             {"whole", Range{.min = 1, .max = 20, .whole = true}},
             {"listed", Choices{8.0, 1.0, 4.0, 2.0, 16.0}},
             {"word", Choices{std::string("a"), std::string("b"), std::string("c")}}});
  const Setting best = best_of(search.run([](const Trial& trial) -> Attempt {
    const Setting& at = trial.setting;
    return {
        .losses = {std::pow(at.real("real") - 2, 2) + std::pow(std::log10(at.real("log")) + 4, 2) +
                   std::abs(at.real("whole") - 7) / 2 + std::abs(std::log2(at.real("listed")) - 2) +
                   (at.text("word") == "b" ? 0 : 2)}};
  }));
  EXPECT_NEAR(best.real("real"), 2, 0.3);
  EXPECT_NEAR(std::log10(best.real("log")), -4, 0.3);
  EXPECT_EQ(best.real("whole"), 7);
  EXPECT_EQ(best.real("listed"), 4);
  EXPECT_EQ(best.text("word"), "b");
}

TEST_P(Learning, FindsADepthAndAWidthForEachLayer) {
  search.space = {{"networks",
                   {{"model", Choices{std::string("layered")}},
                    {"depth", Choices{1L, 2L, 3L, 4L}},
                    {"width", Range{.min = 4, .max = 1024, .log = true, .whole = true}}}}};
  const Setting best = best_of(search.run([](const Trial& trial) -> Attempt {
    const Integers& widths = trial.setting.integers("widths");
    double loss = 2 * std::abs(std::ssize(widths) - 3);
    for (std::size_t layer = 0; layer < widths.size(); ++layer) {
      loss += std::pow(std::log(widths[layer] / (256.0 / std::pow(4, layer))), 2) / 4;
    }
    return {.losses = {loss}};
  }));
  using ::testing::DoubleNear;
  const Integers& widths = best.integers("widths");
  EXPECT_THAT(std::vector<double>(widths.begin(), widths.end()),
              ElementsAre(DoubleNear(256, 50), DoubleNear(64, 13), DoubleNear(16, 3)));
}

TEST_P(Learning, FavoursAModelThatOnlyWinsOnceItIsTuned) {
  add_model(search, "steady", {{"a", Range{0, 1}}});
  add_model(search, "touchy", {{"a", Range{0, 1}}, {"b", Range{0, 1}}});
  const std::vector<Attempt> attempts = search.run([](const Trial& trial) -> Attempt {
    const Setting& at = trial.setting;
    return {.losses = {trial.model() == "steady"
                           ? 0.1 + at.real("a") / 100
                           : std::hypot(at.real("a") - 0.7, at.real("b") - 0.2)}};
  });
  EXPECT_GT(late_share(attempts, [](const Setting& at) { return at.text("model") == "touchy"; }),
            0.6);
}

TEST_P(Learning, KeepsBlocksOfOneNameApart) {
  const Choices model{std::string("plain")};
  search.space = {{"plain", {{"model", model}, {"x", Range{10, 20}}}},
                  {"plain", {{"model", model}, {"x", Range{-5, 5}}}}};
  const std::vector<Attempt> attempts = search.run([](const Trial& trial) -> Attempt {
    return {.losses = {std::abs(trial.setting.real("x") - 1)}};
  });
  EXPECT_GT(late_share(attempts, [](const Setting& at) { return std::abs(at.real("x") - 1) < 1; }),
            0.4);
}

TEST_P(Learning, LeavesWhereTrialsFail) {
  add_model(search, "cliff", {{"a", Range{0, 1}}, {"b", Range{0, 1}}});
  const auto fails = [](const Setting& at) { return at.real("a") > 0.3; };
  const std::vector<Attempt> attempts = search.run([&](const Trial& trial) {
    const double loss = std::hypot(trial.setting.real("a") - 0.15, trial.setting.real("b") - 0.5);
    return fails(trial.setting) ? Attempt{.ending = Ending::failed} : Attempt{.losses = {loss}};
  });
  EXPECT_LT(late_share(attempts, fails), 0.2);
}

TEST_P(Learning, LearnsFromPrunedTrialsAlone) {
  add_model(search, "slow", {{"a", Range{0, 1}}});
  const auto miss = [](const Setting& at) { return std::abs(at.real("a") - 0.8); };
  const std::vector<Attempt> attempts = search.run([&](const Trial& trial) -> Attempt {
    return {.ending = Ending::pruned, .curve = {{1, miss(trial.setting)}}};
  });
  EXPECT_GT(late_share(attempts, [&](const Setting& at) { return miss(at) < 0.1; }), 0.5);
}

TEST_P(Learning, OutlinesAFrontThatIsAQuarterCircle) {
  add_model(search, "arc", {{"angle", Range{0, 1}}, {"a", Range{-1, 2}}, {"b", Range{-1, 2}}});
  std::vector<Attempt> attempts = search.run([](const Trial& trial) -> Attempt {
    const Setting& at = trial.setting;
    const double radius = 1 + std::pow(at.real("a"), 2) + std::pow(at.real("b"), 2);
    const double angle = at.real("angle") * std::numbers::pi / 2;
    return {.losses = {radius * std::cos(angle), radius * std::sin(angle)}};
  });
  std::ranges::sort(attempts, {}, &Attempt::losses);
  constexpr double corner = 1.2;
  double area = 0;
  double lowest = corner;
  for (const Attempt& attempt : attempts) {
    area += std::max(0.0, corner - attempt.losses[0]) * std::max(0.0, lowest - attempt.losses[1]);
    lowest = std::min(lowest, attempt.losses[1]);
  }
  EXPECT_GT(area, 0.9 * (corner * corner - std::numbers::pi / 4));
}

INSTANTIATE_TEST_SUITE_P(Catalogue, Learning,
                         ::testing::Combine(::testing::ValuesIn(learner_names()),
                                            ::testing::Range(1, 4)));

/// The places in `attempts` of the members, best first.
std::vector<std::size_t> ranking_of(const std::vector<Attempt>& attempts, std::size_t capacity) {
  Elite elite(capacity);
  for (std::size_t place = 0; place < attempts.size(); ++place) {
    elite.add(attempts[place], place, {});
  }
  std::vector<std::size_t> places;
  for (const Elite::Member& member : elite.best(attempts.size())) {
    places.push_back(member.family);
  }
  return places;
}

TEST(Elite, RanksCompleteThenPrunedByHowFarTheyGotAndLeavesOutTheRest) {
  const std::vector<Attempt> attempts{{.ending = Ending::pruned, .curve = {{1, 0.1}}},
                                      {.ending = Ending::failed, .curve = {{1, 0.0}}},
                                      {.ending = Ending::pruned, .curve = {{1, 0.0}, {3, 0.9}}},
                                      {.losses = {5}},
                                      {.losses = {HUGE_VAL}},
                                      {.ending = Ending::pruned, .curve = {{1, 0.5}, {3, 0.4}}},
                                      {.losses = {4}},
                                      {.losses = {5}}};
  EXPECT_THAT(ranking_of(attempts, 10), ElementsAre(6, 7, 3, 5, 2, 0));
  EXPECT_THAT(ranking_of(attempts, 2), ElementsAre(6, 7));
}

TEST(Elite, RanksFrontByFrontAndThenByRoom) {
  // The gaps around (1, 8), (2, 7) and (6, 3) are 0.5, 1 and 1.5.
  const std::vector<Attempt> attempts{
      {.losses = {7, 9}},  {.losses = {1, 8}}, {.losses = {0, 10}},
      {.losses = {6, 3}},  {.losses = {2, 7}}, {.ending = Ending::pruned, .curve = {{1, -1}}},
      {.losses = {10, 0}}, {.losses = {3, 7}}};
  EXPECT_THAT(ranking_of(attempts, 10), ElementsAre(2, 6, 3, 4, 1, 7, 0, 5));
}

TEST(Axis, PlacesValuesByTheirShareOfUniformDraws) {
  EXPECT_NEAR(Axis(Range{.min = 1e-4, .max = 1, .log = true}).coordinate_of(0.1), 0.75, 1e-12);
  const Axis die(Range{.min = 1, .max = 6, .whole = true});
  EXPECT_DOUBLE_EQ(die.snapped(0.2), 0.25);
  EXPECT_DOUBLE_EQ(die.cell_at(0.2), 1.0 / 6);
  EXPECT_EQ(Axis(Choices{10.0, 0.1, 1.0}).value_at(0.9), Value(10.0));
  EXPECT_EQ(Axis(Choices{true, false}).categories(), 2U);
}

TEST(Family, FindsThePointOfItsOwnSettings) {
  const StudyDefinition study = testing::mock_study();
  const Block block{"networks",
                    {{"x", Range{.min = -3, .max = 3, .whole = true}},
                     {"model", Choices{std::string("plain"), std::string("layered")}},
                     {"ending", Choices{std::string("well"), std::string("throw")}},
                     {"depth", Choices{3L, 0L, 1L}},
                     {"width", Range{.min = 1, .max = 99, .log = true, .whole = true}}}};
  EXPECT_EQ(Family(block, study, "plain").axes().size(), 2U);
  const Family family(block, study, "layered");
  ASSERT_EQ(family.axes().size(), 6U);
  Random random(1);
  for (int round = 0; round < 100; ++round) {
    const Point point = family.draw(random);
    EXPECT_THAT(family.point_of(family.setting_at(point)),
                ::testing::Pointwise(::testing::NanSensitiveDoubleEq(), point));
  }
}

}  // namespace
}  // namespace gridwalk
