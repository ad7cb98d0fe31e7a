// Planned reservations, backfill and sharing by user.

#include <string>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "scheduler/books/partition.h"
#include "scheduler/model/run_time.h"
#include "scheduler/views/views.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

// Old enough to reserve.
AskOptions For(const std::string& duration, int32_t priority = 0) {
  return {.priority = priority,
          .age = absl::Seconds(2),
          .tags = {{kExpectedDurationTag, duration}}};
}

// Each job is an application with the one ask `k`.
class ReservationTest : public ::testing::Test {
 protected:
  void Configure(const std::string& queues) { cluster.Reload(Queues(queues)); }

  void Submit(const std::string& job, const std::string& size,
              const AskOptions& options,
              const std::string& queue = "root.default",
              const std::string& user = "alice") {
    cluster.AddApp(job, queue, {.user = user});
    cluster.Ask(job, "k", size, options);
  }

  void SubmitGang(const std::string& job, int members, int cores,
                  const std::string& duration) {
    cluster.AddApp(
        job, "root.default",
        {.gang = {.placeholder_ask = {{"vcore", 1000 * cores * members}},
                  .timeout = absl::Hours(1000)}});
    AskOptions options = For(duration);
    options.task_group = "workers";
    options.traits.placeholder = true;
    cluster.AskMany(job, members, absl::StrCat("vcore=", cores), options);
  }

  // It has just started.
  void Run(const std::string& job, const std::string& node,
           const std::string& size, const std::string& duration,
           const std::string& queue = "root.default") {
    cluster.AddApp(job, queue);
    cluster.Replay(job, "k", node, size,
                   {.tags = {{kExpectedDurationTag, duration}}});
    cluster.Take();
  }

  // Returns what that lets start.
  Lines End(const std::string& job) {
    cluster.Take();
    cluster.RemoveApp(job);
    Lines placed = cluster.Take();
    std::erase_if(placed, [](const std::string& line) {
      return !line.starts_with("placed");
    });
    return placed;
  }

  bool Runs(const std::string& job) { return cluster.app(job).asks.empty(); }
  bool IsReserved(const std::string& node) {
    return !cluster.node(node).reservations.empty();
  }

  TestCluster cluster;
};

// The work on n1 ends in an hour and leaves 2 cores free, that on n2 in five
// and leaves 3.
class TwoNodesTest : public ReservationTest {
 protected:
  TwoNodesTest() {
    Configure(
        "{name: default}, {name: owner, resources: {guaranteed: {vcore: 2}}}");
    cluster.AddNode("n1", "vcore=4,memory=4");
    cluster.AddNode("n2", "vcore=4");
    Run("hour", "n1", "vcore=2", "1h");
    Run("five", "n2", "vcore=1", "5h");
  }
  void FillN2() { Run("rest", "n2", "vcore=3", "5h"); }
};

TEST_F(TwoNodesTest, AnAskClaimsTheNodeThatIsFreeFirstOnceItIsTwoSecondsOld) {
  Submit("large", "vcore=4", {});
  cluster.Advance(absl::Milliseconds(1999));
  EXPECT_FALSE(IsReserved("n1"));
  cluster.Advance(absl::Milliseconds(1));
  EXPECT_TRUE(IsReserved("n1"));
  EXPECT_FALSE(IsReserved("n2"));
  EXPECT_THAT(cluster.app("large").reservations, ElementsAre("k"));
  EXPECT_EQ(FormatResource(ViewKeptIdle(cluster.partition())), "vcore=2");
}

TEST_F(TwoNodesTest, OnlyTheFirstBlockedAskOfALeafReserves) {
  Submit("first", "vcore=4", For("1h"));
  Submit("second", "vcore=4", For("1h"));
  Submit("long", "vcore=3", For("100h"));
  EXPECT_THAT(cluster.Take(), ElementsAre("placed long/k on n2"));
}

TEST_F(TwoNodesTest, WorkBorrowsTheRoomOnlyIfItEndsByTheDeadline) {
  FillN2();
  // Its start is in 1 h, and its patience its own 30 minutes.
  Submit("large", "vcore=4", For("30m"));
  Submit("longer", "vcore=1", For("90m1s"));
  Submit("exact", "vcore=1", For("90m"));
  EXPECT_THAT(cluster.Take(), ElementsAre("placed exact/k on n1"));
}

