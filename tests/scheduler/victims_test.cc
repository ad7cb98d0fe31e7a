// Which work is preempted, and the settings that bear on that.

#include <string>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "scheduler/model/allocation.h"
#include "scheduler/model/run_time.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

constexpr AskTraits kMayPreempt = {.allow_preempt_self = true,
                                   .allow_preempt_other = true};
constexpr char kOwnerAndOther[] =
    "{name: a, resources: {guaranteed: {gpu: 8}}}, {name: b}";

// `owner` is in the queue `a`, and `other` in `b`.
class VictimTest : public ::testing::Test {
 protected:
  void Start(const std::string& queues, const Lines& nodes) {
    ASSERT_TRUE(cluster.Register("rm", Queues(queues)).ok());
    for (size_t i = 0; i < nodes.size(); ++i)
      cluster.AddNode(absl::StrCat("n", i + 1), nodes[i]);
    cluster.AddApp("owner", "root.a");
    cluster.AddApp("other", "root.b");
  }

  void Run(const std::string& app, const std::string& key,
           const std::string& node, const std::string& size, int minutes = 10,
           int32_t priority = 0) {
    cluster.Replay(app, key, node, size,
                   {.priority = priority,
                    .age = absl::Minutes(minutes),
                    .traits = kMayPreempt});
  }

  // Its members are APP1 and so on, one on each of `nodes`.
  void RunGang(const std::string& app, const std::string& disruption,
               const Lines& nodes, const std::string& size, int minutes) {
    cluster.AddApp(app, "root.b",
                   {.tags = {{kDisruptionTag, disruption}},
                    .gang = {.placeholder_ask = Amounts(size)}});
    for (size_t i = 0; i < nodes.size(); ++i)
      Run(app, absl::StrCat(app, i + 1), nodes[i], size, minutes);
  }

  // Returns the keys of the victims of an ask that is old enough.
  Lines Want(const std::string& app, const std::string& size,
             int32_t priority = 0, const std::string& key = "k") {
    cluster.Take();
    cluster.Ask(
        app, key, size,
        {.priority = priority, .age = absl::Minutes(1), .traits = kMayPreempt});
    return Stopped();
  }

  Lines Stopped() {
    Lines keys;
    for (const Reply& reply : cluster.TakeReplies()) {
      const auto* released = std::get_if<Released>(&reply);
      if (released == nullptr ||
          released->termination != Termination::kPreempted)
        continue;
      keys.push_back(released->key);
      message = released->text();
    }
    return keys;
  }

  TestCluster cluster;
  // Of the last victim.
  std::string message;
};

TEST_F(VictimTest, TheLowestPriorityGoesFirstOnWhicheverNode) {
  Start(kOwnerAndOther, {"gpu=8", "gpu=8"});
  Run("other", "young", "n1", "gpu=8", 1, 500);
  Run("other", "old", "n2", "gpu=8", 1000, 1);
  EXPECT_THAT(Want("owner", "gpu=8", 1000), ElementsAre("old"));
  EXPECT_EQ(message,
            "preempted to make room for ask \"k\" of application \"owner\" in "
            "queue root.a");
}

TEST_F(VictimTest, RoomOfWorkThatIsStoppingIsWaitedForInsteadOfPreempting) {
  Start(kOwnerAndOther, {"gpu=8", "gpu=8"});
  Run("other", "young", "n1", "gpu=8", 1);
  Run("other", "old", "n2", "gpu=8", 1000);
  cluster.Take();
  cluster.Replay("other", "old", "n2", "gpu=8",
                 {.tags = {{kStoppingTag, "true"}}});
  EXPECT_THAT(cluster.Take(), IsEmpty());
  EXPECT_THAT(Want("owner", "gpu=8"), IsEmpty());
  for (const auto& allocation : cluster.app("other").allocations)
    EXPECT_FALSE(allocation.preempted) << allocation.key;
  cluster.Release("other", "old");
  EXPECT_THAT(cluster.Take(), ::testing::Contains("placed owner/k on n2"));
}

TEST_F(VictimTest, AReplayMayBeStoppingFromTheStart) {
  Start(kOwnerAndOther, {"gpu=8", "gpu=8"});
  Run("other", "young", "n1", "gpu=8", 1);
  cluster.Replay("other", "old", "n2", "gpu=8",
                 {.tags = {{kStoppingTag, "true"}}});
  EXPECT_THAT(Want("owner", "gpu=8"), IsEmpty());
}

