#include "gtest/gtest.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

const AskOptions kPlaceholder = {.task_group = "workers",
                                 .traits = {.placeholder = true}};
const AskOptions kWorker = {.task_group = "workers"};
constexpr Termination kReplaced = Termination::kPlaceholderReplaced;

// Two nodes of five cores: room for four placeholders of two.
class GangTest : public ::testing::Test {
 protected:
  GangTest() {
    cluster.AddNode("n1", "vcore=5");
    cluster.AddNode("n2", "vcore=5");
  }

  void AddGang(const std::string& id, int members, bool hard = false) {
    cluster.AddApp(id, "root.default",
                   {.gang = {.placeholder_ask = {{"vcore", 2000 * members}},
                             .timeout = absl::Minutes(1),
                             .hard = hard}});
  }
  // Its placeholders are k1, k2 and so on, on n1 and n2 in turn.
  void PlaceJob(int members) {
    AddGang("job", members);
    cluster.AskMany("job", members, "vcore=2", kPlaceholder);
    ASSERT_EQ(cluster.Take().size(), members);
  }
  static AskOptions WorkerOn(const std::string& node) {
    return {.tags = {{kRequiredNodeTag, node}}, .task_group = "workers"};
  }

  TestCluster cluster;
};

TEST(GangAdmissionTest,
     AGangThatItsQueueCanNeverRunIsRejectedAndLeavesNoQueue) {
  TestCluster cluster(Queues(
      "{name: team, parent: true, resources: {max: {vcore: 4}}}, {name: fair, "
      "properties: {application.sort.policy: fair}}",
      {.partition = "placementrules: [{name: provided, create: true}]"}));
  const AppOptions gang = {.gang = {.placeholder_ask = Amounts("vcore=5")}};
  cluster.Send(MakeApp("a", "root.team.new", gang));
  cluster.Send(MakeApp("b", "root.fair", gang));
  cluster.Send(MakeApp("c", "root.new",
                       {.gang = {.placeholder_ask = Amounts("vcore=-1")}}));
  cluster.Send(MakeApp("d", "root.new", gang));
  EXPECT_THAT(cluster.Take(),
              ElementsAre(Rejected("app a", "maximum of queue root.team is 4"),
                          Rejected("app b", "fifo"),
                          Rejected("app c", "negative"), "accepted app d"));
  EXPECT_FALSE(cluster.HasQueue("root.team.new"));
}

TEST_F(GangTest, NoneIsPlacedUntilAllHaveCome) {
  AddGang("job", 2);
  cluster.Ask("job", "k1", "vcore=2", kPlaceholder);
  EXPECT_THAT(cluster.TakeWithStates(), ElementsAre("job is Accepted"));
  EXPECT_THAT(cluster.WhyPending("job", "k1"), HasSubstr("incomplete"));
  cluster.Ask("job", "k2", "vcore=2", kPlaceholder);
  EXPECT_THAT(cluster.TakeWithStates(),
              ElementsAre("placed job/k1 on n1", "placed job/k2 on n2",
                          "job is Running"));
  EXPECT_EQ(cluster.Usage(), "vcore=4");
  EXPECT_THAT(cluster.app("job").allocated, IsEmpty());
}

TEST_F(GangTest, OneThatDoesNotFitIsPassedOverUntilItDoes) {
  AddGang("wide", 5);
  cluster.AskMany("wide", 5, "vcore=2", kPlaceholder);
  PlaceJob(1);
  cluster.AddNode("n3", "vcore=2");
  EXPECT_THAT(cluster.Take(), IsEmpty());
  EXPECT_THAT(cluster.WhyPending("wide", "k1"),
              HasSubstr("all 5 placeholders"));
  cluster.RemoveApp("job");
  EXPECT_EQ(cluster.Usage(), "vcore=10");
}