TEST_F(TwoNodesTest, PatienceIsAtMostSixHoursUnlessTheQueueSaysOtherwise) {
  FillN2();
  Submit("large", "vcore=4", For("100h"));
  Submit("longer", "vcore=1", For("7h1s"));
  Submit("exact", "vcore=1", For("7h"));
  EXPECT_THAT(cluster.Take(), ElementsAre("placed exact/k on n1"));
}

TEST_F(TwoNodesTest, WithoutPatienceNothingMayDelayTheHolder) {
  Configure("{name: default, properties: {berth.io/reservation.patience: 0s}}");
  FillN2();
  Submit("large", "vcore=4", For("100h"));
  Submit("longer", "vcore=1", For("1h1s"));
  Submit("exact", "vcore=1", For("1h"));
  EXPECT_THAT(cluster.Take(), ElementsAre("placed exact/k on n1"));
}

TEST_F(TwoNodesTest, LongWorkGetsWhatTheHolderWillNotNeed) {
  FillN2();
  Submit("large", "vcore=3", For("1m"));
  Submit("memory", "memory=4", For("100h"));
  Submit("one", "vcore=1", For("100h"));
  Submit("another", "vcore=1", For("100h"));
  EXPECT_THAT(cluster.Take(),
              ElementsAre("placed memory/k on n1", "placed one/k on n1"));
  EXPECT_THAT(End("hour"), ElementsAre("placed large/k on n1"));
}

TEST_F(TwoNodesTest, TheShortestOfThoseBehindTheHolderGoesFirst) {
  FillN2();
  Run("brief", "n1", "vcore=2", "1m");
  Submit("large", "vcore=4", For("1h"));
  for (const char* duration : {"30m", "10m", "20m"})
    Submit(duration, "vcore=1", For(duration));
  EXPECT_THAT(End("brief"),
              ElementsAre("placed 10m/k on n1", "placed 20m/k on n1"));
}

TEST_F(TwoNodesTest, ItYieldsToAHigherPriorityAndToAnUnusedGuarantee) {
  FillN2();
  Submit("large", "vcore=4", For("1h"));
  Submit("plain", "vcore=1", For("100h"));
  Submit("urgent", "vcore=1", For("100h", 1));
  Submit("owed", "vcore=1", For("100h"), "root.owner");
  EXPECT_THAT(cluster.Take(),
              ElementsAre("placed urgent/k on n1", "placed owed/k on n1"));
}

TEST_F(TwoNodesTest, AHigherPriorityTakesTheReservationOverAndStartsFirst) {
  Submit("large", "vcore=4", For("1h"));
  Submit("urgent", "vcore=4", For("1h", 1));
  EXPECT_THAT(cluster.app("large").reservations, IsEmpty());
  EXPECT_THAT(End("hour"), ElementsAre("placed urgent/k on n1"));
}

TEST_F(TwoNodesTest, TheHolderGoesElsewhereIfThatHasRoomFirst) {
  Submit("large", "vcore=4", For("1h"));
  EXPECT_THAT(End("five"), ElementsAre("placed large/k on n2"));
  EXPECT_FALSE(IsReserved("n1"));
}

TEST_F(TwoNodesTest, ItMovesWhenItsNodeDrainsAndEndsWhenNoNodeCoversIt) {
  Submit("large", "vcore=4", For("1h"));
  cluster.ChangeNode("n1", NodeAction::kDrain);
  EXPECT_FALSE(IsReserved("n1"));
  EXPECT_TRUE(IsReserved("n2"));
  cluster.ResizeNode("n2", "vcore=3");
  EXPECT_FALSE(IsReserved("n2"));
  cluster.ChangeNode("n1", NodeAction::kResume);
  EXPECT_TRUE(IsReserved("n1"));
}

TEST_F(TwoNodesTest, ItMovesWhenWorkOutlivesItsEstimate) {
  Submit("large", "vcore=4", For("100h"));
  // The estimate doubles to 2, 4 and then 8 h, which is later than n2.
  cluster.Advance(absl::Hours(4) - absl::Seconds(1));
  EXPECT_TRUE(IsReserved("n1"));
  cluster.Advance(absl::Seconds(1));
  EXPECT_FALSE(IsReserved("n1"));
  EXPECT_TRUE(IsReserved("n2"));
}

