// Seeded random histories. BERTH_SEEDS=N runs N of each instead of the usual
// few, and BERTH_FIRST_SEED=N starts there.

#include <cstdlib>
#include <exception>

#include "absl/strings/numbers.h"
#include "gtest/gtest.h"
#include "tests/histories/random_shim.h"

namespace berth::testing {
namespace {

constexpr int kEvents = 400;

uint64_t FromEnvironment(const char* name, uint64_t usual) {
  const char* text = std::getenv(name);
  uint64_t value = 0;
  return text != nullptr && absl::SimpleAtoi(text, &value) ? value : usual;
}

constexpr uint64_t kUsualSeeds = 50;

uint64_t Seeds() { return FromEnvironment("BERTH_SEEDS", kUsualSeeds); }

// Fewer seeds than usual, as under the sanitizers, may miss the rare kinds.
void ExpectReached(const char* kind, int64_t count) {
  EXPECT_TRUE(count > 0 || Seeds() < kUsualSeeds)
      << "no history came to " << kind;
  ::testing::Test::RecordProperty(kind, static_cast<int>(count));
}

// Returns how many decisions of each kind there were.
std::map<std::string, int64_t> RunHistories(absl::Duration retry_interval) {
  std::map<std::string, int64_t> tally;
  const uint64_t first = FromEnvironment("BERTH_FIRST_SEED", 1);
  for (uint64_t seed = first; seed < first + Seeds(); ++seed) {
    int event = 0;
    try {
      RandomShim shim(seed, retry_interval);
      for (; event < kEvents; ++event) shim.Act();

      // Long enough for the gangs' timeouts, and for all that those set free.
      shim.Behave(absl::Minutes(3));
      EXPECT_EQ(shim.Behave(absl::Seconds(30)), 0)
          << "preemption goes on, seed " << seed;
      EXPECT_EQ(shim.cluster().NextForReference(), "nothing")
          << "seed " << seed;
      for (const auto& [kind, count] : shim.cluster().tally())
        tally[kind] += count;
    } catch (const std::exception& fault) {
      ADD_FAILURE() << "seed " << seed << ", event " << event << ": "
                    << fault.what();
    }
  }
  return tally;
}

TEST(HistoriesTest, EveryDecisionIsThatOfTheReferenceScheduler) {
  std::map<std::string, int64_t> tally = RunHistories(absl::ZeroDuration());
  for (const char* kind :
       {"place", "place gang", "start clock", "replace", "replace elsewhere",
        "drop", "unreserve", "end waits", "reserve in fragments",
        "reserve when overtaken", "reserve a required node",
        "gang reserve in fragments", "gang reserve when overtaken", "preempt",
        "preempt for gang", "preempt for node", "preempt for quota"}) {
    ExpectReached(kind, tally[kind]);
  }
}

TEST(HistoriesTest, RetriesInRoundsKeepTheLawsAndLeaveNothingUndone) {
  ExpectReached("preempt",
                RunHistories(SchedulerOptions().retry_interval)["preempt"]);
}

TEST(HistoriesTest, LateAndChangingAnswersLoseNoRoomNoTokenAndNoAsk) {
  std::map<std::string, int64_t> tally;
  const uint64_t first = FromEnvironment("BERTH_FIRST_SEED", 1);
  for (uint64_t seed = first; seed < first + Seeds(); ++seed) {
    int event = 0;
    try {
      RandomOutside outside(seed, tally);
      RandomShim shim(seed, SchedulerOptions().retry_interval, &outside);
      for (; event < kEvents; ++event) shim.Act();

      // Whatever was refused must go on once all answers are yes.
      shim.Behave(absl::Seconds(10));
      outside.Relent();
      shim.Behave(absl::Minutes(3));
      EXPECT_EQ(shim.Behave(absl::Seconds(30)), 0)
          << "preemption goes on, seed " << seed;
      EXPECT_EQ(shim.cluster().NextForReference(), "nothing")
          << "seed " << seed;
    } catch (const std::exception& fault) {
      ADD_FAILURE() << "seed " << seed << ", event " << event << ": "
                    << fault.what();
    }
  }
  for (const char* kind :
       {"taken", "refused", "gang in part", "check", "preemption check",
        "granted", "exhausted", "store down", "restored"}) {
    ExpectReached(kind, tally[kind]);
  }
}

}  // namespace
}  // namespace berth::testing
