// docs/shims.md: "Allocations" and "Shims of YuniKorn 1.4 and 1.5".

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

// The node `n` takes what is placed; `spare` only what is replayed.
class AllocationTest : public ::testing::Test {
 protected:
  AllocationTest() {
    cluster.AddNode("n", "vcore=4");
    cluster.AddNode("spare", "vcore=4", {.drained = true});
    cluster.AddApp("a");
  }

  void Place(const std::string& key, const std::string& size = "vcore=1") {
    cluster.Ask("a", key, size);
    ASSERT_THAT(cluster.Take(), ElementsAre("placed a/" + key + " on n"));
  }

  TestCluster cluster{Queues("{name: default, resources: {max: {vcore: 6}}}")};
};

TEST_F(AllocationTest, PlacementCarriesWhatTheAskSaid) {
  cluster.Ask("a", "k", "vcore=2",
              {.task_group = "workers",
               .traits = {.originator = true, .allow_preempt_self = true}});
  std::vector<Reply> replies = cluster.TakeReplies();
  std::erase_if(replies, [](const Reply& reply) {
    return !std::holds_alternative<Placed>(reply);
  });
  ASSERT_THAT(replies, SizeIs(1));
  const Placed& placed = std::get<Placed>(replies[0]);
  EXPECT_EQ(Render(placed), "placed a/k on n");
  EXPECT_EQ(*placed.size, Amounts("vcore=2"));
  ASSERT_NE(placed.details, nullptr);
  EXPECT_EQ(placed.details->task_group, "workers");
  EXPECT_TRUE(placed.traits.originator);
  EXPECT_TRUE(placed.traits.allow_preempt_self);
  EXPECT_FALSE(placed.traits.allow_preempt_other);
}

TEST_F(AllocationTest, AskTooLargeForAnyNodeOrQuotaJustWaits) {
  cluster.Ask("a", "k1", "vcore=99");
  cluster.Ask("a", "k2", "gpu=1");
  cluster.Advance(absl::Hours(1));
  EXPECT_THAT(cluster.Take(), IsEmpty());
  EXPECT_EQ(cluster.Pending(), "gpu=1,vcore=99");
}

TEST_F(AllocationTest, ZeroOfATypeThatNoNodeHasIsNoObstacle) {
  cluster.Ask("a", "k", "vcore=1,gpu=0");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k on n"));
}

TEST_F(AllocationTest, UnknownKeyWithANodeIsAReplayAndIsEchoed) {
  cluster.Replay("a", "k", "spare");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k on spare"));
  EXPECT_EQ(cluster.Free("spare"), "vcore=3");
}

TEST_F(AllocationTest, PendingAskIsResizedWithoutAnAnswer) {
  cluster.Ask("a", "k", "vcore=9");
  cluster.Ask("a", "k", "vcore=7");
  EXPECT_THAT(cluster.Take(), IsEmpty());
  EXPECT_EQ(cluster.Pending(), "vcore=7");
}

TEST_F(AllocationTest, PendingAskIsPlacedOnceItShrinksToFit) {
  cluster.Ask("a", "k", "vcore=9");
  cluster.Ask("a", "k", "vcore=2");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k on n"));
  EXPECT_EQ(cluster.Usage(), "vcore=2");
}

TEST_F(AllocationTest, PendingAskWithANodeIsResizedAndPlacedThere) {
  cluster.Ask("a", "k", "vcore=9");
  cluster.Replay("a", "k", "spare", "vcore=3");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k on spare"));
  EXPECT_EQ(cluster.Usage(), "vcore=3");
  EXPECT_EQ(cluster.Pending(), "");
  EXPECT_EQ(cluster.app("a").state, ApplicationState::kRunning);
}

TEST_F(AllocationTest, PlacedOneIsResizedInPlacePastAllLimits) {
  Place("k");
  cluster.Ask("a", "k", "vcore=9");
  EXPECT_THAT(cluster.Take(), IsEmpty());
  EXPECT_EQ(cluster.node("n").available, Amounts("vcore=-5"));
  EXPECT_EQ(cluster.Usage("root.default"), "vcore=9");
}

