
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/checkpoints/recording_cluster.h"

namespace berth::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

constexpr AskTraits kPreempting = {.allow_preempt_self = true,
                                   .allow_preempt_other = true};

TEST(FailoverTest, GangTimesOutWhenItWouldHave) {
  RecordingCluster cluster;
  cluster.AddNode("n", "vcore=1");
  cluster.AddApp("gang", "root.default",
                 {.gang = {.placeholder_ask = Amounts("vcore=1"),
                           .timeout = absl::Seconds(60)}});
  cluster.Ask("gang", "p", "vcore=1",
              {.task_group = "w", .traits = {.placeholder = true}});
  ASSERT_THAT(cluster.Take(), ElementsAre("placed gang/p on n"));
  cluster.Advance(absl::Seconds(40));
  cluster.FailOver(absl::Seconds(10));
  cluster.Advance(absl::Seconds(9));
  EXPECT_THAT(cluster.TakeWithStates(), IsEmpty());
  cluster.Advance(absl::Seconds(1));
  EXPECT_THAT(cluster.Take(), ElementsAre(StartsWith("released gang/p")));
}

TEST(FailoverTest, ReplacementOutlivesTwo) {
  RecordingCluster cluster;
  cluster.AddNode("n", "vcore=1");
  cluster.AddApp("gang", "root.default",
                 {.gang = {.placeholder_ask = Amounts("vcore=1")}});
  cluster.Ask("gang", "p", "vcore=1",
              {.task_group = "w", .traits = {.placeholder = true}});
  cluster.Ask("gang", "m", "vcore=1", {.task_group = "w"});
  cluster.FailOver();
  cluster.FailOver();
  cluster.Release("gang", "p", Termination::kPlaceholderReplaced);
  EXPECT_THAT(cluster.Take(), Contains("placed gang/m on n"));
}

TEST(FailoverTest, WorkKeepsItsDevicesAndItsDomain) {
  RecordingCluster cluster(Queues(
      "{name: default}",
      {.root = "submitacl: '*', properties: {berth.io/topology: rack}"}));
  const auto add = [&](const char* id, const char* rack) {
    cluster.AddNode(id, "gpu=2000",
                    {.attributes = {{kDevicesTag, "gpu=2"}, {"rack", rack}}});
  };
  add("n", "1");
  cluster.AddApp("a", "root.default",
                 {.tags = {{"berth.io/topology-required", "rack"}}});
  cluster.AskMany("a", 2, "gpu=600");
  cluster.Release("a", "k1");
  add("elsewhere", "2");
  cluster.FailOver();
  cluster.Take();
  cluster.Ask("a", "one", "gpu=1000");
  cluster.Ask("a", "two", "gpu=1000");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/one on n [gpu=0]"));
}

TEST(FailoverTest, ApplicationCompletesWhenItWouldHave) {
  RecordingCluster cluster;
  cluster.AddApp("a");
  cluster.Ask("a", "k");
  cluster.Release("a", "k");
  cluster.Advance(absl::Seconds(20));
  cluster.TakeWithStates();
  cluster.FailOver();
  cluster.Advance(absl::Seconds(9));
  EXPECT_THAT(cluster.TakeWithStates(), IsEmpty());
  cluster.Advance(absl::Seconds(1));
  EXPECT_THAT(cluster.TakeWithStates(), ElementsAre("a is Completed"));
}

TEST(FailoverTest, TimeLimitThatPassedMeanwhileIsEnforcedAtOnce) {
  RecordingCluster cluster;
  cluster.AddNode("n", "vcore=1");
  cluster.AddApp("a");
  cluster.Ask("a", "k", "vcore=1", {.tags = {{kTimeLimitTag, "1m"}}});
  cluster.Take();
  cluster.FailOver(absl::Minutes(2));
  EXPECT_THAT(cluster.Take(), ElementsAre(StartsWith("released a/k")));
}

TEST(FailoverTest, WorkStaysStoppingAndProtected) {
  RecordingCluster cluster(
      Queues("{name: a, resources: {guaranteed: {vcore: 2}}}, {name: b}"));
  cluster.AddApp("owner", "root.a");
  cluster.AddApp("other", "root.b");
  // Untagged, they would be stopped from the last to the first.
  int32_t priority = 0;
  for (const char* name : {"stopping", "plain", "protected"}) {
    cluster.AddNode(name, "vcore=1");
    cluster.Replay("other", name, name, "vcore=1",
                   {.priority = --priority, .traits = kPreempting});
  }
  cluster.Commit();
  cluster.Replay("other", "stopping", "stopping", "vcore=1",
                 {.tags = {{kStoppingTag, "true"}}});
  cluster.Replay("other", "protected", "protected", "vcore=1",
                 {.tags = {{kProtectedTag, "true"}}});
  cluster.FailOver();
  cluster.Take();
  for (const char* key : {"k1", "k2"}) {
    cluster.Ask("owner", key, "vcore=1",
                {.age = absl::Minutes(1), .traits = kPreempting});
  }
  EXPECT_THAT(cluster.Take(), ElementsAre(StartsWith("released other/plain")));
}

