// Seeded random histories. BERTH_SEEDS=N runs N of each instead of the usual
// few, and BERTH_FIRST_SEED=N starts there.

#include <cstdlib>
#include <exception>

#include "absl/functional/function_ref.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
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

// Gives `run` each seed, and a count of events to keep for the failure message.
void ForEachSeed(absl::FunctionRef<void(uint64_t seed, int& event)> run) {
  const uint64_t first = FromEnvironment("BERTH_FIRST_SEED", 1);
  for (uint64_t seed = first; seed < first + Seeds(); ++seed) {
    SCOPED_TRACE(absl::StrCat("repeat it with BERTH_FIRST_SEED=", seed,
                              " BERTH_SEEDS=1"));
    int event = 0;
    try {
      run(seed, event);
    } catch (const std::exception& fault) {
      ADD_FAILURE() << "event " << event << ": " << fault.what();
    }
  }
}

void ExpectToComeToRest(RandomShim& shim) {
  // Long enough for the gangs' timeouts, and for all that those set free.
  shim.Behave(absl::Minutes(3));
  EXPECT_EQ(shim.Behave(absl::Seconds(30)), 0) << "preemption goes on";
  EXPECT_EQ(shim.cluster().NextForReference(), "nothing");
}

// Returns how many decisions of each kind there were.
std::map<std::string, int64_t> RunHistories(absl::Duration retry_interval) {
  std::map<std::string, int64_t> tally;
  ForEachSeed([&](uint64_t seed, int& event) {
    RandomShim shim(seed, retry_interval);
    for (; event < kEvents; ++event) shim.Act();
    ExpectToComeToRest(shim);
    for (const auto& [kind, count] : shim.cluster().tally())
      tally[kind] += count;
  });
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
  ForEachSeed([&](uint64_t seed, int& event) {
    RandomOutside outside(seed, tally);
    RandomShim shim(seed, SchedulerOptions().retry_interval, &outside);
    for (; event < kEvents; ++event) shim.Act();

    // Whatever was refused must go on once all answers are yes.
    shim.Behave(absl::Seconds(10));
    outside.Relent();
    ExpectToComeToRest(shim);
  });
  for (const char* kind :
       {"taken", "refused", "gang in part", "check", "preemption check",
        "granted", "exhausted", "store down", "restored"}) {
    ExpectReached(kind, tally[kind]);
  }
}

}  // namespace
}  // namespace berth::testing