TEST_F(AllocationTest, PlacedOneWithItsOwnNodeIsResizedWithoutAnAnswer) {
  Place("k");
  cluster.Replay("a", "k", "n", "vcore=3");
  EXPECT_THAT(cluster.Take(), IsEmpty());
  EXPECT_EQ(cluster.Free("n"), "vcore=1");
}

TEST_F(AllocationTest, PlacedOneWithAnotherNodeMovesAndIsEchoed) {
  Place("k");
  cluster.Replay("a", "k", "spare", "vcore=2");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k on spare"));
  EXPECT_EQ(cluster.Free("n"), "vcore=4");
  EXPECT_EQ(cluster.Free("spare"), "vcore=2");
  EXPECT_EQ(cluster.Usage(), "vcore=2");
}

TEST_F(AllocationTest, ShrinkingAPlacedOneMakesRoom) {
  Place("k1", "vcore=4");
  cluster.Ask("a", "k2");
  ASSERT_THAT(cluster.Take(), IsEmpty());
  cluster.Ask("a", "k1", "vcore=3");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k2 on n"));
}

TEST_F(AllocationTest, RepeatedEntriesDoNothingEvenWithAnotherPriority) {
  Place("placed");
  cluster.Ask("a", "pending", "vcore=9");
  const Lines before = cluster.Books();
  cluster.Ask("a", "placed");
  cluster.Replay("a", "placed", "n");
  cluster.Ask("a", "pending", "vcore=9", {.priority = 5});
  EXPECT_THAT(cluster.TakeWithStates(), IsEmpty());
  EXPECT_EQ(cluster.Books(), before);
}

TEST_F(AllocationTest, TwoApplicationsMayUseOneKeyOnANode) {
  cluster.AddApp("b");
  Place("k");
  cluster.Ask("b", "k", "vcore=2");
  cluster.Release("a", "k");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed b/k on n", "released a/k"));
  EXPECT_EQ(cluster.Free("n"), "vcore=2");
}

TEST_F(AllocationTest, BadEntriesAreRejectedAtOnceAndChangeNothing) {
  Place("placed");
  const Lines before = cluster.Books();
  AllocationEntry elsewhere = MakeAsk("a", "k");
  elsewhere.partition = "other";
  const std::pair<AllocationEntry, const char*> cases[] = {
      {elsewhere, "partition"},
      {MakeAsk("ghost", "k"), "ghost"},
      {MakeAsk("a", ""), "key"},
      {MakeAsk("a", "k", ""), "positive"},
      {MakeAsk("a", "k", "vcore=0"), "positive"},
      {MakeAsk("a", "k", "vcore=1,memory=-1"), "negative"},
      {MakeAsk("a", "placed", "vcore=0"), "positive"},
      {MakeReplay("ghost", "k", "nowhere", "vcore=-1"), "negative"},
  };
  for (const auto& [entry, cause] : cases) {
    cluster.Send(entry);
    EXPECT_THAT(
        cluster.Take(),
        ElementsAre(Rejected(entry.application + "/" + entry.key, cause)));
    EXPECT_EQ(cluster.Books(), before) << cause;
  }
}

TEST_F(AllocationTest, AskThatWouldOverflowThePendingTotalIsRejected) {
  cluster.AskMany("a", 2, "memory=5Ei");
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("a/k2", "overflow")));
  EXPECT_EQ(cluster.Pending(), "memory=5Ei");
}

TEST_F(AllocationTest, ReplayOrResizeThatWouldOverflowTheUsageIsRejected) {
  Place("k1");
  cluster.Replay("a", "k2", "spare", "memory=5Ei");
  cluster.Take();
  cluster.Replay("a", "k3", "n", "memory=5Ei");
  cluster.Ask("a", "k1", "memory=5Ei");
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("a/k3", "overflow"),
                                          Rejected("a/k1", "overflow")));
  EXPECT_EQ(cluster.Usage(), "memory=5Ei,vcore=1");
}