TEST_F(TwoNodesTest, AnAskThatCouldNeverStartLeavesTheReservationToTheNext) {
  Submit("huge", "vcore=5", For("1h"));
  Submit("large", "vcore=4", For("1h"));
  EXPECT_THAT(cluster.app("large").reservations, ElementsAre("k"));
}

TEST_F(TwoNodesTest, ItEndsWithItsAsk) {
  FillN2();
  Submit("large", "vcore=4", For("1h"));
  Submit("long", "vcore=2", For("100h"));
  EXPECT_THAT(End("large"), ElementsAre("placed long/k on n1"));
}

TEST_F(TwoNodesTest, AReloadKeepsItsDeadline) {
  FillN2();
  Submit("large", "vcore=4", For("30m"));
  Configure("{name: default, properties: {berth.io/reservation.patience: 9h}}");
  Submit("longer", "vcore=1", For("91m"));
  EXPECT_FALSE(Runs("longer"));
}

TEST_F(ReservationTest, WorkThatIsStoppingIsNotExpectedToRunAsLongAgain) {
  cluster.AddNode("n1", "vcore=4");
  Submit("limited", "vcore=2", {.tags = {{kTimeLimitTag, "10h"}}});
  Submit("large", "vcore=4", For("1m"));
  // The shim is slow to stop it.
  cluster.Advance(absl::Hours(10) + absl::Seconds(20));
  Submit("hour", "vcore=1", For("1h"));
  EXPECT_FALSE(Runs("hour"));
}

TEST_F(ReservationTest,
       BorrowersThatAlwaysOutliveTheirEstimatesCannotStarveTheHolder) {
  cluster.AddNode("n1", "vcore=4");
  Run("0", "n1", "vcore=1", "1m");
  Submit("large", "vcore=4", For("1m"));
  // One comes every 5 minutes, says that it takes one, and takes ten.
  int next = 1;
  for (; !Runs("large"); ++next) {
    ASSERT_LT(next, 30);
    Submit(absl::StrCat(next), "vcore=1", For("1m"));
    cluster.Advance(absl::Minutes(5));
    End(absl::StrCat(next - 1));
  }
  EXPECT_GT(next, 2);
}

TEST_F(ReservationTest, AGangClaimsTheNodesThatComeFreeLastAndLeavesTheRest) {
  for (const char* node : {"n1", "n2", "n3", "n4"})
    cluster.AddNode(node, "vcore=4");
  Run("a", "n3", "vcore=4", "2h");
  Run("b", "n4", "vcore=4", "2h");
  SubmitGang("gang", 3, 4, "1h");
  // One of the two idle nodes is more than it needs.
  Submit("long", "vcore=4", For("100h"));
  Submit("another", "vcore=4", For("100h"));
  EXPECT_THAT(cluster.Take(), ElementsAre("placed long/k on n1"));
  End("a");
  EXPECT_EQ(End("b").size(), 3);
}

TEST_F(ReservationTest, FurtherLeavesClaimNodesOnlyWithinATenth) {
  Configure("{name: default}, {name: a}, {name: b}, {name: c}");
  for (int i = 0; i < 10; ++i) {
    cluster.AddNode(absl::StrCat("n", i), "vcore=4");
    Run(absl::StrCat("on", i), absl::StrCat("n", i), "vcore=1", "1h");
  }
  for (const std::string leaf : {"a", "b", "c"})
    Submit(leaf, "vcore=4", For("1h"), "root." + leaf);
  cluster.AddApp("stream");
  cluster.AskMany("stream", 30, "vcore=1", For("100h"));
  // Of 40 cores, the second holder's 4 are a tenth.
  EXPECT_EQ(cluster.Usage(), "vcore=34");
  EXPECT_THAT(cluster.app("c").reservations, IsEmpty());
}

