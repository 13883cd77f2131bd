#include "engine/store/store.hpp"

#include <fstream>

#include <gmock/gmock.h>

#include "engine/store/frames.hpp"
#include "engine/store/temporary_folder.hpp"
#include "engine/study/error.hpp"

namespace gridwalk {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

struct Replay {
  Texts payloads;
  std::vector<std::size_t> damage;
};

Replay replay(std::string_view bytes) {
  Replay result;
  result.damage = read_frames(
      bytes, [&](FrameKind, std::string_view payload) { result.payloads.emplace_back(payload); });
  return result;
}

std::string frames_of(const Texts& payloads, FrameKind kind = FrameKind::record) {
  std::string bytes;
  for (const std::string& payload : payloads) {
    append_frame(bytes, kind, payload);
  }
  return bytes;
}

TEST(Frames, ALastFrameCutAnywhereOrPaddedIsNoDamage) {
  const std::string bytes = frames_of({"one", "two"});
  for (std::size_t size = frames_of({"one"}).size(); size < bytes.size(); ++size) {
    for (const std::size_t zeros : {0, 100}) {
      const Replay result = replay(bytes.substr(0, size) + std::string(zeros, '\0'));
      EXPECT_THAT(result.payloads, ElementsAre("one"));
      EXPECT_TRUE(result.damage.empty());
    }
  }
}

TEST(Frames, AnyFlippedBitCostsItsOwnFrameAndIsReported) {
  const std::size_t start = frames_of({"one"}).size();
  for (std::size_t bit = 0; bit < 8 * frames_of({"two"}).size(); ++bit) {
    std::string bytes = frames_of({"one", "two", "three"});
    bytes[start + bit / 8] ^= static_cast<char>(1U << (bit % 8));
    const Replay result = replay(bytes);
    EXPECT_THAT(result.payloads, ElementsAre("one", "three"));
    EXPECT_THAT(result.damage, ElementsAre(start));
  }
}

class StoreTest : public ::testing::Test {
 public:
  fs::path result() const { return scratch_.path() / "out.h5"; }
  fs::path folder() const { return journal_folder(result()); }

 private:
  TemporaryFolder scratch_;
};

TEST_F(StoreTest, ASecondJobIsRefusedWhileTheFirstLives) {
  const Journal first(folder(), 200ms);
  EXPECT_THAT([&] { Journal(folder(), 200ms); }, ThrowsMessage<InputError>(HasSubstr("in use")));
}

TEST_F(StoreTest, ASilentOwnerOnAnotherHostIsTakenForDead) {
  fs::create_directory(folder());
  std::ofstream(folder() / "000001.segment") << frames_of({"1 elsewhere"}, FrameKind::owner);
  const Journal second(folder(), 10ms);
  EXPECT_EQ(journal_segments(folder()).size(), 2U);
}

TEST_F(StoreTest, AnOwnerThatWasTakenForDeadStopsWriting) {
  const Journal stalled(folder(), 1h);
  stalled.check_ownership();
  const Journal successor(folder(), 10ms);
  EXPECT_THAT([&] { stalled.check_ownership(); },
              ThrowsMessage<std::runtime_error>(HasSubstr("taken over")));
}

TEST_F(StoreTest, AStartThatRecordedNothingLeavesNothing) {
  EXPECT_TRUE(fs::exists(Journal(folder()).folder()));
  EXPECT_FALSE(fs::exists(folder()));
}

RunRecord run_on(std::uint64_t data_hash, const std::string& seed = "1") {
  return {.conditions = {{"seed", seed}}, .sources = {{"a.csv", data_hash, 10}}};
}

TaskRecord scored(double score, bool may_retry = false) {
  return {.trial_key = 5, .may_retry = may_retry, .outcome = {.scores = {{"loss", score}}}};
}

void start(const fs::path& result, const std::vector<Record>& records) {
  Store store(result);
  store.begin(run_on(1));
  for (const Record& record : records) {
    store.record(record);
  }
}

const Trial trial{.key = 5, .number = 3, .setting = {{{"model", std::string("plain")}}}};

TEST_F(StoreTest, ReplayKeepsTheFirstResultThatCounts) {
  start(result(), {run_on(1), trial, scored(9, true)});
  start(result(), {scored(1)});
  start(result(), {scored(2)});
  History history = read_history(result());
  Ledger copy;
  EXPECT_TRUE(copy.replay(history.ledger.compacted()).empty());
  for (Ledger* ledger : {&history.ledger, &copy}) {
    EXPECT_EQ(ledger->find(5)->tasks.at(0).outcome.scores.at("loss"), 1);
    EXPECT_EQ(ledger->next_number(), 4);
  }
}

TEST_F(StoreTest, AWithdrawalRemovesATrialUnlessItHasAResult) {
  start(result(), {run_on(1), trial, scored(9, true), WithdrawalRecord{{5}}});
  EXPECT_TRUE(read_history(result()).ledger.trials().empty());
  start(result(), {trial, scored(1)});
  start(result(), {WithdrawalRecord{{5}}});
  EXPECT_EQ(read_history(result()).ledger.trials().size(), 1U);
}

TEST_F(StoreTest, OtherDataOrConditionsAreRefusedWithTheDifference) {
  start(result(), {run_on(1)});
  EXPECT_THAT([&] { Store(result()).begin(run_on(2)); },
              ThrowsMessage<InputError>(HasSubstr("a.csv has changed")));
  EXPECT_THAT([&] { Store(result()).begin(run_on(1, "2")); },
              ThrowsMessage<InputError>(HasSubstr("there seed is 1, and here 2")));
}

TEST_F(StoreTest, RecordsAreNotMixedInEvenIfTheRunsOwnRecordIsLost) {
  start(result(), {trial, scored(1)});
  EXPECT_THROW(Store(result()).begin(run_on(2)), InputError);
}

TEST_F(StoreTest, EveryKindOfColumnSurvivesTheFile) {
  const std::string wide(300, 'w');
  const Table table{"mixed",
                    {{"z whole", Integers{-1, 1LL << 40}},
                     {"small", SmallIntegers{3, 4}},
                     {"real", Reals{0.1, -1e300}},
                     {"größe", Texts{"", "größe"}},
                     {"wide", Texts{wide, ""}},
                     {"a/b", CodedTexts{{"no", "yes"}, {1, 0}}}}};
  const TextMap attributes{{"format", "gridwalk"}, {"format_version", "1"}};
  write_result_file(result(), {attributes, {table, {"empty", {{"none", Texts{}}}}}}, "bytes");

  const ResultFile file(result());
  EXPECT_EQ(file.attributes(), attributes);
  EXPECT_THAT(file.table_names(), ElementsAre("mixed", "empty"));
  EXPECT_EQ(file.journal(), "bytes");
  const Table read = file.table("mixed");
  EXPECT_EQ(read.columns.front().name, "z whole");
  EXPECT_THAT(read.cells<Integers>("z whole"), ElementsAre(-1, 1LL << 40));
  EXPECT_THAT(read.cells<Integers>("small"), ElementsAre(3, 4));
  EXPECT_THAT(read.cells<Reals>("real"), ElementsAre(0.1, -1e300));
  EXPECT_THAT(read.cells<Texts>("größe"), ElementsAre("", "größe"));
  EXPECT_THAT(read.cells<Texts>("wide"), ElementsAre(wide, ""));
  EXPECT_THAT(read.cells<Texts>("a%2Fb"), ElementsAre("yes", "no"));
  EXPECT_EQ(file.table("empty").rows(), 0U);
}

}  // namespace
}  // namespace gridwalk
