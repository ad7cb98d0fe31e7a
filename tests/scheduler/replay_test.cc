// docs/shims.md: "Registering", "Replays" and "Recovery".

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

TEST(ReplayTest, IsChargedWhateverTheCapacityDrainStateAndLimits) {
  TestCluster cluster(Queues(
      "{name: default, maxapplications: 1, resources: {max: {vcore: 1}},"
      " limits: [{users: [alice], groups: [ops], maxresources: {vcore: 1}}]}"));
  cluster.AddNode("n", "vcore=1", {.drained = true});
  for (const char* app : {"a", "b"}) {
    cluster.AddApp(app, "root.default", {.groups = {"ops"}});
    cluster.Replay(app, "k", "n", "vcore=2");
  }
  EXPECT_THAT(cluster.Take(),
              ElementsAre("placed a/k on n", "placed b/k on n"));
  EXPECT_EQ(cluster.node("n").available, Amounts("vcore=-3"));
  EXPECT_EQ(cluster.Usage("root.default"), "vcore=4");
  EXPECT_EQ(cluster.queue("root.default").running_applications, 2);
  EXPECT_THAT(Render(ViewUsers(cluster.partition())),
              Contains("alice in root: vcore=4, running [a,b]"));
  EXPECT_THAT(Render(ViewGroups(cluster.partition())),
              Contains("ops in root: vcore=4, running [a,b]"));
}

TEST(ReplayTest, OverfullNodeTakesNoWorkUntilItHasRoomAgain) {
  TestCluster cluster;
  cluster.AddNode("n", "vcore=2");
  cluster.AddApp("a");
  cluster.Replay("a", "r1", "n", "vcore=2");
  cluster.Replay("a", "r2", "n", "vcore=2");
  cluster.Take();
  cluster.Ask("a", "k");
  cluster.Release("a", "r1");
  cluster.Release("a", "r2");
  EXPECT_THAT(cluster.Take(),
              ElementsAre("released a/r1", "released a/r2", "placed a/k on n"));
}

TEST(LateReplayTest, NodeApplicationAndReplayMayComeInAnyOrder) {
  const std::array<Input, 3> events = {
      NodeUpdate{.nodes = {MakeNode("n", "vcore=4")}},
      ApplicationUpdate{.added = {MakeApp("a")}},
      AllocationUpdate{.allocations = {MakeReplay("a", "k", "n")}}};
  TestCluster in_order;
  for (const Input& event : events) in_order.Send(event);

  std::array<size_t, 3> order = {0, 1, 2};
  do {
    SCOPED_TRACE(::testing::PrintToString(order));
    TestCluster cluster;
    for (const size_t i : order) {
      cluster.Send(events[i]);
      cluster.Advance(absl::Milliseconds(900));
    }
    cluster.Advance(absl::Minutes(1));
    const Lines heard = cluster.Take();
    ASSERT_THAT(heard, UnorderedElementsAre("accepted node n", "accepted app a",
                                            "placed a/k on n"));
    EXPECT_EQ(heard.back(), "placed a/k on n");
    EXPECT_EQ(cluster.Books(), in_order.Books());
  } while (std::ranges::next_permutation(order).found);
}

// The node `n` and the application `a` are known; `m` and `b` are late.
class WaitingReplayTest : public ::testing::Test {
 protected:
  WaitingReplayTest() {
    cluster.AddNode("n", "vcore=4");
    cluster.AddApp("a");
  }

  TestCluster cluster;
};

TEST_F(WaitingReplayTest, IsRejectedAfterTwoSecondsForWhatItLacks) {
  cluster.Replay("a", "k", "m");
  cluster.Replay("b", "k", "n");
  cluster.Advance(absl::Milliseconds(1999));
  EXPECT_THAT(cluster.Take(), IsEmpty());
  cluster.Advance(absl::Milliseconds(1));
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("a/k", "node"),
                                          Rejected("b/k", "application")));
}

TEST_F(WaitingReplayTest, HalfOfWhatItLacksDoesNotExtendTheWait) {
  cluster.Replay("b", "k", "m");
  cluster.Advance(absl::Seconds(1));
  cluster.AddApp("b");
  cluster.Advance(absl::Seconds(1));
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("b/k", "node")));
}

TEST_F(WaitingReplayTest, IsGoneOnceRejected) {
  cluster.Replay("a", "k", "m");
  cluster.Advance(absl::Seconds(2));
  cluster.AddNode("m", "vcore=4");
  EXPECT_EQ(cluster.Free("m"), "vcore=4");
}