TEST_F(VictimTest, WorkIsProtectedForAsLongAsTheShimSays) {
  Start(kOwnerAndOther, {"gpu=2", "gpu=2", "gpu=2"});
  Run("other", "young", "n1", "gpu=2", 1);
  Run("other", "middle", "n2", "gpu=2", 10);
  Run("other", "old", "n3", "gpu=2", 100);
  cluster.Replay("other", "young", "n1", "gpu=2",
                 {.tags = {{kProtectedTag, "true"}}, .traits = kMayPreempt});
  EXPECT_THAT(Want("owner", "gpu=2", 0, "k1"), ElementsAre("middle"));
  cluster.Replay("other", "young", "n1", "gpu=2",
                 {.tags = {{kProtectedTag, "false"}}, .traits = kMayPreempt});
  EXPECT_THAT(Want("owner", "gpu=2", 0, "k2"), ElementsAre("young"));
}

TEST_F(VictimTest, TheLeastWorkIsLostAcrossNodesAsOnOne) {
  Start(kOwnerAndOther, {"gpu=8", "gpu=8"});
  // 7 x 10, 1 x 60 and 8 x 9 GPU-minutes.
  Run("other", "wide", "n1", "gpu=7", 10);
  Run("other", "narrow", "n1", "gpu=1", 60);
  Run("other", "whole", "n2", "gpu=8", 9);
  EXPECT_THAT(Want("owner", "gpu=1"), ElementsAre("narrow"));
}

TEST_F(VictimTest, OneTaskGoesRatherThanSeveralYoungerOnesThatLoseMore) {
  Start(kOwnerAndOther, {"gpu=6"});
  // 3 x 10 against 1 x 11 + 1 x 12 + 1 x 13.
  Run("other", "one", "n1", "gpu=3", 10);
  for (int i = 1; i <= 3; ++i)
    Run("other", absl::StrCat("small", i), "n1", "gpu=1", 10 + i);
  EXPECT_THAT(Want("owner", "gpu=3"), ElementsAre("one"));
}

TEST_F(VictimTest, TheCheapestNodeChangesAsTimePasses) {
  Start(kOwnerAndOther, {"gpu=4", "gpu=4", "gpu=1"});
  Run("other", "first", "n1", "gpu=4", 0);
  Run("other", "wide", "n2", "gpu=4", 1);
  Run("other", "narrow", "n3", "gpu=1", 30);
  cluster.Ask("owner", "probe", "gpu=1",
              {.age = absl::Minutes(1), .traits = kMayPreempt});
  // It keeps the shape, and so what is known of the nodes' costs for it.
  cluster.Release("other", "first", Termination::kPreempted);
  Run("owner", "rest", "n1", "gpu=3");
  cluster.Advance(absl::Hours(1));
  EXPECT_THAT(Want("owner", "gpu=1"), ElementsAre("narrow"));
}

TEST_F(VictimTest, AMemberCostsTheWorkOfItsWholeGang) {
  Start(kOwnerAndOther, {"gpu=1", "gpu=1", "gpu=1", "gpu=1"});
  RunGang("gang", "single", {"n1", "n2", "n3"}, "gpu=1", 10);
  Run("other", "lone", "n4", "gpu=1", 29);
  EXPECT_THAT(Want("owner", "gpu=1"), ElementsAre("lone"));
}

TEST_F(VictimTest, MembersComeFromAsFewGangsAsCanBe) {
  Start(kOwnerAndOther, {"gpu=1", "gpu=1", "gpu=1", "gpu=1"});
  RunGang("x", "single", {"n1", "n3"}, "gpu=1", 10);
  RunGang("y", "single", {"n2", "n4"}, "gpu=1", 10);
  EXPECT_THAT(Want("owner", "gpu=1"), ElementsAre("x1"));
  EXPECT_THAT(Want("owner", "gpu=1", 0, "second"), ElementsAre("x2"));
}