TEST_F(AllocationTest, BadEntryDoesNotStopTheRestOfItsRequest) {
  cluster.Send(AllocationUpdate{
      .allocations = {MakeAsk("ghost", "k"), MakeAsk("a", "k")}});
  EXPECT_THAT(cluster.Take(),
              ElementsAre(Rejected("ghost/k"), "placed a/k on n"));
}

TEST_F(AllocationTest, RequestIsHandledWholeBeforeAnythingIsScheduled) {
  cluster.Send(
      AllocationUpdate{.allocations = {MakeAsk("a", "k")},
                       .releases = {{.application = "a", .key = "k"}}});
  EXPECT_THAT(cluster.Take(), IsEmpty());
  EXPECT_EQ(cluster.Pending(), "");
}

using ReleaseTest = AllocationTest;

TEST_F(ReleaseTest, IsEchoedBeforeWhatItMakesRoomFor) {
  Place("k1", "vcore=4");
  cluster.Ask("a", "k2");
  cluster.Release("a", "k1");
  EXPECT_THAT(cluster.Take(), ElementsAre("released a/k1", "placed a/k2 on n"));
}

TEST_F(ReleaseTest, EchoCarriesTheQualifiedPartition) {
  Place("k1");
  Place("k2");
  cluster.Release("a", "k1");
  EXPECT_EQ(std::get<Released>(cluster.TakeReplies().at(0)).partition,
            "[rm]default");
}

TEST_F(ReleaseTest, PreemptedAndTimeoutFreeWithoutAnAnswer) {
  for (const Termination type :
       {Termination::kTimeout, Termination::kPreempted}) {
    Place("k");
    cluster.Release("a", "k", type);
    EXPECT_THAT(cluster.Take(), IsEmpty());
    EXPECT_EQ(cluster.Free("n"), "vcore=4");
  }
}

TEST_F(ReleaseTest, StrayReplacementCountsAsStoppedByTheRm) {
  Place("k");
  cluster.Release("a", "k", Termination::kPlaceholderReplaced);
  EXPECT_THAT(cluster.Take(), ElementsAre("released a/k"));
  EXPECT_EQ(cluster.Usage(), "");
}

TEST_F(ReleaseTest, AnyTypeButTimeoutCancelsAPendingAskSilently) {
  for (const Termination type :
       {Termination::kStoppedByRm, Termination::kPreempted,
        Termination::kPlaceholderReplaced}) {
    cluster.Ask("a", "k", "vcore=9");
    cluster.Release("a", "k", type);
    EXPECT_THAT(cluster.Take(), IsEmpty());
    EXPECT_EQ(cluster.Pending(), "");
  }
}

TEST_F(ReleaseTest, TimeoutLeavesAPendingAskAlone) {
  cluster.Ask("a", "k", "vcore=9");
  cluster.Release("a", "k", Termination::kTimeout);
  EXPECT_EQ(cluster.Pending(), "vcore=9");
}

TEST_F(ReleaseTest, EmptyKeyMeansAllOfThatApplication) {
  cluster.AddApp("b");
  cluster.Replay("b", "k", "n");
  cluster.AskMany("a", 2);
  cluster.Ask("a", "large", "vcore=9");
  cluster.Take();
  cluster.Release("a", "");
  EXPECT_THAT(cluster.Take(),
              UnorderedElementsAre("released a/k1", "released a/k2"));
  EXPECT_EQ(cluster.Usage(), "vcore=1");
  EXPECT_EQ(cluster.Pending(), "");
}

TEST_F(ReleaseTest, FreedKeyMayBeUsedAgain) {
  Place("k");
  cluster.Release("a", "k");
  cluster.Ask("a", "k");
  EXPECT_THAT(cluster.Take(), ElementsAre("released a/k", "placed a/k on n"));
}

