// Seeded random histories, in which a shim does everything that it can.

#include <exception>

#include "gtest/gtest.h"
#include "scheduler/books/partition.h"
#include "tests/histories/random_shim.h"
#include "tests/histories/seeds.h"

namespace berth::testing {
namespace {

constexpr int kEvents = 400;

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
  for (const char* kind : {"place",
                           "place gang",
                           "start clock",
                           "replace",
                           "replace elsewhere",
                           "drop",
                           "unreserve",
                           "end waits",
                           "reserve a required node",
                           "wait for nodes",
                           "wait for a limit",
                           "wait for a maximum",
                           "claim nothing",
                           "claim quota",
                           "claim nodes",
                           "claim nodes for gang",
                           "claim nodes late",
                           "crowded out",
                           "preempt",
                           "preempt for gang",
                           "preempt for node",
                           "preempt for quota",
                           "stop a whole gang",
                           "stop work in its own leaf",
                           "stop a scavenger",
                           "stop work after its minimum",
                           "take a queue below its guarantee"}) {
    ExpectReached(kind, tally[kind]);
  }
}

TEST(HistoriesTest, RetriesInRoundsKeepTheLawsAndLeaveNothingUndone) {
  ExpectReached("preempt",
                RunHistories(SchedulerOptions().retry_interval)["preempt"]);
}

TEST(HistoriesTest, NoDeviceIsOverfilledAndNoGangLeavesItsDomain) {
  std::map<std::string, int64_t> tally;
  ForEachSeed([&](uint64_t seed, int& event) {
    RandomShim shim(seed, absl::ZeroDuration(), nullptr, /*machines=*/true);
    for (; event < kEvents; ++event) shim.Act();
    shim.Behave(absl::Minutes(3));
    EXPECT_EQ(shim.Behave(absl::Seconds(30)), 0) << "preemption goes on";
    for (const auto& [kind, count] : shim.cluster().tally())
      tally[kind] += count;
  });
  for (const char* kind :
       {"place on devices", "choose among tiers", "preempt for devices",
        "choose a domain", "stay in a domain", "claim in a domain",
        "preempt in a domain", "wait for lack of room"})
    ExpectReached(kind, tally[kind]);
}

// With and without machines, and with and without answers to wait for.
TEST(HistoriesTest, ControlsKeepTheBooksAndTheLaws) {
  std::map<std::string, int64_t> tally;
  ForEachSeed([&](uint64_t seed, int& event) {
    RandomOutside outside(seed, tally);
    const bool waits = seed % 3 == 1;
    RandomShim shim(
        seed, waits ? SchedulerOptions().retry_interval : absl::ZeroDuration(),
        waits ? &outside : nullptr, /*machines=*/seed % 3 == 2);
    for (; event < kEvents; ++event) {
      if (event % 6 == 0) shim.Administer();
      shim.Act();
      for (const auto& [key, terms] : *shim.cluster().partition().controls)
        ++tally[Describe(key.kind, {})];
    }
    outside.Relent();
    shim.Behave(absl::Minutes(3));
    EXPECT_EQ(shim.Behave(absl::Seconds(30)), 0) << "preemption goes on";
  });
  for (const char* kind : {"cordoned", "paused", "held", "set to priority 0",
                           "moved to ", "cancelled"})
    ExpectReached(kind, tally[kind]);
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