TEST_F(VictimTest, AGangThatSaysSoIsStoppedWholeOrNotAtAll) {
  Start(kOwnerAndOther, {"gpu=8", "gpu=8"});
  RunGang("mpi", "all", {"n1", "n2"}, "gpu=8", 10);
  Run("mpi", "launcher", "n2", "vcore=1", 10, 5);
  EXPECT_THAT(Want("owner", "gpu=1", 4), IsEmpty());
  EXPECT_THAT(Want("owner", "gpu=1", 5, "equal"),
              ElementsAre("mpi1", "mpi2", "launcher"));
}

TEST_F(VictimTest, ARequiredNodeAndALoweredMaximumAlsoStopAGangWhole) {
  Start(kOwnerAndOther, {"gpu=2", "gpu=2"});
  RunGang("mpi", "all", {"n1", "n2"}, "gpu=2", 10);
  cluster.Take();
  cluster.Ask("owner", "daemon", "gpu=1", {.tags = {{kRequiredNodeTag, "n2"}}});
  EXPECT_THAT(Stopped(), ElementsAre("mpi1", "mpi2"));

  Start(kOwnerAndOther, {"gpu=4"});
  RunGang("mpi", "all", {"n1", "n1"}, "gpu=2", 10);
  for (const int most : {2, 0}) {
    cluster.Reload(Queues(
        absl::StrCat(
            "{name: a}, {name: b, properties: {quota.preemption.delay: 1s}, "
            "resources: {max: {vcore: 1, gpu: ",
            most, "}}}"),
        {.partition = "preemption: {quotapreemptionenabled: true}"}));
    cluster.Advance(absl::Seconds(1));
    EXPECT_EQ(Stopped().size(), 2 - most);
  }
}

TEST_F(VictimTest, AMalformedDisruptionIsRefusedWithItsCause) {
  cluster.Send(
      MakeApp("app", "root.default",
              {.tags = {{"kubernetes.io/label/berth.io/disruption", "both"}}}));
  EXPECT_THAT(cluster.Take(),
              ElementsAre(HasSubstr("it must be all or single")));
}

constexpr char kEqualShares[] =
    "{name: a, resources: {guaranteed: {vcore: 8, gpu: 4}}}, "
    "{name: b, resources: {guaranteed: {vcore: 8, gpu: 4}}}";

TEST_F(VictimTest, BorrowedCoresForfeitNoGpusWhileCoresAreFree) {
  for (const int cores : {19, 18}) {
    Start(kEqualShares, {absl::StrCat("gpu=8,vcore=", cores)});
    Run("owner", "etl", "n1", "vcore=10");
    for (int i = 1; i <= 8; ++i)
      Run("other", absl::StrCat("r", i), "n1", "gpu=1,vcore=1", i);
    // Its claim on the node does not stand in the way either.
    cluster.Ask(
        "other", "backlog", "gpu=8",
        {.age = absl::Minutes(1), .tags = {{kExpectedDurationTag, "1s"}}});
    cluster.Take();
    cluster.Ask("owner", "k", "gpu=1,vcore=1",
                {.age = absl::Minutes(1),
                 .tags = {{kExpectedDurationTag, "99h"}},
                 .traits = kMayPreempt});
    EXPECT_EQ(Stopped(), cores == 19 ? Lines{"r1"} : Lines{});
  }
}

TEST_F(VictimTest, AGuaranteeProtectsOnlyTheTypesThatItNames) {
  Start(
      "{name: a, resources: {guaranteed: {gpu: 4}}}, {name: b, resources: "
      "{guaranteed: {gpu: 4}}}",
      {"gpu=8,vcore=4"});
  Run("other", "trains", "n1", "gpu=1,vcore=2", 1);
  Run("other", "cores", "n1", "vcore=2", 100);
  EXPECT_THAT(Want("owner", "gpu=1,vcore=2"), ElementsAre("cores"));
  EXPECT_THAT(Want("owner", "gpu=1,vcore=2", 0, "second"), IsEmpty());
}

TEST_F(VictimTest,
       ALargeTaskTakesItsQueueBelowItsGuaranteeUnlessThereIsTooLittleForAll) {
  for (const int third : {0, 1}) {
    Start(absl::StrCat("{name: a, resources: {guaranteed: {gpu: 7}}}, "
                       "{name: b, resources: {guaranteed: {gpu: 1}}}, "
                       "{name: c, resources: {guaranteed: {vcore: 1, gpu: ",
                       third, "}}}"),
          {"gpu=8"});
    Run("other", "large", "n1", "gpu=8");
    EXPECT_EQ(Want("owner", "gpu=4"), third == 0 ? Lines{"large"} : Lines{});
  }
}