TEST_F(GangTest, PlaceholdersPastTheLimitAreRejected) {
  AddGang("job", 2);
  AskOptions counted = kPlaceholder;
  counted.count = 1'000'000;
  cluster.Ask("job", "many", "vcore=2", counted);
  cluster.Ask("job", "many", "vcore=3", counted);
  cluster.Ask("job", "more", "vcore=2", kPlaceholder);
  EXPECT_THAT(cluster.Take(),
              ElementsAre(Rejected("job/more", "limit of 1000000")));
}

TEST_F(GangTest, ReplayedPlaceholdersCountTowardsTheWhole) {
  AddGang("job", 2);
  cluster.Replay("job", "old", "n2", "vcore=2", kPlaceholder);
  EXPECT_EQ(cluster.app("job").state, ApplicationState::kAccepted);
  cluster.Ask("job", "new", "vcore=2", kPlaceholder);
  EXPECT_THAT(cluster.Take(),
              ElementsAre("placed job/old on n2", "placed job/new on n1"));
  EXPECT_EQ(cluster.app("job").state, ApplicationState::kRunning);
}

TEST_F(GangTest, OneGangAtATimeReservesAndForAllItsPlaceholders) {
  cluster.AddNode("n3", "vcore=5");
  cluster.AddNode("n4", "vcore=5");
  cluster.AddApp("filler");
  for (const char* node : {"n1", "n2", "n3", "n4"})
    cluster.Replay("filler", node, node, "vcore=3");
  for (const char* id : {"first", "second"}) {
    cluster.AddApp(id, "root.default",
                   {.gang = {.placeholder_ask = Amounts("vcore=6")}});
    cluster.AskMany(id, 2, "vcore=3", kPlaceholder);
  }
  cluster.Advance(absl::Seconds(2));
  EXPECT_THAT(cluster.app("first").reservations, ElementsAre("k1", "k2"));
  EXPECT_THAT(cluster.app("second").reservations, IsEmpty());

  cluster.RemoveApp("first");
  EXPECT_THAT(cluster.app("second").reservations, ElementsAre("k1", "k2"));
}

TEST_F(GangTest, ARealAskTakesTheOldestPlaceholdersNodeOnceTheShimConfirms) {
  PlaceJob(2);
  cluster.ChangeNode("n1", NodeAction::kDrain);
  cluster.Ask("job", "w", "vcore=1", kWorker);
  cluster.Ask("job", "w", "vcore=1", kWorker);
  EXPECT_THAT(cluster.Take(), ElementsAre("released job/k1 (replaced)"));
  EXPECT_EQ(cluster.Usage(), "vcore=4");
  EXPECT_EQ(cluster.Pending(), "");

  cluster.Release("job", "k1", kReplaced);
  cluster.Release("job", "k1", kReplaced);
  EXPECT_THAT(cluster.Take(), ElementsAre("placed job/w on n1"));
  EXPECT_EQ(cluster.Usage(), "vcore=3");
  EXPECT_EQ(cluster.app("job").task_groups.at(0).replaced, 1);
}

TEST_F(GangTest, ARealAskWaitsForPendingPlaceholders) {
  AddGang("job", 2);
  cluster.Ask("job", "k1", "vcore=2", kPlaceholder);
  cluster.Ask("job", "w", "vcore=2", kWorker);
  EXPECT_THAT(cluster.WhyPending("job", "w"), HasSubstr("placeholder"));
  cluster.Release("job", "k1");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed job/w on n1"));
}

TEST_F(GangTest, PlaceholdersTooSmallForTheRealAskTimeOut) {
  PlaceJob(2);
  cluster.Ask("job", "w", "vcore=3", kWorker);
  EXPECT_THAT(cluster.Take(),
              ElementsAre("released job/k1 (timeout)",
                          "released job/k2 (timeout)", "placed job/w on n1"));
}

