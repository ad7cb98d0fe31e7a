// Each case meets one reason, removes just that obstacle, and sees the reason
// go.

#include "scheduler/views/explain.h"

#include "absl/strings/str_cat.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

class ExplainTest : public ::testing::Test {
 protected:
  // `job` is in root.default, which gets these keys, and `other` in root.other.
  static std::string With(const std::string& keys) {
    return Queues(absl::StrCat("{name: default, ", keys, "}, {name: other}"));
  }

  void Start(const std::string& keys = "", const GangTerms& gang = {}) {
    cluster.Reload(With(keys));
    cluster.AddApp("job", "root.default", {.groups = {"dev"}, .gang = gang});
    cluster.AddApp("other", "root.other");
  }
  void StartGang(int sent, int members, int cores) {
    Start("", {.placeholder_ask = {{"vcore", 1000 * cores * members}}});
    cluster.AskMany("job", sent, absl::StrCat("vcore=", cores), placeholder);
  }

  // `CODE: MESSAGE => REMEDY` for each wait.
  Lines Why() {
    Lines lines;
    const Explanation explanation =
        Explain(cluster.partition(), "job", "", cluster.now()).value();
    for (const Wait& wait : explanation.waits) {
      lines.push_back(absl::StrCat(wait.reason.code, ": ", wait.reason.message,
                                   " => ", wait.reason.remedy));
    }
    return lines;
  }
  void ExpectWait(const std::string& code, const std::string& text) {
    EXPECT_THAT(Why(),
                Contains(::testing::AllOf(::testing::StartsWith(code + ": "),
                                          HasSubstr(text))));
  }
  void ExpectNoWait() { EXPECT_THAT(Why(), IsEmpty()); }

  const AskOptions placeholder = {.task_group = "w",
                                  .traits = {.placeholder = true}};
  TestCluster cluster;
};

TEST_F(ExplainTest, ALimitOnResourcesGoesWhenRaisedByWhatIsNamed) {
  const std::pair<const char*, const char*> cases[] = {
      {"queue_maximum", "resources: {max: {vcore: #}}"},
      {"user_limit", "limits: [{users: [alice], maxresources: {vcore: #}}]"},
      {"group_limit", "limits: [{groups: [dev], maxresources: {vcore: #}}]"}};
  cluster.AddNode("n", "vcore=99");
  for (const auto& [code, keys] : cases) {
    const auto with_max = [keys = std::string(keys)](const char* max) {
      return std::string(keys).replace(keys.find('#'), 1, max);
    };
    Start(with_max("8"));
    cluster.AskMany("job", 2, "vcore=6");
    ExpectWait(code,
               "has 6 of its maximum 8 in use => wait for vcore 4 to be "
               "released there, or raise that maximum by 4");
    cluster.Reload(With(with_max("12")));
    ExpectNoWait();
    for (const char* id : {"job", "other"}) cluster.RemoveApp(id);
  }
}

TEST_F(ExplainTest, ALimitOnApplicationsGoesWhenOneEnds) {
  const std::pair<const char*, const char*> cases[] = {
      {"queue_applications", "maxapplications: 1"},
      {"user_applications", "limits: [{users: [alice], maxapplications: 1}]"},
      {"group_applications", "limits: [{groups: [dev], maxapplications: 1}]"}};
  cluster.AddNode("n", "vcore=99");
  for (const auto& [code, keys] : cases) {
    Start(keys);
    cluster.AddApp("first", "root.default", {.groups = {"dev"}});
    cluster.Ask("first", "k");
    cluster.Ask("job", "k");
    ExpectWait(code, "raise maxapplications to 2");
    cluster.RemoveApp("first");
    ExpectNoWait();
    for (const char* id : {"job", "other"}) cluster.RemoveApp(id);
  }
}

TEST_F(ExplainTest, AnOverfullNodeFillsThePartition) {
  Start();
  cluster.AddNode("full", "vcore=2");
  cluster.AddNode("empty", "vcore=2");
  cluster.Replay("other", "k", "full", "vcore=5");
  cluster.Ask("job", "k");
  ExpectWait("partition_full", "add nodes with vcore 2");
  cluster.AddNode("new", "vcore=2");
  ExpectNoWait();
}

TEST_F(ExplainTest, EachLackOfNodesGivesWayToTheNext) {
  Start();
  cluster.Ask("job", "k", "vcore=4", {.tags = {{kNodeSelectorTag, "zone=a"}}});
  ExpectWait("no_nodes", "no nodes");
  cluster.AddNode("n", "vcore=2", {.drained = true});
  ExpectWait("no_matching_node", "zone=a");
  cluster.Send(NodeEntry{
      .id = "n", .action = NodeAction::kUpdate, .attributes = {{"zone", "a"}}});
  ExpectWait("too_large",
             "would fit no node: 1 has too little vcore even when empty");
  cluster.ResizeNode("n", "vcore=4");
  cluster.Replay("other", "k", "n");
  ExpectWait("nodes_draining", "1 is draining");
  cluster.ChangeNode("n", NodeAction::kResume);
  ExpectWait("no_room", "vcore=1 short");
  cluster.Release("other", "k");
  ExpectNoWait();
}