TEST(FailoverTest, VictimsRoomGoesToWhomTheyWereStoppedFor) {
  RecordingCluster cluster(
      Queues("{name: a, resources: {guaranteed: {vcore: 2}}}, {name: b}"));
  for (const char* node : {"m", "n"}) cluster.AddNode(node, "vcore=2");
  cluster.AddApp("owner", "root.a");
  cluster.AddApp("other", "root.b");
  cluster.Replay("other", "m1", "m", "vcore=2",
                 {.priority = 1, .traits = kPreempting});
  for (const char* key : {"n1", "n2"})
    cluster.Replay("other", key, "n", "vcore=1", {.traits = kPreempting});
  cluster.Ask("other", "small");
  cluster.Take();
  cluster.Ask("owner", "k", "vcore=2",
              {.priority = 1, .age = absl::Minutes(1), .traits = kPreempting});
  ASSERT_THAT(cluster.Take(),
              ElementsAre(HasSubstr("other/n"), HasSubstr("other/n")));

  // No further victim is chosen, and the small ask does not take the first
  // core.
  cluster.FailOver(absl::Seconds(5));
  cluster.Release("other", "n1", Termination::kPreempted);
  EXPECT_THAT(cluster.Take(), IsEmpty());
  EXPECT_TRUE(cluster.app("owner").asks.at(0).has_preempted);
  cluster.Release("other", "n2", Termination::kPreempted);
  EXPECT_THAT(cluster.Take(), ElementsAre("placed owner/k on n"));
}

// Its predicate state, which is not carried over, had kept it out of the exact
// searches.
TEST(FailoverTest, PreemptorThatKeepsToItsNodeRestsBesideFreeOnes) {
  RecordingCluster cluster(
      Queues("{name: a, resources: {guaranteed: {vcore: 1}}}, {name: b}"), {},
      {.predicates = true});
  cluster.AddNode("n", "vcore=1");
  cluster.AddApp("owner", "root.a");
  cluster.AddApp("other", "root.b");
  cluster.Replay("other", "v", "n", "vcore=1", {.traits = kPreempting});
  cluster.Ask("owner", "k", "vcore=1",
              {.age = absl::Minutes(1), .traits = kPreempting});
  cluster.Send(ShimAnswers{{{.id = 1}}});
  ASSERT_THAT(cluster.Take(), Contains(StartsWith("released other/v")));
  cluster.FailOver();
  // So many tries earn its shape a bit in the node index.
  for (char id = 'a'; id < 'm'; ++id) cluster.AddNode({id}, "vcore=1");
  EXPECT_THAT(cluster.Take(), IsEmpty());
}

TEST(FailoverTest, DrainingQueueKeepsItsWorkAndItsMaximum) {
  RecordingCluster cluster(
      Queues("{name: default}, {name: old, resources: {max: {vcore: 1}}}"));
  cluster.AddNode("n", "vcore=4");
  cluster.AddApp("a", "root.old");
  cluster.AskMany("a", 2);
  cluster.Reload(Queues("{name: default}"));
  const Lines before = cluster.Books();
  cluster.FailOver();
  EXPECT_EQ(cluster.Books(), before);
  EXPECT_TRUE(cluster.queue("root.old").draining);
  EXPECT_EQ(cluster.Pending("root.old"), "vcore=1");
  cluster.RemoveApp("a");
  EXPECT_FALSE(cluster.HasQueue("root.old"));
}

TEST(FailoverTest, OtherQueuesComeInAsByAReload) {
  RecordingCluster cluster(
      Queues("{name: kept, resources: {max: {vcore: 1}}}, {name: gone}, {name: "
             "empty}"));
  cluster.AddNode("n", "vcore=4");
  cluster.AddApp("a", "root.kept");
  cluster.AddApp("b", "root.gone");
  cluster.AskMany("a", 2);
  cluster.Take();
  cluster.FailOver(absl::ZeroDuration(), Queues("{name: kept}, {name: new}"));
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k2 on n"));
  EXPECT_TRUE(cluster.queue("root.gone").draining);
  EXPECT_FALSE(cluster.HasQueue("root.empty"));
  EXPECT_EQ(cluster.Submit("c", "root.new"), "root.new");
}

TEST(FailoverTest, NodesOfAPartitionThatIsGoneAreRejected) {
  RecordingCluster cluster;
  cluster.AddNode("n", "vcore=1");
  cluster.FailOver(absl::ZeroDuration(),
                   "partitions: [{name: other, queues: [{name: root}]}]");
  EXPECT_THAT(
      cluster.Take(),
      ElementsAre("rejected node n: partition \"[rm]default\" was removed"));
}