TEST_F(GangTest, AReplacementElsewhereChargesBothNodesAndTheQueueOnce) {
  PlaceJob(1);
  cluster.Ask("job", "w", "vcore=2", WorkerOn("n2"));
  EXPECT_EQ(cluster.Free("n1"), "vcore=3");
  EXPECT_EQ(cluster.Free("n2"), "vcore=3");
  EXPECT_EQ(cluster.Usage(), "vcore=2");
  cluster.Release("job", "k1", kReplaced);
  EXPECT_THAT(cluster.Take(),
              ElementsAre("released job/k1 (replaced)", "placed job/w on n2"));
  EXPECT_EQ(cluster.Free("n1"), "vcore=5");
}

TEST_F(GangTest, AReplacementThatFindsNoNodeIsTriedAgain) {
  PlaceJob(2);
  cluster.Ask("job", "far", "vcore=2", WorkerOn("n3"));
  cluster.Ask("job", "near", "vcore=2", kWorker);
  EXPECT_THAT(cluster.Take(), ElementsAre("released job/k1 (replaced)"));
  cluster.AddNode("n3", "vcore=2");
  cluster.Advance(absl::Seconds(1));
  EXPECT_THAT(cluster.Take(), ElementsAre("released job/k2 (replaced)"));
}

TEST_F(GangTest, LosingTheRealAsksNodeLetsItTakeAnotherPlaceholder) {
  PlaceJob(2);
  cluster.Ask("job", "w", "vcore=2", kWorker);
  cluster.ChangeNode("n1", NodeAction::kDecommission);
  EXPECT_THAT(cluster.Take(),
              ElementsAre("released job/k1 (replaced)", "released job/k1",
                          "released job/k2 (replaced)"));
}

TEST_F(GangTest, LosingOnlyThePlaceholdersNodeCountsAsTheConfirmation) {
  PlaceJob(1);
  cluster.Ask("job", "w", "vcore=2", WorkerOn("n2"));
  cluster.ChangeNode("n1", NodeAction::kDecommission);
  EXPECT_THAT(cluster.Take(), Contains("placed job/w on n2"));
}

TEST_F(GangTest, AWithdrawnRealAskIsNotPlaced) {
  PlaceJob(2);
  cluster.Ask("job", "w", "vcore=2", kWorker);
  cluster.Release("job", "w");
  cluster.Release("job", "k1", kReplaced);
  EXPECT_THAT(cluster.Take(), ElementsAre("released job/k1 (replaced)"));
  EXPECT_EQ(cluster.Usage(), "vcore=2");
}

TEST_F(GangTest, AConfirmationThatWasNotAskedForIsAnOrdinaryRelease) {
  PlaceJob(2);
  cluster.Release("job", "k1", kReplaced);
  EXPECT_THAT(cluster.Take(), ElementsAre("released job/k1"));
}

TEST_F(GangTest, AnotherTypeOfReleaseMakesTheRealAskPendingAgain) {
  PlaceJob(2);
  cluster.Ask("job", "w", "vcore=2", kWorker);
  cluster.Release("job", "k1");
  EXPECT_THAT(cluster.Take(),
              ElementsAre("released job/k1 (replaced)", "released job/k1",
                          "released job/k2 (replaced)"));
}

TEST_F(GangTest, TheOlderDialectPlacesAndReplacesCountedAsks) {
  AddGang("job", 2);
  AskOptions counted = kPlaceholder;
  counted.count = 2;
  cluster.Ask("job", "ph", "vcore=2", counted);
  cluster.Ask("job", "w", "vcore=2", {.task_group = "workers", .count = 2});
  cluster.Send(ReleaseEntry{
      .application = "job", .key = "ph", .id = "#2", .termination = kReplaced});
  EXPECT_THAT(cluster.Take(), ElementsAre("placed job/ph on n1 as #1",
                                          "placed job/ph on n2 as #2",
                                          "released job/ph as #1 (replaced)",
                                          "released job/ph as #2 (replaced)",
                                          "placed job/w on n2 as #3"));
}

