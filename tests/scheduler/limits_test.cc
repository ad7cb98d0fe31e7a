// docs/queues.md: queue maximums, and "Application counts and limits".

#include <string>

#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

// A cluster in which only limits hold an ask back.
class Roomy : public TestCluster {
 public:
  explicit Roomy(const std::string& children, const FileOptions& options = {})
      : TestCluster(Queues(children, options)) {
    AddNode("n", "vcore=100,memory=100Gi,gpu=100");
  }

  // Adds an application with so many asks of a core. Returns how many of them
  // are placed.
  int Run(const std::string& id, const std::string& path, int asks,
          const AppOptions& options = {}) {
    AddApp(id, path, options);
    AskMany(id, asks);
    Take();
    return static_cast<int>(app(id).allocations.size());
  }
};

// The parent `p` with these keys, over the leaves `x` and `y`.
std::string Family(const std::string& parent, const std::string& x = "") {
  return "{name: p, " + parent + ", queues: [{name: y}, {name: x, " + x + "}]}";
}

TEST(QueueMaxTest, UsageMayReachTheMaximumAndNoMore) {
  Roomy cluster("{name: q, resources: {max: {vcore: 3}}}");
  EXPECT_EQ(cluster.Run("a", "root.q", 5), 3);
  EXPECT_THAT(cluster.WhyPending("a", "k4"), HasSubstr("root.q"));
}

TEST(QueueMaxTest, MissingTypeIsNotLimitedAndZeroIsBanned) {
  Roomy cluster("{name: default, resources: {max: {vcore: 1, gpu: 0}}}");
  cluster.AddApp("a");
  cluster.Ask("a", "memory", "memory=90Gi");
  cluster.Ask("a", "gpu", "gpu=1");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/memory on n"));
}

TEST(QueueMaxTest, MaximumOfOnlyZerosIsIgnored) {
  Roomy cluster("{name: q, resources: {max: {vcore: 0}}}");
  EXPECT_EQ(cluster.Run("a", "root.q", 2), 2);
}

TEST(QueueMaxTest, GuaranteeNeverLimits) {
  Roomy cluster("{name: q, resources: {guaranteed: {vcore: 1}}}");
  EXPECT_EQ(cluster.Run("a", "root.q", 3), 3);
}

TEST(QueueMaxTest, OnlyTypesThatTheAskNamesAreCompared) {
  Roomy cluster("{name: default, resources: {max: {vcore: 4, gpu: 1}}}");
  cluster.AddApp("old");
  cluster.Replay("old", "k", "n", "gpu=5");
  EXPECT_EQ(cluster.Run("a", "root.default", 1), 1);
}

TEST(QueueMaxTest, SmallerAskPassesOneThatIsHeldBack) {
  Roomy cluster("{name: default, resources: {max: {vcore: 2}}}");
  cluster.AddApp("a");
  cluster.Ask("a", "large", "vcore=3", {.priority = 9});
  cluster.Ask("a", "small");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/small on n"));
}

TEST(QueueMaxTest, HeadroomIsTheLeastOnThePathPerType) {
  Roomy cluster(Family("resources: {max: {vcore: 5}}",
                       "resources: {max: {vcore: 4, gpu: 2}}"));
  cluster.Run("a", "root.p.y", 3);
  EXPECT_EQ(FormatResource(cluster.queue("root.p.x").headroom),
            "gpu=2,memory=100Gi,vcore=2");
}

// `a` in root.p.x fills the parent, for which `b` in root.p.y waits.
class WakingTest : public ::testing::Test {
 protected:
  void SetUp() override {
    cluster.AddApp("a", "root.p.x");
    cluster.Ask("a", "k", "vcore=4");
    ASSERT_EQ(cluster.Run("b", "root.p.y", 1), 0);
  }

  Roomy cluster{Family("resources: {max: {vcore: 4}}")};
};

TEST_F(WakingTest, SiblingsReleaseFreesTheSharedParent) {
  cluster.Release("a", "k");
  EXPECT_THAT(cluster.Take(), ElementsAre("released a/k", "placed b/k1 on n"));
}

TEST_F(WakingTest, SiblingsResizeFreesTheSharedParent) {
  cluster.Ask("a", "k", "vcore=3");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed b/k1 on n"));
}

TEST_F(WakingTest, SiblingsRemovalFreesTheSharedParent) {
  cluster.RemoveApp("a");
  EXPECT_THAT(cluster.Take(), ElementsAre("released a/k", "placed b/k1 on n"));
}