TEST_F(VictimTest, ThatIsTheLastResort) {
  Start(
      "{name: a, resources: {guaranteed: {gpu: 4}}}, {name: b, resources: "
      "{guaranteed: {gpu: 1}}}, {name: c}",
      {"gpu=4", "gpu=4"});
  cluster.AddApp("third", "root.c");
  Run("other", "cheap", "n1", "gpu=4", 1, -1);
  Run("third", "dear", "n2", "gpu=4", 1000);
  EXPECT_THAT(Want("owner", "gpu=4"), ElementsAre("dear"));
}

TEST_F(VictimTest, WithinALeafOnlyALowerPriorityYieldsForNodesOrForQuota) {
  for (const std::string limit :
       {"", ", resources: {max: {vcore: 3}}",
        ", limits: [{users: ['*'], maxresources: {vcore: 3}}]"}) {
    SCOPED_TRACE(limit);
    Start(
        "{name: b}, {name: a, properties: {berth.io/preemption.within: "
        "lower-priority}" +
            limit + "}",
        Lines(3, limit.empty() ? "vcore=1" : "vcore=9"));
    for (int i = 0; i < 3; ++i)
      Run("owner", absl::StrCat("p", i), absl::StrCat("n", i + 1), "vcore=1",
          10, i);
    EXPECT_THAT(Want("owner", "vcore=1", 2, "first"), ElementsAre("p0"));
    EXPECT_THAT(Want("owner", "vcore=1", 2, "second"), ElementsAre("p1"));
    EXPECT_THAT(Want("owner", "vcore=1", 2, "third"), IsEmpty());
    cluster.Release("owner", "p0", Termination::kPreempted);
    EXPECT_THAT(cluster.Take(), ElementsAre("placed owner/first on n1"));
  }
}

constexpr char kScavengers[] =
    "{name: a}, {name: b, properties: {berth.io/preemption.yield: always}, "
    "resources: {guaranteed: {gpu: 8}}}, "
    "{name: c, properties: {berth.io/preemption.yield: always}}";

TEST_F(VictimTest, AScavengerYieldsToAnyQueueAndTakesNothingBack) {
  Start(kScavengers, {"gpu=8"});
  Run("other", "spare", "n1", "gpu=7", 10, 5);
  cluster.AddApp("rival", "root.c");
  EXPECT_THAT(Want("rival", "gpu=8", 9), IsEmpty());
  EXPECT_THAT(Want("owner", "gpu=8"), ElementsAre("spare"));
  cluster.Release("other", "spare", Termination::kPreempted);
  EXPECT_THAT(Want("other", "gpu=7", 5), IsEmpty());
}

TEST_F(VictimTest, AScavengersReservationBindsNoOtherQueue) {
  Start(kScavengers, {"gpu=8"});
  Run("owner", "running", "n1", "gpu=1");
  Want("other", "gpu=8", 9);
  ASSERT_THAT(cluster.node("n1").reservations, ElementsAre("k"));
  cluster.Ask("owner", "long", "gpu=7",
              {.tags = {{kExpectedDurationTag, "99h"}}});
  EXPECT_THAT(cluster.Take(), ElementsAre("placed owner/long on n1"));
}

TEST_F(VictimTest,
       WorkIsNoVictimBeforeItsMinimumRunTimeExceptForARequiredNode) {
  Start(
      "{name: a, resources: {guaranteed: {gpu: 8}}}, "
      "{name: b, properties: {berth.io/preemption.min-runtime: 20m}}",
      {"gpu=8", "gpu=1"});
  Run("other", "young", "n1", "gpu=8", 15);
  Run("other", "new", "n2", "gpu=1", 0);
  EXPECT_THAT(Want("owner", "gpu=8"), IsEmpty());
  cluster.Advance(absl::Minutes(5) - absl::Seconds(1));
  EXPECT_THAT(Stopped(), IsEmpty());
  cluster.Advance(absl::Seconds(1));
  EXPECT_THAT(Stopped(), ElementsAre("young"));
  cluster.Ask("owner", "daemon", "gpu=1", {.tags = {{kRequiredNodeTag, "n2"}}});
  EXPECT_THAT(Stopped(), ElementsAre("new"));
}

}  // namespace

}  // namespace berth::testing