TEST_F(GangTest, UnusedPlaceholdersTimeOutAndThenTheApplicationCompletes) {
  PlaceJob(1);
  cluster.Advance(absl::Minutes(1));
  EXPECT_THAT(cluster.TakeWithStates(),
              ElementsAre("released job/k1 (timeout)"));
  EXPECT_EQ(cluster.Usage(), "vcore=2");
  cluster.Release("job", "k1", Termination::kTimeout);
  EXPECT_THAT(cluster.TakeWithStates(), ElementsAre("job is Completing"));
}

TEST_F(GangTest,
       AnApplicationCompletesOnlyOnceItsLeftoverPlaceholdersHaveStopped) {
  PlaceJob(1);
  cluster.Ask("job", "driver");
  cluster.Release("job", "driver");
  EXPECT_THAT(cluster.TakeWithStates(), Contains("job is Completing"));
  cluster.Advance(absl::Minutes(5));
  EXPECT_THAT(cluster.TakeWithStates(),
              ElementsAre("released job/k1 (timeout)"));
  cluster.Release("job", "k1", Termination::kTimeout);
  EXPECT_THAT(cluster.TakeWithStates(), ElementsAre("job is Completed"));
}

TEST_F(GangTest, AHardGangFailsOnceItsReplayedPlaceholderHasStopped) {
  AddGang("job", 3, /*hard=*/true);
  cluster.Replay("job", "old", "n1", "vcore=2", kPlaceholder);
  cluster.Ask("job", "k", "vcore=2", kPlaceholder);
  cluster.Ask("job", "driver", "gpu=1", {.count = 1});
  cluster.TakeReplies();
  cluster.Advance(absl::Minutes(1));
  EXPECT_THAT(
      cluster.TakeWithStates(),
      ElementsAre("job is Failing", "released ask job/driver (timeout)",
                  "released job/old (timeout)", "released job/k (timeout)"));
  cluster.Ask("job", "late");
  cluster.Release("job", "old", Termination::kTimeout);
  EXPECT_THAT(cluster.TakeWithStates(),
              ElementsAre(Rejected("job/late", "failing"), "job is Failed"));
}

TEST_F(GangTest, ASoftGangGoesOnWithItsRealAsks) {
  AddGang("job", 2);
  cluster.Ask("job", "k", "vcore=2", kPlaceholder);
  cluster.Ask("job", "w", "vcore=2", kWorker);
  cluster.TakeReplies();
  cluster.Advance(absl::Minutes(1));
  EXPECT_THAT(
      cluster.TakeWithStates(),
      ElementsAre("job is Resuming", "released job/k (timeout)",
                  "job is Accepted", "placed job/w on n1", "job is Running"));
}

TEST_F(GangTest, TheClockWaitsForRoomForOnePlaceholderAndRestartsOnPlacement) {
  cluster.AddApp("filler");
  cluster.AskMany("filler", 2, "vcore=5");
  AddGang("job", 4, /*hard=*/true);
  cluster.AskMany("job", 4, "vcore=2", kPlaceholder);
  cluster.Advance(absl::Hours(1));
  cluster.Release("filler", "k1");
  cluster.Advance(absl::Seconds(59));
  cluster.Release("filler", "k2");
  cluster.Take();
  cluster.Advance(absl::Seconds(59));
  EXPECT_THAT(cluster.Take(), IsEmpty());
  cluster.Advance(absl::Seconds(1));
  EXPECT_EQ(cluster.Take().size(), 4);
}

TEST_F(GangTest, AnIncompleteGangHasTheDefaultTimeoutWhateverItsAge) {
  cluster.AddApp("job", "root.default",
                 {.gang = {.placeholder_ask = Amounts("vcore=4"),
                           .created = kStart - absl::Minutes(14)}});
  cluster.Ask("job", "k", "vcore=2", kPlaceholder);
  cluster.Advance(absl::Seconds(899));
  EXPECT_THAT(cluster.Take(), IsEmpty());
  cluster.Advance(absl::Seconds(1));
  EXPECT_THAT(cluster.Take(), ElementsAre("released job/k (timeout)"));
}

}  // namespace
}  // namespace berth::testing