TEST_F(WakingTest, AskFreedOfItsQuotaGoesOnToWaitForANode) {
  cluster.ChangeNode("n", NodeAction::kDecommission);
  EXPECT_THAT(cluster.Take(), ElementsAre("released a/k"));
  cluster.AddNode("m", "vcore=1");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed b/k1 on m"));
}

TEST_F(WakingTest, FreedRoomGoesToTheBestAskAndNotTheLongestWaiting) {
  cluster.Ask("b", "urgent", "vcore=1", {.priority = 1});
  cluster.Ask("a", "k", "vcore=3");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed b/urgent on n"));
}

TEST_F(WakingTest, LargeAskWaitsUntilEnoughIsFree) {
  cluster.Ask("b", "k1", "vcore=3");
  cluster.Ask("a", "k", "vcore=2");
  EXPECT_THAT(cluster.Take(), IsEmpty());
  cluster.Ask("a", "k", "vcore=1");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed b/k1 on n"));
}

// `a` runs in a queue for one application, and `b` waits.
class MaxApplicationsTest : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(cluster.Run("a", "root.q", 1), 1);
    ASSERT_EQ(cluster.Run("b", "root.q", 1), 0);
  }

  Roomy cluster{"{name: q, maxapplications: 1}"};
};

TEST_F(MaxApplicationsTest, FurtherApplicationIsAcceptedAndWaits) {
  EXPECT_EQ(cluster.app("b").state, ApplicationState::kAccepted);
  EXPECT_THAT(cluster.WhyPending("b", "k1"), HasSubstr("running applications"));
}

TEST_F(MaxApplicationsTest, RunningApplicationMayGrow) {
  cluster.Ask("a", "k2");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k2 on n"));
}

TEST_F(MaxApplicationsTest, CompletingApplicationGivesItsPlaceToOneOther) {
  cluster.Run("c", "root.q", 1);
  cluster.Release("a", "k1");
  EXPECT_THAT(cluster.Take(), ElementsAre("released a/k1", "placed b/k1 on n"));
}

TEST_F(MaxApplicationsTest, RemovedApplicationGivesUpItsPlace) {
  cluster.RemoveApp("a");
  EXPECT_THAT(cluster.Take(), ElementsAre("released a/k1", "placed b/k1 on n"));
}

TEST_F(MaxApplicationsTest, ApplicationWithOnlyAPendingAskKeepsItsPlace) {
  cluster.Ask("a", "large", "vcore=999");
  cluster.Release("a", "k1");
  EXPECT_THAT(cluster.Take(), ElementsAre("released a/k1"));
}

TEST_F(MaxApplicationsTest, CompletingApplicationMayResumeAboveTheBound) {
  cluster.Release("a", "k1");
  cluster.Take();
  cluster.Ask("a", "k2");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k2 on n"));
  EXPECT_EQ(cluster.queue("root.q").running_applications, 2);
}

TEST_F(MaxApplicationsTest, CancellingAndAskingAgainDoesNotJumpTheBound) {
  cluster.Release("b", "k1");
  cluster.Ask("b", "k2");
  EXPECT_THAT(cluster.Take(), IsEmpty());
}

TEST_F(MaxApplicationsTest, ReplayStartsAnApplicationAndSoFreesItsAsks) {
  cluster.Replay("b", "old", "n");
  EXPECT_THAT(cluster.Take(),
              ElementsAre("placed b/old on n", "placed b/k1 on n"));
}

TEST_F(MaxApplicationsTest, CountStaysExactAboveTheBound) {
  cluster.AddApp("c", "root.q");
  cluster.Replay("c", "k", "n");
  cluster.Take();
  cluster.RemoveApp("a");
  cluster.RemoveApp("c");
  EXPECT_THAT(cluster.Take(),
              ElementsAre("released a/k1", "released c/k", "placed b/k1 on n"));
}

TEST(ParentMaxApplicationsTest, BoundsTheWholeSubtree) {
  Roomy cluster(
      "{name: p, maxapplications: 1, queues: ["
      " {name: x, maxapplications: 1}, {name: y, maxapplications: 1}]}");
  cluster.Run("a", "root.p.x", 1);
  EXPECT_EQ(cluster.Run("b", "root.p.y", 1), 0);
  cluster.Release("a", "k1");
  EXPECT_THAT(cluster.Take(), Contains("placed b/k1 on n"));
}

