// What every sampler and pruner in the catalogues must do, in every pairing.

#include <algorithm>
#include <ranges>
#include <set>

#include <gmock/gmock.h>

#include "tests/support/search.hpp"

namespace gridwalk {
namespace {

using ::testing::AllOf;
using ::testing::AnyOf;
using ::testing::Each;
using ::testing::Ge;
using ::testing::Le;
using testing::Search;

Choices words(const Texts& texts) {
  return {texts.begin(), texts.end()};
}

/// Choices of every kind, ranges of every kind, and keys that only some settings have.
std::vector<Block> awkward_space() {
  return {{.name = "both",
           .domains = {{"model", words({"plain", "layered"})},
                       {"x", Range{-2, 3}},
                       {"ending", words({"well", "throw"})},
                       {"depth", Range{.min = 0, .max = 3, .whole = true}},
                       {"width", Range{.min = 2, .max = 500, .log = true, .whole = true}},
                       {"rate", Range{.min = 1e-4, .max = 0.1, .log = true}}},
           .draws = 20},
          {.name = "listed",
           .domains = {{"model", words({"layered"})},
                       {"x", Choices{2.0, -1.0, 0.5}},
                       {"gib", Range{1, 1}},
                       {"threads", Range{.min = 1, .max = 4, .whole = true}},
                       {"widths", Choices{Integers{4}, Integers{8, 2}}}},
           .draws = 5},
          {.name = "lone", .domains = {{"model", words({"plain"})}, {"x", Choices{3.0}}}}};
}

/// Trains for nine epochs, as a study would, with a loss that falls to (x - 1)².
Attempt train(const Trial& trial) {
  if (trial.setting.text("ending") == "throw") {
    return {.ending = Ending::failed};
  }
  const double loss = std::pow(trial.setting.real("x") - 1, 2);
  Attempt attempt;
  for (const auto& [rung, worst] : trial.pruning.worst_allowed) {
    const bool is_reached = rung <= 9 || rung == whole_fold;
    if (is_reached && !trial.pruning.passes(rung, {{"loss", loss + 1.0 / rung}}, attempt.curve)) {
      attempt.ending = Ending::pruned;
      return attempt;
    }
  }
  attempt.losses = {loss};
  return attempt;
}

Texts settings_of(std::span<const Attempt> attempts) {
  Texts settings;
  for (const Attempt& attempt : attempts) {
    settings.push_back(to_text(attempt.proposal.setting));
  }
  return settings;
}

std::size_t count_different(const Texts& texts) {
  return std::set(texts.begin(), texts.end()).size();
}

class Contract : public ::testing::TestWithParam<std::tuple<std::string, std::string>> {
 public:
  Search search{.space = awkward_space(),
                .sampler = std::get<0>(GetParam()),
                .pruner = std::get<1>(GetParam()),
                .trials = 111};
};

TEST_P(Contract, GivesDifferentSettingsFromEveryBlock) {
  const std::vector<Attempt> attempts = search.run(train);
  // A grid repeats itself where a model lacks the key that varies.
  EXPECT_THAT(std::ssize(attempts), AllOf(Ge(100), Le(search.trials)));
  EXPECT_EQ(count_different(settings_of(attempts)), attempts.size());
  std::set<std::string> blocks;
  for (const Attempt& attempt : attempts) {
    blocks.insert(attempt.proposal.block);
  }
  EXPECT_EQ(blocks.size(), search.space.size());
}

TEST_P(Contract, StaysInsideTheSpace) {
  for (const Attempt& attempt : search.run(train)) {
    const auto& [block, setting] = attempt.proposal;
    SCOPED_TRACE(to_text(setting));
    const bool is_layered = setting.text("model") == "layered";
    EXPECT_EQ(setting.has("rate"), is_layered);
    EXPECT_EQ(setting.has("widths"), is_layered);
    EXPECT_THAT(setting.real("x"), AllOf(Ge(-2), Le(3)));
    if (block == "listed") {
      EXPECT_THAT(setting.real("x"), AnyOf(2, -1, 0.5));
      EXPECT_THAT(setting.integer("threads"), AllOf(Ge(1), Le(4)));
      EXPECT_THAT(setting.integers("widths"), AnyOf(Integers{4}, Integers{8, 2}));
      EXPECT_EQ(setting.real("gib"), 1);
    } else if (is_layered) {
      EXPECT_THAT(setting.real("rate"), AllOf(Ge(1e-4), Le(0.1)));
      EXPECT_THAT(setting.integers("widths"), Each(AllOf(Ge(2), Le(500))));
      EXPECT_THAT(setting.integer("depth"), AllOf(Le(3), std::ssize(setting.integers("widths"))));
    }
  }
}

TEST_P(Contract, RepeatsItselfFromOneSeedAndNotFromAnother) {
  const Texts first = settings_of(search.run(train));
  EXPECT_EQ(settings_of(search.run(train)), first);
  search.seed = 2;
  EXPECT_NE(settings_of(search.run(train)), first);
}

TEST_P(Contract, ContinuesTheSameSearchWhenGivenMoreTrials) {
  const Texts shorter = settings_of(search.run(train));
  search.trials *= 2;
  const std::vector<Attempt> longer = search.run(train);
  EXPECT_EQ(settings_of(std::span(longer).first(shorter.size())), shorter);
}

TEST_P(Contract, IsBlindToResultsWithinTheLag) {
  constexpr std::int64_t first_changed = 60;
  const auto plans_with = [&](double later_loss) {
    std::vector<std::pair<std::string, RungLosses>> plans;
    search.run([&](const Trial& trial) {
      plans.emplace_back(to_text(trial.setting), trial.pruning.worst_allowed);
      Attempt attempt = train(trial);
      if (std::ssize(plans) > first_changed) {
        attempt.ending = Ending::complete;
        attempt.losses = {later_loss};
        std::ranges::fill(std::views::values(attempt.curve), later_loss);
      }
      return attempt;
    });
    plans.resize(first_changed + search.lag);
    return plans;
  };
  EXPECT_EQ(plans_with(-100), plans_with(100));
}

TEST_P(Contract, TriesEachSettingOfASmallSpaceOnce) {
  const std::map<std::string, Domain> domains{{"model", words({"plain", "layered"})},
                                              {"x", Choices{0.0, 1.0, 2.0, 3.0, 4.0, 5.0}},
                                              {"rate", Choices{0.1, 0.2, 0.3, 0.4}}};
  search.space = {{"small", domains}, {"twin", domains}};
  const Texts settings = settings_of(search.run(train));
  EXPECT_EQ(settings.size(), 6U + 6 * 4);
  EXPECT_EQ(count_different(settings), settings.size());
}

TEST_P(Contract, GoesOnWhateverTheResults) {
  const std::size_t usual = search.run(train).size();
  for (const Attempt& result : std::vector<Attempt>{{.ending = Ending::failed},
                                                    {.ending = Ending::pruned},
                                                    {.losses = {0}},
                                                    {.losses = {HUGE_VAL}},
                                                    {.losses = {-HUGE_VAL, HUGE_VAL}},
                                                    {.losses = {1e308, -1e308, 0}}}) {
    EXPECT_EQ(search.run([&](const Trial&) { return result; }).size(), usual);
  }
}

TEST_P(Contract, NeverPrunesATrialThatLeadsAtEveryRung) {
  double nearest = HUGE_VAL;
  std::size_t pruned = 0;
  for (const Attempt& attempt : search.run(train)) {
    const double distance = std::abs(attempt.proposal.setting.real("x") - 1);
    if (attempt.ending == Ending::pruned) {
      EXPECT_GT(distance, nearest);
      ++pruned;
    } else if (attempt.ending == Ending::complete) {
      nearest = std::min(nearest, distance);
    }
  }
  EXPECT_EQ(pruned > 0, search.pruner != "none");
}

INSTANTIATE_TEST_SUITE_P(Catalogues, Contract,
                         ::testing::Combine(::testing::ValuesIn(names_of(samplers())),
                                            ::testing::ValuesIn(names_of(pruners()))),
                         [](const auto& test) {
                           return std::get<0>(test.param) + "_" + std::get<1>(test.param);
                         });

}  // namespace
}  // namespace gridwalk