TEST(FailoverTest, ExpectedEndsStillDecideWhoMayBackfill) {
  RecordingCluster cluster;
  cluster.AddNode("n", "vcore=2");
  cluster.AddApp("a");
  const auto lasting = [](const char* time) {
    return AskOptions{.tags = {{kExpectedDurationTag, time}}};
  };
  cluster.Ask("a", "running", "vcore=1", lasting("10h"));
  cluster.Ask("a", "large", "vcore=2", lasting("1m"));
  cluster.Advance(absl::Hours(8));
  cluster.Take();
  cluster.FailOver();
  // Two of the ten hours are left.
  cluster.Ask("a", "too-long", "vcore=1", lasting("3h"));
  cluster.Ask("a", "short", "vcore=1", lasting("1h"));
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/short on n"));
}

TEST(FailoverTest, ProposalHoldsItsRoomUntilItsAnswer) {
  RecordingCluster cluster(Queues("{name: default}"), {}, {.predicates = true});
  cluster.AddNode("n", "vcore=1");
  cluster.AddApp("a");
  cluster.AskMany("a", 2);
  ASSERT_THAT(cluster.Take(), Contains("propose a/k1 on n"));
  cluster.FailOver();
  EXPECT_THAT(cluster.Take(), Not(Contains(StartsWith("propose"))));
  cluster.Send(ShimAnswers{{{.id = 1}}});
  EXPECT_THAT(cluster.TakeWithStates(), ElementsAre("a is Running"));
}

TEST(FailoverTest, AnswerToAnOpenQuestionIsOnlyCounted) {
  RecordingCluster cluster(Queues("{name: default}"), {}, {.predicates = true});
  for (const char* node : {"m", "n"}) cluster.AddNode(node, "vcore=1");
  cluster.AddApp("a");
  cluster.Ask("a", "k");
  cluster.Send(ShimAnswers{{{.id = 1, .refused = {0}}}});
  ASSERT_THAT(cluster.Take(), ElementsAre("propose a/k on m", "ask k on n"));
  cluster.FailOver();
  ASSERT_THAT(cluster.Take(), ElementsAre("propose a/k on m"));
  cluster.Send(ShimAnswers{{{.id = 2, .refused = {0}}, {.id = 3}}});
  EXPECT_THAT(cluster.TakeWithStates(), ElementsAre("a is Running"));
}

TEST(FailoverTest, WithoutTheirPoolAsksAreRejectedAndWorkRunsOn) {
  RecordingCluster first(Queues("{name: default}"), {.pools = {{"db", 1}}});
  first.AddNode("n", "vcore=2");
  first.AddApp("a");
  const AskOptions pooled{.tags = {{"berth.io/pool", "db"}}};
  first.Replay("a", "runs", "n", "vcore=1", pooled);
  first.Ask("a", "holds", "vcore=1", pooled);
  first.Ask("a", "waits", "vcore=9", pooled);

  RecordingCluster second;
  ASSERT_EQ(second.TryRestore(first.Commit()), absl::OkStatus());
  EXPECT_THAT(second.Take(), ElementsAre(Rejected("a/holds", "\"db\""),
                                         Rejected("a/waits", "\"db\"")));
  EXPECT_EQ(second.Usage(), "vcore=1");
  EXPECT_THAT(second.TakeTokenRequests(), IsEmpty());
}

TEST(FailoverTest, ClockThatIsBehindTheWritersStretchesNoTimer) {
  RecordingCluster ahead;
  ahead.Advance(absl::Hours(5));
  ahead.AddNode("n", "vcore=1");
  ahead.AddApp("a");
  ahead.Ask("a", "k", "vcore=1", {.tags = {{kTimeLimitTag, "1m"}}});
  ahead.Advance(absl::Seconds(20));

  RecordingCluster behind;
  ASSERT_EQ(behind.TryRestore(ahead.Commit()), absl::OkStatus());
  behind.Advance(absl::Seconds(39));
  EXPECT_THAT(behind.Take(), IsEmpty());
  behind.Advance(absl::Seconds(1));
  EXPECT_THAT(behind.Take(), ElementsAre(StartsWith("released a/k")));
}

TEST(FailoverTest, CommitHasOnlyWhatChanged) {
  RecordingCluster cluster;
  cluster.AddNode("n", "vcore=1000");
  cluster.AddApp("a");
  cluster.AskMany("a", 1000);
  cluster.Commit();
  EXPECT_FALSE(cluster.context().HasChanges("rm"));
  cluster.Release("a", "k7");
  RecordWriter writer;
  ASSERT_TRUE(cluster.context().TakeChanges("rm", cluster.now(), writer));
  const CommitPart part = std::move(writer).Take();
  EXPECT_EQ(part.erase.size(), 1);
  // Its application, the partition and the RM.
  EXPECT_EQ(part.put.size(), 3);
}

}  // namespace
}  // namespace berth::testing