TEST_F(WaitingReplayTest, IsChargedNowhereAndDelaysNoOtherEntry) {
  cluster.Replay("b", "k", "n", "vcore=4");
  cluster.Ask("a", "k", "vcore=4");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k on n"));
  EXPECT_EQ(cluster.Usage(), "vcore=4");
}

TEST_F(WaitingReplayTest, IsReplacedByALaterReplayOfItsKey) {
  cluster.Replay("a", "k", "m", "vcore=1");
  cluster.Replay("a", "k", "m", "vcore=3");
  cluster.AddNode("m", "vcore=4");
  cluster.Advance(absl::Seconds(5));
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k on m"));
  EXPECT_EQ(cluster.Usage(), "vcore=3");
}

TEST_F(WaitingReplayTest, IsReplacedByALaterAskOfItsKey) {
  cluster.Replay("a", "k", "m");
  cluster.Ask("a", "k");
  cluster.AddNode("m", "vcore=4");
  cluster.Advance(absl::Seconds(5));
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k on n"));
}

TEST_F(WaitingReplayTest, IsCancelledSilentlyByAReleaseThatMatches) {
  cluster.Replay("a", "k1", "m");
  cluster.Replay("a", "k2", "m");
  cluster.Replay("b", "k1", "n");
  cluster.Replay("b", "k2", "n");
  cluster.Send(MakeForeign("f", "m", "vcore=1"));
  cluster.Release("a", "k1");
  cluster.Release("b", "");
  cluster.Release("", "f");
  cluster.Advance(absl::Seconds(5));
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("a/k2")));
}

TEST_F(WaitingReplayTest, WithAnIdIsCancelledByThatIdAlone) {
  cluster.Replay("a", "k", "m", "vcore=1", {.id = "u1"});
  cluster.Replay("a", "k", "m", "vcore=1", {.id = "u2"});
  cluster.Send(ReleaseEntry{.application = "a", .id = "u1"});
  cluster.AddNode("m", "vcore=4");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k on m as u2"));
}

TEST_F(WaitingReplayTest, IsAppliedBeforeAnythingIsScheduledOnItsNode) {
  cluster.Ask("a", "urgent", "gpu=1", {.priority = 9});
  cluster.Replay("a", "k", "m", "gpu=1");
  cluster.AddNode("m", "gpu=1");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k on m"));
}

TEST_F(WaitingReplayTest, MoveToANodeThatNeverComesChangesNothing) {
  cluster.Ask("a", "k");
  cluster.Take();
  const Lines before = cluster.Books();
  cluster.Replay("a", "k", "m", "vcore=2");
  cluster.Advance(absl::Seconds(2));
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("a/k")));
  EXPECT_EQ(cluster.Books(), before);
}

// A cluster at work, and what its shim would send after a restart.
class RestartTest : public ::testing::Test {
 protected:
  RestartTest() {
    before.AddNode("n1", "vcore=4,memory=8Gi");
    before.AddNode("n2", "vcore=4,memory=8Gi,gpu=2");
    before.Send(foreign);
    before.AddApp("etl", "root.eng.batch", {.groups = {"ops"}});
    before.AddApp("site", "root.eng.made", {.user = "bob"});
    before.AddApp("stray", "", {.user = "eve", .forced = true});
    before.AskMany("etl", 4, "vcore=1,memory=1Gi");
    before.AskMany("site", 3, "vcore=1,gpu=1");
    before.Replay("stray", "k", "n1", "memory=2Gi");
    before.Release("etl", "k1");

    for (const std::string& id : NodeIds(before.partition())) {
      nodes.nodes.push_back({.id = id,
                             .action = NodeAction::kCreateDrained,
                             .capacity = before.node(id).capacity});
    }
    replays.allocations.push_back(foreign);
    for (const std::string& id : ApplicationIds(before.partition())) {
      const ApplicationView app = before.app(id);
      apps.added.push_back({.id = id,
                            .queue = app.queue,
                            .submitter = app.submitter,
                            .forced = true});
      for (const AllocationView& held : app.allocations) {
        replays.allocations.push_back(
            MakeReplay(id, held.key, held.node, FormatResource(*held.size)));
      }
      for (const AllocationView& ask : app.asks) {
        asks.allocations.push_back(
            MakeAsk(id, ask.key, FormatResource(*ask.size)));
      }
    }
  }

  void Recover(TestCluster& cluster, const std::vector<Input>& events) {
    for (const Input& event : events) cluster.Send(event);
    cluster.Send(asks);
    cluster.ChangeNode("n1", NodeAction::kResume);
    cluster.ChangeNode("n2", NodeAction::kResume);
  }