TEST_F(ExplainTest, EveryNodeIsCountedOnceAndLikeAsksTogether) {
  Start();
  cluster.AddNode("cpu", "vcore=8");
  cluster.AddNode("off", "gpu=4", {.drained = true});
  for (const auto& [node, used] :
       {std::pair("g1", "gpu=3"), std::pair("g2", "gpu=1")}) {
    cluster.AddNode(node, "gpu=4");
    cluster.Replay("other", node, node, used);
  }
  cluster.AskMany("job", 12, "gpu=4");
  ExpectWait("no_room",
             "fits none of 4 nodes: 2 have too little gpu free, 1 has no gpu, "
             "1 is draining; closest is \"g2\", gpu=1 short");
  const Wait wait = Explain(cluster.partition(), "job", "", cluster.now())
                        .value()
                        .waits.at(0);
  EXPECT_EQ(wait.count, 12);
  EXPECT_EQ(wait.keys.size(), 10);
  EXPECT_THAT(Explain(cluster.partition(), "job", "k12", cluster.now())
                  .value()
                  .waits.at(0)
                  .keys,
              ElementsAre("k12"));
}

TEST_F(ExplainTest, ANodeThatIsReservedForAnother) {
  Start();
  cluster.AddNode("n", "vcore=4");
  cluster.Replay("other", "running", "n", "vcore=2", {.priority = 1});
  cluster.Ask("other", "pinned", "vcore=3",
              {.tags = {{kRequiredNodeTag, "n"}}});
  cluster.Ask("job", "k");
  ExpectWait("nodes_reserved", "1 is reserved");
  cluster.Release("other", "pinned");
  ExpectNoWait();
}

TEST_F(ExplainTest, EachFaultOfARequiredNodeGivesWayToTheNext) {
  Start();
  cluster.Ask("job", "k", "vcore=2", {.tags = {{kRequiredNodeTag, "n"}}});
  ExpectWait("required_node_unknown", "\"n\"");
  cluster.AddNode("n", "vcore=1");
  ExpectWait("required_node_unsuitable", "only vcore=1");
  cluster.Replay("other", "k", "n", "vcore=1", {.priority = 1});
  cluster.ResizeNode("n", "vcore=2");
  ExpectWait("required_node_full", "it has reserved node");
  cluster.Release("other", "k");
  ExpectNoWait();
}

TEST_F(ExplainTest, EachObstacleOfAGangGivesWayToTheNext) {
  cluster.AddNode("n1", "vcore=5");
  cluster.AddNode("n2", "vcore=5");
  StartGang(3, 5, 2);
  cluster.Ask("job", "real", "vcore=2", {.task_group = "w"});
  ExpectWait("gang_incomplete", "3 of 5 placeholders received");
  cluster.AskMany("job", 5, "vcore=2", placeholder);
  ExpectWait("gang_too_large", "add nodes for 1 more");
  cluster.AddNode("n3", "vcore=2", {.drained = true});
  ExpectWait("gang_no_room", "room for 4");
  ExpectWait("awaits_placeholders", "\"w\"");
  cluster.ChangeNode("n3", NodeAction::kResume);
  EXPECT_THAT(Why(), ElementsAre(HasSubstr("awaits_replacement")));
  cluster.Release("job", "k1", Termination::kPlaceholderReplaced);
  ExpectNoWait();
}

TEST_F(ExplainTest, AReplacementThatNeedsAnotherNode) {
  cluster.AddNode("n", "vcore=2");
  StartGang(1, 1, 2);
  cluster.Ask("job", "real", "vcore=2",
              {.tags = {{kNodeSelectorTag, "ssd"}}, .task_group = "w"});
  ExpectWait("replacement_no_node", "selector");
  cluster.AddNode("fast", "vcore=2", {.attributes = {{"ssd", ""}}});
  cluster.Advance(absl::Seconds(1));
  EXPECT_THAT(Why(), ElementsAre(HasSubstr("awaits_replacement")));
}

TEST_F(ExplainTest, APreemptorWaitsForItsDelayAndThenForItsVictims) {
  Start("resources: {guaranteed: {vcore: 1}}");
  cluster.AddNode("n", "vcore=1");
  cluster.Ask("other", "k");
  cluster.Ask("job", "k", "vcore=1", {.traits = {.allow_preempt_other = true}});
  cluster.Advance(absl::Seconds(18));
  ExpectWait("preemption_delay", "may preempt in 12 s");
  cluster.Advance(absl::Seconds(12));
  ExpectWait("awaits_victims", "node \"n\"");
  cluster.Release("other", "k", Termination::kPreempted);
  ExpectNoWait();
}

TEST_F(ExplainTest, NoDelayIsNamedIfPreemptionWouldFail) {
  Start();
  cluster.AddNode("n", "vcore=1");
  cluster.Ask("other", "k");
  cluster.Ask("job", "k", "vcore=1", {.traits = {.allow_preempt_other = true}});
  ExpectWait("no_room", "vcore=1 short");
}

TEST_F(ExplainTest, AnApplicationWhoseUserIsBeingLookedUp) {
  cluster.Reload(Queues("{name: default}",
                        {.partition = "usergroupresolver: {type: os}"}));
  cluster.Send(MakeApp("job"));
  ExpectWait("user_lookup", "groups");
  cluster.Send(UserResolved{.user = "alice", .groups = Lines{"dev"}});
  ExpectNoWait();
}

TEST_F(ExplainTest, AnAskThatTheSchedulerHasYetToSee) {
  Start();
  cluster.AddNode("n", "vcore=1");
  AllocationEntry entry = MakeAsk("job", "k");
  entry.partition = "[rm]default";
  Output out;
  cluster.context().Step("rm", AllocationUpdate{.allocations = {entry}},
                         cluster.now(), out);
  ExpectWait("ready", "shim is connected");
  cluster.context().Step("rm", DecideNow{}, cluster.now(), out);
  ExpectNoWait();
}

}  // namespace
}  // namespace berth::testing
