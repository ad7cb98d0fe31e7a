// Requests that cross what the scheduler has under way. The soak found each of
// these.

#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

class ProposedPlaceholderTest : public ::testing::Test {
 protected:
  ProposedPlaceholderTest() {
    cluster.AddNode("n", "vcore=2");
    cluster.AddApp("gang", "root.default",
                   {.gang = {.placeholder_ask = {{"vcore", 2000}}}});
    cluster.Ask(
        "gang", "k", "vcore=1",
        {.task_group = "w", .traits = {.placeholder = true}, .count = 2});
    EXPECT_THAT(cluster.Take(),
                ElementsAre("propose gang/k on n, gang/k on n"));
    cluster.ChangeNode("n", NodeAction::kDrain);
    cluster.Release("gang", "k");
  }

  TestCluster cluster{Queues("{name: default}"), {}, {.predicates = true}};
};

TEST_F(ProposedPlaceholderTest, StaysPendingIfAReleaseByKeyCrossesARefusal) {
  cluster.Send(ShimAnswers{{{.id = 1, .refused = {0}}}});
  EXPECT_THAT(cluster.Take(), IsEmpty());
  EXPECT_EQ(cluster.Pending(), "vcore=2");
}

TEST_F(ProposedPlaceholderTest, IsReleasedByKeyIfTheShimHadTakenIt) {
  cluster.Send(
      ShimAnswers{{{.id = 1, .refused = {1}, .partly_delivered = true}}});
  EXPECT_THAT(cluster.Take(), ElementsAre(HasSubstr("released gang/k as ")));
  EXPECT_EQ(cluster.Usage(), "");
  EXPECT_EQ(cluster.Pending(), "vcore=1");
}

TEST(CountedReplayTest, IsPartOfACountedAskAgainOnceTakenBack) {
  TestCluster cluster;
  cluster.AddNode("n", "vcore=2", {.drained = true});
  cluster.AddApp("a");
  for (const char* id : {"u1", "u2"}) {
    cluster.Replay("a", "k", "n", "vcore=1", {.id = id});
    cluster.Send(ReleaseEntry{.application = "a", .id = id, .take_back = true});
  }
  EXPECT_EQ(cluster.Pending(), "vcore=2");
  cluster.Take();
  cluster.ChangeNode("n", NodeAction::kResume);
  EXPECT_THAT(cluster.Take(),
              ElementsAre("placed a/k on n as #1", "placed a/k on n as #2"));
}

TEST(CountedReplayTest, TakeBackEndsAMoveThatWaitsForItsNode) {
  TestCluster cluster;
  cluster.AddNode("n", "vcore=1", {.drained = true});
  cluster.AddApp("a");
  for (const char* node : {"n", "late"})
    cluster.Replay("a", "k", node, "vcore=1", {.id = "u"});
  cluster.Send(ReleaseEntry{.application = "a", .id = "u", .take_back = true});
  cluster.AddNode("late", "vcore=1", {.drained = true});
  EXPECT_EQ(cluster.Usage(), "");
  EXPECT_EQ(cluster.Pending(), "vcore=1");
}

TEST(CountedReplacementTest, IsPartOfTheCountOfAnAskThatIsSentAgain) {
  TestCluster cluster;
  cluster.AddNode("n", "vcore=4");
  cluster.AddApp("gang", "root.default",
                 {.gang = {.placeholder_ask = {{"vcore", 1000}}}});
  cluster.Ask("gang", "p", "vcore=1",
              {.task_group = "w", .traits = {.placeholder = true}});
  for (int i = 0; i < 2; ++i)
    cluster.Ask("gang", "k", "vcore=1", {.task_group = "w", .count = 1});
  cluster.Release("gang", "p", Termination::kPlaceholderReplaced);
  EXPECT_EQ(cluster.Usage(), "vcore=1");
  EXPECT_EQ(cluster.Pending(), "");
}

TEST(CrossedProposalTest, CanBeTakenBackThoughItsAskWasCancelled) {
  TestCluster cluster(Queues("{name: default}"), {}, {.predicates = true});
  cluster.AddNode("n", "vcore=1");
  cluster.AddApp("a");
  cluster.Ask("a", "k");
  cluster.Send(ReleaseEntry{.application = "a", .pending_only = true});
  cluster.Send(ShimAnswers{{{.id = 1}}});
  cluster.ChangeNode("n", NodeAction::kDrain);
  cluster.Send(ReleaseEntry{.application = "a", .key = "k", .take_back = true});
  EXPECT_EQ(cluster.Pending(), "vcore=1");
}