TEST_F(ReservationTest, QueuesThatWaitForOtherRoomKeepToTheirShares) {
  Configure("{name: default}, {name: a}, {name: b}");
  cluster.AddNode("cpus", "vcore=100");
  cluster.AddNode("gpus", "gpu=4");
  Run("held", "gpus", "gpu=2", "1h", "root.a");
  Run("x", "gpus", "gpu=1", "1h");
  Run("y", "gpus", "gpu=1", "1h");
  for (const std::string leaf : {"b", "a"}) {
    cluster.AddApp(leaf, "root." + leaf);
    cluster.AskMany(leaf, 5, "gpu=1", For("1h"));
  }
  // It passes both, but takes nothing that they lack.
  Submit("cpu", "vcore=90", For("1h"));
  EXPECT_THAT(End("x"), ElementsAre("placed b/k1 on gpus"));
  EXPECT_THAT(End("y"), ElementsAre("placed b/k2 on gpus"));
}

TEST_F(ReservationTest, UnderALimitTheRoomAccumulatesAndNoNodeIsClaimed) {
  for (const char* limit :
       {"resources: {max: {vcore: 4}}",
        "limits: [{users: ['*'], maxresources: {vcore: 4}}]"}) {
    SCOPED_TRACE(limit);
    ASSERT_TRUE(
        cluster
            .Register("rm", Queues(absl::StrCat(
                                "{name: p, queues: [{name: a}, {name: b}], ",
                                limit, "}")))
            .ok());
    cluster.AddNode("n1", "vcore=100");
    Run("hour", "n1", "vcore=2", "1h", "root.p.b");
    Submit("large", "vcore=4", For("1h"), "root.p.a");
    Submit("long", "vcore=1", For("3h"), "root.p.b");
    Submit("short", "vcore=1", For("2h"), "root.p.b");
    EXPECT_THAT(cluster.Take(), ElementsAre("placed short/k on n1"));
    EXPECT_FALSE(IsReserved("n1"));
    EXPECT_THAT(End("hour"), IsEmpty());
    EXPECT_THAT(End("short"), ElementsAre("placed large/k on n1"));
  }
}

TEST_F(ReservationTest, AUserAtTheirLimitDoesNotKeepAnotherFromReserving) {
  Configure(
      "{name: default, limits: [{users: ['*'], maxresources: {vcore: 4}}]}");
  cluster.AddNode("n1", "vcore=6");
  Run("running", "n1", "vcore=3", "1h");
  Submit("capped", "vcore=2", For("1h"));
  Submit("large", "vcore=4", For("1h"), "root.default", "bob");
  EXPECT_THAT(cluster.app("large").reservations, ElementsAre("k"));
}

// Twenty users each wait at their own limit for 2 cores, before `root.open` in
// the walk.
class ManyHeadsTest : public ReservationTest {
 protected:
  ManyHeadsTest() {
    Configure(
        "{name: open}, {name: default, properties: {priority.offset: '1'}, "
        "limits: [{users: ['*'], maxresources: {vcore: 2}}]}");
    cluster.AddNode("full", "vcore=20");
    for (int i = 0; i < 20; ++i) {
      const std::string user = absl::StrCat("user", i);
      cluster.AddApp(user, "root.default", {.user = user});
      cluster.Replay(user, "runs", "full");
      cluster.Ask(user, "waits", "vcore=2", For("1h"));
    }
    cluster.Take();
  }

  size_t CountHolders() { return cluster.partition().reservations.size(); }
};

TEST_F(ManyHeadsTest, NoneReservesIfAllWouldFitBesideTheAsk) {
  cluster.AddNode("roomy", "vcore=3");
  Submit("later", "vcore=1", {}, "root.open");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed later/k on roomy"));
  EXPECT_EQ(CountHolders(), 0);
}

TEST_F(ManyHeadsTest, OtherwiseAllButSixteenDo) {
  cluster.AddNode("tight", "vcore=2999m");
  Submit("later", "vcore=1", {}, "root.open");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed later/k on tight"));
  EXPECT_EQ(CountHolders(), 4);
}

