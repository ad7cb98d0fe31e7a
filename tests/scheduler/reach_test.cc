#include "scheduler/model/reach.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

Resource CoresAndMemory(int64_t cores, int64_t memory) {
  Resource size;
  size.Set(TypeId{0}, cores);
  size.Set(TypeId{1}, memory);
  return size;
}

TEST(ReachTest, SizesThatAreLargeInDifferentTypesDoNotPassForASmallOne) {
  LeastSizes sizes(Sketch(CoresAndMemory(8, 1)), {TypeId{0}, 8});
  sizes.Merge({Sketch(CoresAndMemory(1, 8)), {TypeId{1}, 8}});
  EXPECT_FALSE(sizes.FitsIn(Sketch(CoresAndMemory(7, 7))));
  EXPECT_TRUE(sizes.FitsIn(Sketch(CoresAndMemory(8, 1))));
  EXPECT_TRUE(sizes.FitsIn(Sketch(CoresAndMemory(1, 8))));
}

TEST(ReachTest, NoBoundRulesOutASizeThatFitsARoom) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    // None of these includes another, and they are more than a Reach keeps.
    std::vector<int64_t> cores(40);
    std::iota(cores.begin(), cores.end(), 1);
    std::ranges::shuffle(cores, random);
    Reach reach(0, 0);
    for (const int64_t count : cores)
      reach.Add(Sketch(CoresAndMemory(count, 41 - count)));

    // A sketch has no place for the last of these types.
    Resource size = CoresAndMemory(cores[round % 40], 41 - cores[round % 40]);
    size.Set(TypeId{9}, 1);
    const TypeId lead = std::array{TypeId{0}, TypeId{1}, TypeId{9}}[round % 3];
    LeastSizes sizes(Sketch(size), {lead, size.Get(lead)});
    sizes.Merge({Sketch(CoresAndMemory(99, 1)), {TypeId{0}, 99}});
    EXPECT_TRUE(reach.Includes(sizes)) << round;
    EXPECT_FALSE(reach.Includes(Sketch(CoresAndMemory(41, 1)))) << round;
  }
}

// On a full node, one core is held at priority 0 and seven at 5. 300 asks of as
// many sizes, all above a core, are old enough to preempt.
class ManySizes : public TestCluster {
 public:
  ManySizes(const std::string& queues, const std::string& leaf,
            int32_t priority)
      : TestCluster(Queues(queues + ", {name: b}")) {
    AddApp("needy", leaf);
    AddApp("hog", "root.b");
    AddNode("n1", "vcore=8");
    Replay("hog", "low", "n1", "vcore=1");
    Replay("hog", "high", "n1", "vcore=7", {.priority = 5});
    AllocationUpdate update;
    for (int i = 1; i <= 300; ++i)
      update.allocations.push_back(
          MakeAsk("needy", absl::StrCat("k", i),
                  absl::StrCat("vcore=", 1000 + i, "m"), Old(priority), now()));
    Take();
    Send(std::move(update));
  }

  static AskOptions Old(int32_t priority) {
    return {.priority = priority,
            .age = absl::Minutes(1),
            .traits = {.allow_preempt_other = true}};
  }

  // In the round that follows a change.
  uint64_t AttemptsInARound() {
    const uint64_t& attempts =
        context().journal().samples[Phase::kPreemptionAttempt].turns;
    const uint64_t before = attempts;
    AddNode("n2", "vcore=1m");
    Advance(absl::Seconds(1));
    return attempts - before;
  }
};

TEST(ReachTest, OneFailureAnswersForAllSizesThatTheLawsPutOutOfReach) {
  const std::string eight = "resources: {guaranteed: {vcore: 8}}";
  const std::string one = "resources: {guaranteed: {vcore: 1}}";
  const std::tuple<std::string, std::string, int32_t> cases[] = {
      // By Priority, and by Entitled at the leaf and above it.
      {"{name: a, " + eight + "}", "root.a", 0},
      {"{name: a, " + one + "}", "root.a", 5},
      {"{name: a, " + one + ", queues: [{name: x}]}", "root.a.x", 5}};
  for (const auto& [queues, leaf, priority] : cases) {
    SCOPED_TRACE(queues);
    ManySizes cluster(queues, leaf, priority);
    EXPECT_LE(cluster.AttemptsInARound(), 10);
    EXPECT_THAT(cluster.Take(), IsEmpty());

    cluster.Ask("needy", "small", "vcore=1", ManySizes::Old(priority));
    EXPECT_THAT(cluster.Take(), ElementsAre(HasSubstr("released hog/low")));
  }
}

TEST(ReachTest, TheReachOfOnePriorityDoesNotHoldBackAHigher) {
  ManySizes cluster("{name: a, resources: {guaranteed: {vcore: 8}}}", "root.a",
                    0);
  cluster.Ask("needy", "urgent", "vcore=2", ManySizes::Old(5));
  EXPECT_THAT(cluster.Take(), ElementsAre(HasSubstr("released hog/high")));
}

}  // namespace

}  // namespace berth::testing