TEST(CrossedProposalTest, CountedAskAwaitsAllProposalsWhoseNodesHaveGone) {
  TestCluster cluster(Queues("{name: default}"), {}, {.predicates = true});
  for (const char* node : {"m", "n"}) cluster.AddNode(node, "vcore=1");
  cluster.AddApp("a");
  cluster.Ask("a", "k", "vcore=1", {.count = 2});
  ASSERT_THAT(cluster.Take(),
              ElementsAre("propose a/k on m", "propose a/k on n"));
  for (const char* node : {"n", "m"})
    cluster.ChangeNode(node, NodeAction::kDecommission);
  cluster.AddNode("spare", "vcore=2");
  for (const uint64_t id : {1, 2}) {
    cluster.Send(ShimAnswers{{{.id = id}}});
    EXPECT_THAT(cluster.Take(), ElementsAre(HasSubstr("released a/k")));
  }
  EXPECT_EQ(cluster.Usage(), "");
}

TEST(CrossedProposalTest, AskThatIsCancelledAndSentAgainOutlivesARefusal) {
  TestCluster cluster(Queues("{name: default}"), {}, {.predicates = true});
  cluster.AddNode("n", "vcore=1");
  cluster.AddApp("a");
  cluster.Ask("a", "k");
  cluster.Send(ReleaseEntry{.application = "a", .pending_only = true});
  cluster.Ask("a", "k");
  cluster.Send(ShimAnswers{{{.id = 1, .refused = {0}}}});
  EXPECT_EQ(cluster.Pending(), "vcore=1");
}

TEST(CrossedProposalTest, LostPlacementIsNoPartOfACountThatCameLater) {
  TestCluster cluster(Queues("{name: default}"), {}, {.predicates = true});
  cluster.AddNode("n", "vcore=1");
  cluster.AddApp("a");
  cluster.Ask("a", "k", "vcore=1", {.count = 1});
  cluster.ChangeNode("n", NodeAction::kDecommission);
  cluster.Ask("a", "k", "vcore=1", {.count = 2});
  cluster.Send(ShimAnswers{{{.id = 1}}});
  EXPECT_EQ(cluster.Pending(), "vcore=2");
}

TEST(CountedReplayTest,
     TakenBackWithAnotherSizeItDoesNotDisplaceWhatAwaitsAToken) {
  TestCluster cluster(Queues("{name: default}"), {.pools = {{"db", 5}}});
  cluster.AddNode("n", "vcore=3");
  cluster.AddApp("a");
  const Tags pooled = {{"berth.io/pool", "db"}};
  cluster.Replay("a", "k", "n", "vcore=1", {.tags = pooled, .id = "u"});
  cluster.Ask("a", "k", "vcore=2", {.tags = pooled, .count = 1});
  cluster.ChangeNode("n", NodeAction::kDrain);
  cluster.Send(ReleaseEntry{.application = "a", .id = "u", .take_back = true});
  cluster.Send(TokenAnswer{1, TokenVerdict::kPoolFull});
  EXPECT_EQ(cluster.Pending(), "vcore=2");
}

TEST(CrossedProposalTest, AskThatIsRefusedItsOnlyNodeWhileThatIsFullIsRetried) {
  TestCluster cluster(Queues("{name: default}"), {}, {.predicates = true});
  cluster.AddNode("n", "vcore=1");
  cluster.AddApp("a");
  cluster.Ask("a", "k", "vcore=1", {.age = absl::Minutes(1)});
  cluster.Send(MakeForeign("f", "n", "vcore=1"));
  cluster.Send(ShimAnswers{{{.id = 1, .refused = {0}}}});
  cluster.Take();
  cluster.Advance(absl::Seconds(2));
  EXPECT_THAT(cluster.Take(), ElementsAre("ask k on n?"));
}

TEST(RemovalTest, OfAnApplicationEndsItsWaitingReplays) {
  TestCluster cluster;
  cluster.AddApp("a");
  cluster.Replay("a", "k", "n");
  cluster.RemoveApp("a");
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("a/k", "was removed")));
  cluster.AddApp("a");
  cluster.AddNode("n", "vcore=1");
  EXPECT_EQ(cluster.Usage(), "");
}

TEST(RemovalTest, OfANodeThatNeverCameEndsTheReplaysThatWaitForIt) {
  TestCluster cluster;
  cluster.Send(MakeForeign("f", "n", "vcore=1"));
  cluster.ChangeNode("n", NodeAction::kDecommission);
  cluster.AddNode("n", "vcore=1");
  EXPECT_EQ(cluster.Free("n"), "vcore=1");
}

TEST(RemovalTest, OfANodeEndsTheReplaysThatWaitForTheirApplication) {
  TestCluster cluster;
  cluster.AddNode("n", "vcore=1");
  cluster.Replay("a", "k", "n");
  cluster.ChangeNode("n", NodeAction::kDecommission);
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("a/k", "was removed")));
  cluster.AddNode("n", "vcore=1");
  cluster.AddApp("a");
  EXPECT_EQ(cluster.Usage(), "");
}

}  // namespace
}  // namespace berth::testing