TEST_F(ReleaseTest, UnknownKeyOrApplicationIsSilent) {
  cluster.Release("a", "k");
  cluster.Release("ghost", "k");
  cluster.Release("", "");
  EXPECT_THAT(cluster.TakeWithStates(), IsEmpty());
}

TEST_F(ReleaseTest, UnknownPartitionIsRejected) {
  Place("k");
  cluster.Send(
      ReleaseEntry{.partition = "other", .application = "a", .key = "k"});
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("a/k", "partition")));
  EXPECT_EQ(cluster.Usage(), "vcore=1");
}

class OlderDialectTest : public AllocationTest {
 protected:
  // The node holds two, #1 and #2, which leaves three pending.
  void AskForFive() {
    cluster.Ask("a", "k", "vcore=2", {.count = 5});
    ASSERT_THAT(cluster.Take(),
                ElementsAre("placed a/k on n as #1", "placed a/k on n as #2"));
  }

  void CancelAsk(const std::string& key,
                 Termination type = Termination::kStoppedByRm) {
    cluster.Send(ReleaseEntry{.application = "a",
                              .key = key,
                              .termination = type,
                              .pending_only = true});
  }
};

TEST_F(OlderDialectTest, PendingIsSizeTimesTheRemainingCount) {
  AskForFive();
  EXPECT_EQ(cluster.Pending(), "vcore=6");
}

TEST_F(OlderDialectTest, SameKeyReplacesSizeAndCountAndKeepsWhatIsPlaced) {
  AskForFive();
  cluster.Ask("a", "k", "vcore=1", {.count = 7});
  EXPECT_EQ(cluster.Pending(), "vcore=7");
  EXPECT_EQ(cluster.Usage(), "vcore=4");
}

TEST_F(OlderDialectTest, RepeatedAskIsPlacedAgain) {
  cluster.Ask("a", "k", "vcore=1", {.count = 1});
  cluster.Ask("a", "k", "vcore=1", {.count = 1});
  EXPECT_THAT(cluster.Take(),
              ElementsAre("placed a/k on n as #1", "placed a/k on n as #2"));
}

TEST_F(OlderDialectTest, BadAskIsRefusedAsAnAsk) {
  cluster.Ask("a", "k1", "vcore=1", {.count = 0});
  cluster.Ask("ghost", "k2", "vcore=1", {.count = 1});
  cluster.Ask("a", "k3", "memory=1Ei", {.count = 8});
  EXPECT_THAT(
      cluster.Take(),
      ElementsAre(Rejected("ask a/k1", "maxAllocations"),
                  Rejected("ask ghost/k2"), Rejected("ask a/k3", "overflow")));
}

TEST_F(OlderDialectTest, EachEntryIsAnsweredInItsOwnDialect) {
  cluster.Ask("a", "old", "vcore=1", {.count = 1});
  cluster.Ask("a", "new");
  EXPECT_THAT(cluster.Take(),
              ElementsAre("placed a/old on n as #1", "placed a/new on n"));
}

TEST_F(OlderDialectTest, ReleaseByIdFreesThatPlacementAlone) {
  AskForFive();
  cluster.Send(ReleaseEntry{.application = "a", .key = "k", .id = "#2"});
  EXPECT_THAT(cluster.Take(),
              ElementsAre("released a/k as #2", "placed a/k on n as #3"));
}

TEST_F(OlderDialectTest, ReleaseByAnUnknownIdDoesNotFallBackOnTheKey) {
  AskForFive();
  cluster.Send(ReleaseEntry{.application = "a", .key = "k", .id = "other"});
  EXPECT_THAT(cluster.Take(), IsEmpty());
}