  const std::string file = Queues(
      "{name: eng, childtemplate: {resources: {max: {gpu: 1}}},"
      " limits: [{groups: [ops], maxresources: {vcore: 2}}],"
      " queues: [{name: batch}]}",
      {.partition = "placementrules: [{name: provided, create: true}]"});
  const AllocationEntry foreign = MakeForeign("f", "n1", "vcore=1");
  TestCluster before{file};
  NodeUpdate nodes;
  ApplicationUpdate apps;
  AllocationUpdate replays;
  AllocationUpdate asks;
};

TEST_F(RestartTest, ReplayBringsBackTheSameBooks) {
  ASSERT_EQ(before.Usage(), "gpu=1,memory=4Gi,vcore=3");
  TestCluster after(file);
  Recover(after, {nodes, apps, replays});
  EXPECT_EQ(after.Books(), before.Books());
}

TEST_F(RestartTest, ReplayBeforeItsNodesAndApplicationsDoesToo) {
  TestCluster after(file);
  Recover(after, {replays, apps, nodes});
  EXPECT_EQ(after.Books(), before.Books());
}

TEST_F(RestartTest, RegisteringAgainAndReplayingTwiceDoesToo) {
  const Lines books = before.Books();
  ASSERT_EQ(before.Register("rm", file), absl::OkStatus());
  Recover(before, {nodes, apps, replays, replays});
  EXPECT_EQ(before.Books(), books);
}

class RegistrationTest : public WaitingReplayTest {
 protected:
  const std::string file = Queues("{name: default}");
};

TEST_F(RegistrationTest, RegisteringAgainDiscardsEverythingSilently) {
  cluster.AskMany("a", 5);
  cluster.Replay("b", "k", "m");
  cluster.AddApp("done");
  cluster.Replay("done", "k", "n");
  cluster.Release("done", "k");
  cluster.Take();
  ASSERT_EQ(cluster.Register("rm", file), absl::OkStatus());
  cluster.Advance(absl::Hours(100));
  EXPECT_THAT(cluster.TakeWithStates(), IsEmpty());
  EXPECT_EQ(cluster.Books(), TestCluster(file).Books());
}

TEST_F(RegistrationTest, EmptyRmIdIsRefused) {
  EXPECT_EQ(cluster.Register("", file).code(),
            absl::StatusCode::kInvalidArgument);
  EXPECT_THAT(cluster.context().Registrations(), SizeIs(1));
}

TEST_F(RegistrationTest, SeveralRmsKeepTheirIdsApart) {
  ASSERT_EQ(cluster.Register("two", file), absl::OkStatus());
  cluster.Ask("a", "k", "vcore=8");
  cluster.Use("two");
  cluster.AddNode("n", "vcore=16");
  cluster.AddApp("a");
  cluster.Ask("a", "k", "vcore=2");
  EXPECT_THAT(cluster.Take(), ElementsAre("two: placed a/k on n"));
  cluster.Use("rm");
  EXPECT_EQ(cluster.Pending(), "vcore=8");
}

TEST_F(RegistrationTest, AnotherRmsPartitionCountsAsUnknown) {
  ASSERT_EQ(cluster.Register("two", file), absl::OkStatus());
  cluster.Send(NodeEntry{.partition = "[two]default", .id = "m"});
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("node m", "partition")));
}

TEST_F(RegistrationTest, RegisteringAgainLeavesOtherRmsAlone) {
  cluster.Ask("a", "k");
  const Lines before = cluster.Books();
  ASSERT_EQ(cluster.Register("two", file), absl::OkStatus());
  ASSERT_EQ(cluster.Register("two", file), absl::OkStatus());
  EXPECT_EQ(cluster.Books(), before);
}

TEST_F(RegistrationTest, BareNameMeansTheEarliestRegistered) {
  ASSERT_EQ(cluster.Register("another", file), absl::OkStatus());
  EXPECT_EQ(cluster.context().FindPartition("default"), &cluster.partition());
}

TEST(PartitionTest, AskStaysOffTheNodesOfAnotherPartition) {
  TestCluster cluster(
      "partitions:\n"
      "- {name: default, queues: [{name: q, submitacl: '*'}]}\n"
      "- {name: gpu, queues: [{name: q, submitacl: '*'}]}\n");
  cluster.AddNode("n", "vcore=4");
  cluster.Use("rm", "gpu");
  cluster.AddApp("a", "root.q");
  cluster.Ask("a", "k");
  cluster.AddNode("g", "vcore=4");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k on g"));
}

}  // namespace
}  // namespace berth::testing