TEST(UserLimitTest, EachNameInALimitGetsTheWholeAmount) {
  Roomy cluster(
      "{name: q, limits: [{users: [alice, bob], maxresources: {vcore: 2}}]}");
  EXPECT_EQ(cluster.Run("a", "root.q", 5), 2);
  EXPECT_EQ(cluster.Run("b", "root.q", 5, {.user = "bob"}), 2);
  EXPECT_EQ(cluster.Run("e", "root.q", 5, {.user = "eve"}), 5);
  EXPECT_THAT(cluster.WhyPending("a", "k3"), HasSubstr("user alice"));
}

TEST(UserLimitTest, WildcardIsForEachUserWithoutANamedLimit) {
  Roomy cluster(
      "{name: q, limits: [{users: [alice], maxresources: {vcore: 4}},"
      " {users: ['*'], maxresources: {vcore: 2}}]}");
  EXPECT_EQ(cluster.Run("a", "root.q", 5), 4);
  EXPECT_EQ(cluster.Run("b", "root.q", 5, {.user = "bob"}), 2);
  EXPECT_EQ(cluster.Run("e", "root.q", 5, {.user = "eve"}), 2);
}

TEST(UserLimitTest, NamedLimitDoesNotLiftTheWildcardOfAnotherQueue) {
  Roomy cluster(Family("limits: [{users: [alice], maxresources: {vcore: 4}}]",
                       "limits: [{users: ['*'], maxresources: {vcore: 1}}]"));
  EXPECT_EQ(cluster.Run("a", "root.p.x", 5), 1);
}

TEST(UserLimitTest, CoversTheSubtreeAndWakesAcrossIt) {
  Roomy cluster(Family("limits: [{users: [alice], maxresources: {vcore: 3}}]") +
                ", {name: outside}");
  EXPECT_EQ(cluster.Run("o", "root.outside", 5), 5);
  EXPECT_EQ(cluster.Run("a", "root.p.x", 2), 2);
  EXPECT_EQ(cluster.Run("b", "root.p.y", 2), 1);
  cluster.Release("a", "k1");
  EXPECT_THAT(cluster.Take(), ElementsAre("released a/k1", "placed b/k2 on n"));
}

TEST(UserLimitTest, MissingTypeIsNotLimitedAndZeroIsBanned) {
  Roomy cluster(
      "{name: default,"
      " limits: [{users: [alice], maxresources: {vcore: 1, gpu: 0}}]}");
  cluster.AddApp("a");
  cluster.Ask("a", "memory", "memory=90Gi");
  cluster.Ask("a", "gpu", "gpu=1");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/memory on n"));
}

TEST(UserLimitTest, CountHoldsBackOnlyThatUsersApplications) {
  Roomy cluster("{name: q, limits: [{users: ['*'], maxapplications: 1}]}");
  EXPECT_EQ(cluster.Run("a1", "root.q", 1), 1);
  EXPECT_EQ(cluster.Run("a2", "root.q", 1), 0);
  EXPECT_EQ(cluster.Run("b", "root.q", 1, {.user = "bob"}), 1);
  cluster.Release("a1", "k1");
  EXPECT_THAT(cluster.Take(),
              ElementsAre("released a1/k1", "placed a2/k1 on n"));
}

TEST(UserLimitTest, PartitionsLimitsAreRootsAndReachDynamicQueues) {
  Roomy cluster(
      "",
      {.partition = "placementrules: [{name: provided, create: true}],"
                    "limits: [{users: [alice], maxresources: {vcore: 2}}]"});
  EXPECT_EQ(cluster.Run("a", "root.made", 5), 2);
}

TEST(UserLimitTest, IsEnforcedOnAQueueWrittenWithCapitals) {
  Roomy cluster(
      "{name: Big, limits: [{users: [alice], maxresources: {vcore: 2}}]}");
  EXPECT_EQ(cluster.Run("a", "root.Big", 5), 2);
}

TEST(UserLimitTest, LimitsAndUsageArePerPartition) {
  TestCluster cluster(
      "partitions:\n"
      "- {name: one, queues: [{name: default, submitacl: '*'}],\n"
      "   limits: [{users: [alice], maxresources: {vcore: 1}}]}\n"
      "- {name: two, queues: [{name: default, submitacl: '*'}],\n"
      "   limits: [{users: [alice], maxresources: {vcore: 3}}]}\n");
  for (const char* partition : {"one", "two"}) {
    cluster.Use("rm", partition);
    cluster.AddNode(partition, "vcore=9");
    cluster.AddApp("a");
    cluster.AskMany("a", 5);
  }
  EXPECT_EQ(cluster.Usage(), "vcore=3");
  cluster.Use("rm", "one");
  EXPECT_EQ(cluster.Usage(), "vcore=1");
}

