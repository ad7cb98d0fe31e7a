// docs/shims.md: "Nodes" and "Work of other schedulers".

#include <string>

#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

class NodeTest : public ::testing::Test {
 protected:
  NodeTest() { cluster.AddApp("a"); }

  std::string Total() {
    return FormatResource(cluster.queue("root").settings.max);
  }

  TestCluster cluster;
};

TEST_F(NodeTest, CreatedNodeIsAcceptedAndTakesWaitingAsks) {
  cluster.Ask("a", "k");
  cluster.Send(MakeNode("n", "vcore=4"));
  EXPECT_THAT(cluster.Take(),
              ElementsAre("accepted node n", "placed a/k on n"));
}

TEST_F(NodeTest, NodeCreatedDrainedTakesNothingUntilItIsEnabled) {
  cluster.Send(MakeNode("n", "vcore=4", {.drained = true}));
  cluster.Ask("a", "k");
  EXPECT_THAT(cluster.Take(), ElementsAre("accepted node n"));
  cluster.ChangeNode("n", NodeAction::kResume);
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k on n"));
}

TEST_F(NodeTest, EachCreateOfARequestGetsOneAnswerInOrder) {
  cluster.Send(
      NodeUpdate{.nodes = {MakeNode("n1", "vcore=1"), MakeNode("n1", "vcore=1"),
                           MakeNode("n2", "vcore=1")}});
  EXPECT_THAT(
      cluster.Take(),
      ElementsAre("accepted node n1", Rejected("node n1"), "accepted node n2"));
}

TEST_F(NodeTest, CreateForAKnownIdLeavesTheNodeUntouched) {
  cluster.AddNode("n", "vcore=4");
  const Lines before = cluster.Books();
  cluster.Send(MakeNode("n", "vcore=9", {.drained = true}));
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("node n", "exists")));
  EXPECT_EQ(cluster.Books(), before);
}

TEST_F(NodeTest, BadEntriesAreRejectedAndChangeNothing) {
  cluster.AddNode("n", "vcore=4");
  const Lines before = cluster.Books();
  const struct {
    NodeEntry entry;
    const char* cause;
  } cases[] = {
      {{.partition = "other", .id = "m"}, "partition"},
      {MakeNode("", "vcore=1"), "empty"},
      {MakeNode("m", "vcore=1,memory=-1"), "negative"},
      {MakeNode("m", "vcore=1", {.occupied = "vcore=-1"}), "negative"},
      {{.id = "n", .action = NodeAction::kUnknown}, "action"},
      {{.id = "n",
        .action = NodeAction::kUpdate,
        .capacity = Amounts("vcore=-1")},
       "negative"},
      {{.id = "m", .action = NodeAction::kUpdate}, "unknown"},
      {{.id = "m", .action = NodeAction::kDrain}, "unknown"},
      {{.id = "m", .action = NodeAction::kResume}, "unknown"},
  };
  for (const auto& [entry, cause] : cases) {
    cluster.Send(entry);
    EXPECT_THAT(cluster.Take(),
                ElementsAre(Rejected("node " + entry.id, cause)));
    EXPECT_EQ(cluster.Books(), before) << cause;
  }
}

TEST_F(NodeTest, CreateThatWouldOverflowTheTotalIsRejected) {
  cluster.AddNode("n1", "memory=5Ei");
  cluster.Send(MakeNode("n2", "vcore=1,memory=3Ei"));
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("node n2", "overflow")));
  EXPECT_EQ(Total(), "memory=5Ei");
}

TEST_F(NodeTest, UpdateOverflowsOnlyByWhatItAdds) {
  cluster.AddNode("n1", "memory=5Ei");
  cluster.AddNode("n2", "memory=1Ei");
  cluster.ResizeNode("n1", "memory=6Ei");
  cluster.ResizeNode("n2", "memory=2Ei");
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("node n2", "overflow")));
  EXPECT_EQ(Total(), "memory=7Ei");
}

TEST_F(NodeTest, UpdateReplacesTheWholeCapacityWithoutAnAnswer) {
  cluster.AddNode("n", "vcore=4,gpu=2");
  cluster.ResizeNode("n", "vcore=8");
  EXPECT_THAT(cluster.Take(), IsEmpty());
  EXPECT_EQ(cluster.node("n").capacity, Amounts("vcore=8"));
  EXPECT_EQ(Total(), "vcore=8");
}