TEST_F(OlderDialectTest, ReleaseByKeyOrOfAllLeavesTheRemainder) {
  for (const char* key : {"k", ""}) {
    cluster.ChangeNode("n", NodeAction::kResume);
    cluster.Ask("a", "k", "vcore=2", {.count = 5});
    cluster.ChangeNode("n", NodeAction::kDrain);
    cluster.Take();
    cluster.Release("a", key);
    EXPECT_THAT(cluster.Take(), SizeIs(2));
    EXPECT_EQ(cluster.Usage(), "");
    EXPECT_EQ(cluster.Pending(), "vcore=6");
    CancelAsk("k");
  }
}

TEST_F(OlderDialectTest, AskReleaseCancelsOnlyTheRemainderOfItsKey) {
  AskForFive();
  cluster.Ask("a", "other", "vcore=1", {.count = 1});
  CancelAsk("k");
  EXPECT_THAT(cluster.Take(), IsEmpty());
  EXPECT_EQ(cluster.Pending(), "vcore=1");
  EXPECT_EQ(cluster.Usage(), "vcore=4");
}

TEST_F(OlderDialectTest, AskReleaseWithoutAKeyCancelsEveryRemainder) {
  AskForFive();
  cluster.Ask("a", "other", "vcore=1", {.count = 1});
  CancelAsk("");
  EXPECT_EQ(cluster.Pending(), "");
  EXPECT_EQ(cluster.Usage(), "vcore=4");
}

TEST_F(OlderDialectTest, AskReleaseWithTimeoutIsIgnored) {
  AskForFive();
  CancelAsk("k", Termination::kTimeout);
  EXPECT_EQ(cluster.Pending(), "vcore=6");
}

TEST_F(OlderDialectTest, ReplaysAreToldApartByIdAndChargedOnce) {
  for (const char* id : {"u1", "u2", "u1"}) {
    cluster.Replay("a", "k", "n", "vcore=1", {.id = id});
  }
  EXPECT_THAT(cluster.Take(),
              ElementsAre("placed a/k on n as u1", "placed a/k on n as u2"));
  EXPECT_EQ(cluster.Usage(), "vcore=2");
}

TEST_F(OlderDialectTest, NewIdDiffersFromThoseReplayedAfterARestart) {
  cluster.Ask("a", "k", "vcore=1", {.count = 1});
  const std::string id = cluster.app("a").allocations.at(0).id;

  TestCluster restarted;
  restarted.AddNode("n", "vcore=4");
  restarted.AddApp("a");
  restarted.Replay("a", "k", "n", "vcore=1", {.id = id});
  restarted.Ask("a", "k", "vcore=1", {.count = 1});
  EXPECT_THAT(restarted.Take(),
              ElementsAre("placed a/k on n as " + id, "placed a/k on n as #1"));
}

TEST_F(OlderDialectTest, ExistingAllocationsFillANodeBeforeAnyAskUnechoed) {
  cluster.Ask("a", "k", "gpu=1");
  cluster.AddNode("m", "gpu=1",
                  {.existing = {MakeAsk("a", "old", "gpu=1", {.id = "u1"})}});
  EXPECT_THAT(cluster.Take(), IsEmpty());
  EXPECT_EQ(cluster.Free("m"), "gpu=0");
  EXPECT_EQ(cluster.Pending(), "gpu=1");
}

TEST_F(OlderDialectTest, BadExistingAllocationIsRejectedAlone) {
  cluster.AddNode(
      "m", "vcore=4",
      {.existing = {MakeAsk("a", "bad", "vcore=-1"), MakeAsk("a", "good")}});
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("a/bad")));
  EXPECT_EQ(cluster.Free("m"), "vcore=3");
}

TEST_F(OlderDialectTest, ExistingAllocationWaitsForItsApplication) {
  cluster.AddNode("m", "vcore=4", {.existing = {MakeAsk("b", "k")}});
  cluster.AddApp("b");
  EXPECT_THAT(cluster.Take(), IsEmpty());
  EXPECT_EQ(cluster.Free("m"), "vcore=3");
}

}  // namespace
}  // namespace berth::testing