constexpr char kGroups[] =
    "{name: q, limits: [{groups: [ops], maxresources: {vcore: 3}},"
    " {groups: [dev], maxresources: {vcore: 1}},"
    " {groups: ['*'], maxresources: {vcore: 2}}]}";

TEST(GroupLimitTest, IsSharedByItsMembersWhoWakeEachOther) {
  Roomy cluster(kGroups);
  EXPECT_EQ(cluster.Run("a", "root.q", 2, {.groups = {"ops"}}), 2);
  EXPECT_EQ(cluster.Run("b", "root.q", 2, {.user = "bob", .groups = {"ops"}}),
            1);
  EXPECT_THAT(cluster.WhyPending("b", "k2"), HasSubstr("group ops"));
  cluster.Release("a", "k1");
  EXPECT_THAT(cluster.Take(), ElementsAre("released a/k1", "placed b/k2 on n"));
}

TEST(GroupLimitTest, WildcardIsOnePoolForAllWhoMatchNoNamedGroup) {
  Roomy cluster(kGroups);
  EXPECT_EQ(cluster.Run("a", "root.q", 1, {.groups = {"red"}}), 1);
  EXPECT_EQ(cluster.Run("b", "root.q", 5, {.user = "bob", .groups = {"blue"}}),
            1);
  EXPECT_EQ(cluster.Run("c", "root.q", 5, {.groups = {"ops"}}), 3);
}

TEST(GroupLimitTest, OnlyTheFirstGroupInTheFilesOrderIsCharged) {
  Roomy cluster(kGroups);
  EXPECT_EQ(cluster.Run("a", "root.q", 5, {.groups = {"dev", "ops"}}), 3);
  EXPECT_EQ(cluster.Run("b", "root.q", 5, {.groups = {"dev"}}), 1);
}

TEST(GroupLimitTest, GroupChosenAtTheLeafEscapesOtherGroupsLimitsAbove) {
  Roomy cluster(Family("limits: [{groups: [dev], maxresources: {vcore: 1}}]",
                       "limits: [{groups: [ops], maxresources: {vcore: 3}}]"));
  EXPECT_EQ(cluster.Run("a", "root.p.x", 5, {.groups = {"dev", "ops"}}), 3);
}

TEST(GroupLimitTest, WildcardAtTheLeafIsChosenBeforeANamedGroupAbove) {
  Roomy cluster(
      Family("limits: [{groups: [dev], maxresources: {vcore: 1}}]",
             "limits: [{groups: [ops, '*'], maxresources: {vcore: 3}}]"));
  EXPECT_EQ(cluster.Run("a", "root.p.x", 5, {.groups = {"dev"}}), 3);
}

TEST(GroupLimitTest, ChosenGroupsLimitsApplyAtEveryLevel) {
  Roomy cluster(Family("limits: [{groups: [ops], maxresources: {vcore: 4}}]",
                       "limits: [{groups: [ops], maxresources: {vcore: 3}}]"));
  EXPECT_EQ(cluster.Run("a", "root.p.y", 2, {.groups = {"ops"}}), 2);
  EXPECT_EQ(cluster.Run("b", "root.p.x", 5, {.groups = {"ops"}}), 2);
}

TEST(GroupLimitTest, CountIsSharedByItsMembers) {
  Roomy cluster("{name: q, limits: [{groups: [ops], maxapplications: 1}]}");
  EXPECT_EQ(cluster.Run("a", "root.q", 1, {.groups = {"ops"}}), 1);
  EXPECT_EQ(cluster.Run("b", "root.q", 1, {.user = "bob", .groups = {"ops"}}),
            0);
}

TEST(GroupLimitTest, UsersAndGroupsLimitMustBothAllow) {
  Roomy cluster(
      "{name: q, limits: [{users: ['*'], maxresources: {vcore: 2}},"
      " {groups: [ops], maxresources: {vcore: 3}}]}");
  EXPECT_EQ(cluster.Run("a", "root.q", 5, {.groups = {"ops"}}), 2);
  EXPECT_EQ(cluster.Run("b", "root.q", 5, {.user = "bob", .groups = {"ops"}}),
            1);
}

}  // namespace
}  // namespace berth::testing