// One holder has room to lend but only for an hour, and the other has the time
// but little room.
TEST_F(ReservationTest, AsksThatNoOneHolderWouldLendToAreNotTriedAgain) {
  Configure("{name: default}, {name: other}");
  cluster.AddNode("roomy", "vcore=100");
  cluster.AddNode("late", "vcore=8,memory=1");
  cluster.AddNode("full", "vcore=1m,memory=100");
  Run("hour", "roomy", "vcore=50", "1h");
  Run("minute", "roomy", "vcore=1", "1m");
  Run("days", "late", "vcore=7500m", "50h");
  Run("ever", "full", "vcore=1m,memory=100", "50h");
  Submit("wide", "vcore=100", For("1m"));
  Submit("patient", "vcore=8,memory=1", For("100h"), "root.other");
  cluster.AddApp("many", "root.default");
  for (int i = 1; i <= 40; ++i)
    cluster.Ask("many", absl::StrCat("k", i),
                absl::StrCat("vcore=", 1000 + i, "m"), For("10h"));
  Submit("tiny", "vcore=1m", For("1000h"), "root.other");
  ASSERT_TRUE(IsReserved("roomy") && IsReserved("late"));

  const uint64_t& searches =
      cluster.context().journal().samples[Phase::kNodeSearch].turns;
  const uint64_t before = searches;
  EXPECT_THAT(End("minute"), IsEmpty());
  EXPECT_LE(searches - before, 4);
}

TEST_F(ReservationTest, TheLastPlaceUnderMaxApplicationsIsKeptForTheHolder) {
  Configure("{name: default, maxapplications: 3}");
  cluster.AddNode("n1", "vcore=4");
  Run("hour", "n1", "vcore=1", "1h");
  Submit("large", "vcore=4", For("1h"));
  Submit("second", "vcore=1", For("1m"));
  Submit("third", "vcore=1", For("1m"));
  EXPECT_THAT(cluster.Take(), ElementsAre("placed second/k on n1"));
}

TEST_F(ReservationTest, AGuaranteedQueuePreemptsOnAClaimedNode) {
  Configure(
      "{name: default}, {name: owner, resources: {guaranteed: {vcore: 4}}}");
  cluster.AddNode("n1", "vcore=4");
  Run("running", "n1", "vcore=3", "1h");
  Submit("backlog", "vcore=3", For("1h"));
  ASSERT_TRUE(IsReserved("n1"));
  Submit("owed", "vcore=2", For("100h"), "root.owner");
  cluster.Advance(absl::Seconds(30));
  cluster.Release("running", "k", Termination::kPreempted);
  EXPECT_TRUE(Runs("owed"));
  EXPECT_FALSE(Runs("backlog"));
}

TEST_F(ReservationTest, ALeafThatIsSharedByUserServesTheLowerShareFirst) {
  Configure("{name: default, properties: {berth.io/share-by: user}}");
  cluster.AddNode("n1", "vcore=3");
  for (const char* job : {"a1", "a2", "a3", "a4", "a5"})
    Submit(job, "vcore=1", {});
  for (const char* job : {"b1", "b2", "b3"})
    Submit(job, "vcore=1", {}, "root.default", "bob");
  EXPECT_THAT(End("a1"), ElementsAre("placed b1/k on n1"));
  // At one core each, the older application decides.
  EXPECT_THAT(End("a2"), ElementsAre("placed a4/k on n1"));
  EXPECT_THAT(End("b1"), ElementsAre("placed b2/k on n1"));
}

// The example of docs/scheduling.md.
TEST_F(ReservationTest, TheWorkedExampleIsTrue) {
  cluster.AddNode("n1", "gpu=8,vcore=64");
  cluster.AddNode("n2", "gpu=8,vcore=64");
  Run("old1", "n1", "gpu=5", "2h");
  Run("old2", "n2", "gpu=7", "30h");
  Submit("train", "gpu=8", For("1h"));
  Submit("sweep", "gpu=2", For("10h"));
  Submit("eval", "gpu=2", For("150m"));
  Submit("etl", "vcore=32", For("20h"));
  Submit("notebook", "gpu=1", For("24h"));
  EXPECT_THAT(cluster.Take(),
              ElementsAre("placed eval/k on n1", "placed etl/k on n1",
                          "placed notebook/k on n2"));
  cluster.Advance(absl::Hours(2) - absl::Seconds(1));
  EXPECT_THAT(End("old1"), IsEmpty());
  cluster.Advance(absl::Minutes(30));
  EXPECT_THAT(End("eval"), ElementsAre("placed train/k on n1"));
  EXPECT_THAT(End("train"), ElementsAre("placed sweep/k on n1"));
}

}  // namespace

}  // namespace berth::testing