TEST_F(NodeTest, UpdateOfAttributesReplacesThemAndKeepsTheCapacity) {
  cluster.AddNode("n", "vcore=4", {.attributes = {{"zone", "a"}}});
  cluster.Send(NodeEntry{
      .id = "n", .action = NodeAction::kUpdate, .attributes = {{"rack", "7"}}});
  EXPECT_EQ(cluster.node("n").attributes, (Tags{{"rack", "7"}}));
  EXPECT_EQ(cluster.Free("n"), "vcore=4");
}

TEST_F(NodeTest, UpdateThatNamesOnlyThePartitionKeepsTheAttributes) {
  cluster.AddNode("n", "vcore=4", {.attributes = {{"zone", "a"}}});
  cluster.Send(NodeEntry{.id = "n",
                         .action = NodeAction::kUpdate,
                         .attributes = {{kPartitionAttribute, "default"}}});
  EXPECT_EQ(cluster.node("n").attributes, (Tags{{"zone", "a"}}));
}

TEST_F(NodeTest, GrownNodeTakesTheAskThatWasTooLarge) {
  cluster.AddNode("n", "vcore=1");
  cluster.Ask("a", "k", "vcore=2,gpu=1");
  ASSERT_THAT(cluster.Take(), IsEmpty());
  cluster.ResizeNode("n", "vcore=2,gpu=1");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k on n"));
}

TEST_F(NodeTest, ShrinkingEvictsNothingAndLeavesNegativeRoom) {
  cluster.AddNode("n", "vcore=4");
  cluster.Ask("a", "k", "vcore=3");
  cluster.ResizeNode("n", "vcore=1");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k on n"));
  EXPECT_EQ(cluster.node("n").available, Amounts("vcore=-2"));
}

TEST_F(NodeTest, DrainedNodeKeepsItsWorkAndTakesNoMore) {
  cluster.AddNode("n", "vcore=4");
  cluster.Ask("a", "k1");
  cluster.ChangeNode("n", NodeAction::kDrain);
  cluster.Ask("a", "k2");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k1 on n"));
  EXPECT_EQ(cluster.Free("n"), "vcore=3");
}

TEST_F(NodeTest, RepeatedDrainActionsDoNothing) {
  cluster.AddNode("n", "vcore=4");
  for (const NodeAction action : {NodeAction::kDrain, NodeAction::kResume}) {
    cluster.ChangeNode("n", action);
    cluster.ChangeNode("n", action);
    EXPECT_EQ(cluster.node("n").schedulable, action == NodeAction::kResume);
  }
  EXPECT_THAT(cluster.Take(), IsEmpty());
}

TEST_F(NodeTest, UpdateLeavesADrainedNodeDrained) {
  cluster.AddNode("n", "vcore=1", {.drained = true});
  cluster.Ask("a", "k");
  cluster.ResizeNode("n", "vcore=8");
  EXPECT_THAT(cluster.Take(), IsEmpty());
}

TEST_F(NodeTest, RootsMaximumIncludesDrainedNodes) {
  cluster.AddNode("n1", "vcore=4");
  cluster.AddNode("n2", "vcore=2,gpu=1", {.drained = true});
  EXPECT_EQ(Total(), "gpu=1,vcore=6");
}

TEST_F(NodeTest, DecommissionReleasesItsAllocationsForGood) {
  cluster.AddNode("n1", "vcore=2");
  cluster.AskMany("a", 2);
  cluster.AddNode("n2", "vcore=8");
  cluster.Take();
  cluster.ChangeNode("n1", NodeAction::kDecommission);
  EXPECT_THAT(cluster.Take(),
              UnorderedElementsAre("released a/k1", "released a/k2"));
  EXPECT_EQ(cluster.Usage(), "");
  EXPECT_EQ(cluster.Pending(), "");
  EXPECT_EQ(Total(), "vcore=8");
}

TEST_F(NodeTest, DecommissionOfAnUnknownNodeIsSilent) {
  cluster.ChangeNode("n", NodeAction::kDecommission);
  EXPECT_THAT(cluster.Take(), IsEmpty());
}

TEST_F(NodeTest, NodeIdAndKeyAreNewAfterADecommission) {
  cluster.AddNode("n", "vcore=1");
  cluster.Ask("a", "k");
  cluster.ChangeNode("n", NodeAction::kDecommission);
  cluster.AddNode("n", "vcore=1");
  cluster.Ask("a", "k");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k on n", "released a/k",
                                          "placed a/k on n"));
}

class ForeignTest : public NodeTest {
 protected:
  ForeignTest() { cluster.AddNode("n", "vcore=4"); }
};

TEST_F(ForeignTest, CountsOnlyAsOccupiedAndIsNotEchoed) {
  cluster.Send(MakeForeign("f", "n", "vcore=3"));
  EXPECT_THAT(cluster.Take(), IsEmpty());
  EXPECT_EQ(cluster.node("n").occupied, Amounts("vcore=3"));
  EXPECT_THAT(cluster.node("n").allocated, IsEmpty());
  EXPECT_EQ(cluster.Free("n"), "vcore=1");
  EXPECT_EQ(cluster.Usage(), "");
}

TEST_F(ForeignTest, SilentReleaseMakesRoomForAWaitingAsk) {
  cluster.Send(MakeForeign("f", "n", "vcore=3"));
  cluster.Ask("a", "k", "vcore=2");
  ASSERT_THAT(cluster.Take(), IsEmpty());
  cluster.Release("", "f");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k on n"));
}

TEST_F(ForeignTest, MayBeOfZeroSize) {
  cluster.Send(MakeForeign("f", "n", ""));
  EXPECT_THAT(cluster.Take(), IsEmpty());
  EXPECT_THAT(cluster.node("n").allocations, SizeIs(1));
}

TEST_F(ForeignTest, IsRejectedWithoutANodeOrWithANegativeSize) {
  cluster.Send(MakeForeign("f1", "", "vcore=1"));
  cluster.Send(MakeForeign("f2", "n", "vcore=-1"));
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("/f1", "node"),
                                          Rejected("/f2", "negative")));
}

TEST_F(ForeignTest, IsRejectedIfItWouldOverflowTheNode) {
  cluster.Send(MakeForeign("f1", "n", "memory=5Ei"));
  cluster.Send(MakeForeign("f2", "n", "memory=5Ei"));
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("/f2", "overflow")));
}

TEST_F(ForeignTest, SameKeyResizesIt) {
  cluster.Send(MakeForeign("f", "n", "vcore=3"));
  cluster.Send(MakeForeign("f", "n", "vcore=1"));
  EXPECT_EQ(cluster.Free("n"), "vcore=3");
}

TEST_F(ForeignTest, AnotherNodeMovesItWithoutAnEcho) {
  cluster.AddNode("m", "vcore=4");
  cluster.Send(MakeForeign("f", "n", "vcore=3"));
  cluster.Send(MakeForeign("f", "m", "vcore=3"));
  EXPECT_THAT(cluster.Take(), IsEmpty());
  EXPECT_EQ(cluster.Free("n"), "vcore=4");
  EXPECT_EQ(cluster.Free("m"), "vcore=1");
}

TEST_F(ForeignTest, WaitsForItsNode) {
  cluster.Send(MakeForeign("f", "m", "vcore=3"));
  cluster.Advance(absl::Seconds(1));
  cluster.AddNode("m", "vcore=4");
  EXPECT_EQ(cluster.Free("m"), "vcore=1");
}

TEST_F(ForeignTest, IsRejectedIfItsNodeDoesNotComeInTwoSeconds) {
  cluster.Send(MakeForeign("f", "m", "vcore=3"));
  cluster.Advance(absl::Seconds(2));
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("/f", "node")));
}

TEST_F(ForeignTest, IsKeptApartFromAnApplicationsKey) {
  cluster.Send(MakeForeign("k", "n", "vcore=2"));
  cluster.Ask("a", "k");
  cluster.Release("a", "k");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k on n", "released a/k"));
  EXPECT_EQ(cluster.Free("n"), "vcore=2");
}

TEST_F(ForeignTest, GoesSilentlyWithItsNode) {
  cluster.Send(MakeForeign("f", "n", "vcore=3"));
  cluster.ChangeNode("n", NodeAction::kDecommission);
  cluster.AddNode("n", "vcore=4");
  cluster.Release("", "f");
  EXPECT_THAT(cluster.Take(), IsEmpty());
  EXPECT_EQ(cluster.Free("n"), "vcore=4");
}

TEST_F(ForeignTest, AddsToTheOccupiedResourceThatAnUpdateReplaces) {
  cluster.AddNode("m", "vcore=8", {.occupied = "vcore=4"});
  cluster.Send(MakeForeign("f", "m", "vcore=1"));
  EXPECT_EQ(cluster.Free("m"), "vcore=3");
  cluster.Send(NodeEntry{.id = "m",
                         .action = NodeAction::kUpdate,
                         .occupied = Amounts("vcore=2")});
  EXPECT_EQ(cluster.Free("m"), "vcore=5");
}

TEST_F(NodeTest, UpdateWithoutAnOccupiedResourceKeepsTheOldOne) {
  cluster.AddNode("n", "vcore=8", {.occupied = "vcore=4"});
  cluster.ResizeNode("n", "vcore=6");
  EXPECT_EQ(cluster.Free("n"), "vcore=2");
}

}  // namespace
}  // namespace berth::testing
