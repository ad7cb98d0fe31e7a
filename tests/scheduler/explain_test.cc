// Each case meets one reason, removes just that obstacle, and sees the reason
// go.

#include "scheduler/views/explain.h"

#include "absl/strings/str_cat.h"
#include "scheduler/model/run_time.h"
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
    ExpectWait(code, "has 6 of its maximum 8 in use");
    ExpectWait(code, "=> wait for its turn, or raise that maximum by 4");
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

TEST_F(ExplainTest, ThePartitionIsFullOnlyIfItsSumWouldOverflow) {
  Start();
  cluster.AddNode("full", "gpu=2");
  cluster.AddNode("empty", "gpu=2");
  cluster.Replay("other", "k", "full", absl::StrCat("gpu=", INT64_MAX - 1));
  cluster.AskMany("job", 2, "gpu=1");
  ExpectWait("partition_full", "the sum would overflow");
  cluster.Release("other", "k");
  ExpectNoWait();
}

TEST_F(ExplainTest, WhatWaitingCannotRemoveComesBeforeAFullQueue) {
  Start("maxapplications: 1, resources: {max: {vcore: 6}}");
  cluster.AddNode("n", "vcore=8,gpu=1");
  cluster.AddNode("off", "vcore=8,gpu=2", {.drained = true});
  cluster.AddApp("first");
  cluster.Ask("first", "k", "vcore=6");
  cluster.Ask("job", "a", "vcore=1,gpu=3");
  cluster.Ask("job", "b", "vcore=1", {.tags = {{kNodeSelectorTag, "ssd"}}});
  cluster.Ask("job", "c", "vcore=1,gpu=2");
  cluster.Ask("job", "d", "vcore=1", {.tags = {{kRequiredNodeTag, "gone"}}});
  cluster.Ask("job", "e", "vcore=7");
  cluster.Ask("job", "f", "vcore=1");
  using ::testing::StartsWith;
  EXPECT_THAT(Why(), ElementsAre(StartsWith("too_large"),
                                 StartsWith("no_matching_node"),
                                 StartsWith("nodes_draining"),
                                 StartsWith("required_node_unknown"),
                                 StartsWith("queue_maximum"),
                                 StartsWith("queue_applications")));
  ExpectWait("queue_maximum", "waiting cannot help");
}

TEST_F(ExplainTest, AGangOfMixedSizesIsTooLargeIfItsSumIs) {
  cluster.AddNode("n", "vcore=4");
  Start("maxapplications: 1", {.placeholder_ask = {{"vcore", 5000}}});
  cluster.AddApp("first");
  cluster.Ask("first", "k");
  cluster.Ask("job", "small", "vcore=2", placeholder);
  cluster.Ask("job", "large", "vcore=3", placeholder);
  ExpectWait("gang_too_large", "all nodes together have vcore=4");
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
  ExpectWait(
      "nodes_reserved",
      R"(1 is reserved for other asks; room on node "n" is reserved for )"
      R"(ask "pinned" of application "other" =>)");
  cluster.Release("other", "pinned");
  ExpectNoWait();
}

// `big` waits for 4 cores, of which 3 are in use for two more hours.
class ReservedRoomTest : public ExplainTest {
 protected:
  static AskOptions Lasting(const char* duration) {
    return {.tags = {{kExpectedDurationTag, duration}}};
  }
  void Reserve(const std::string& holder) {
    cluster.AddApp("running");
    cluster.Ask("running", "k", "vcore=3", Lasting("2h"));
    cluster.Ask(holder, "big", "vcore=4", Lasting("1h"));
    cluster.Advance(absl::Minutes(1));
  }
};

TEST_F(ReservedRoomTest, OnANodeNamesItsHolderAndHowLongItIsLent) {
  Start();
  cluster.AddNode("n", "vcore=4");
  Reserve("other");
  cluster.Ask("job", "k", "vcore=1", Lasting("9h"));
  // The holder's start, and its patience of an hour.
  ExpectWait("nodes_reserved",
             R"(room on node "n" is reserved for ask "big" of application )"
             R"("other", which lends the room to work that ends within 2h59m)");
  ExpectWait("nodes_reserved", "berth.io/expected-duration=2h58m");
  cluster.Release("job", "k");
  cluster.Ask("job", "k", "vcore=1", Lasting("2h58m"));
  ExpectNoWait();
}

TEST_F(ReservedRoomTest, DoesNotCountAsRoomForAGang) {
  cluster.AddNode("n", "vcore=4");
  Start("", {.placeholder_ask = {{"vcore", 2000}}});
  Reserve("other");
  cluster.AddNode("small", "vcore=1");
  AskOptions lasting = placeholder;
  lasting.tags = Lasting("9h").tags;
  cluster.AskMany("job", 2, "vcore=1", lasting);
  ExpectWait("gang_no_room",
             R"(have room for 1; room on node "n" is reserved for ask "big")");
}

TEST_F(ReservedRoomTest, UnderAMaximumNamesItsHolderAndHowLongItIsLent) {
  cluster.Reload(With("resources: {max: {vcore: 4}}"));
  for (const char* id : {"holder", "job"}) cluster.AddApp(id);
  cluster.AddNode("n", "vcore=99");
  Reserve("holder");
  cluster.Ask("job", "k", "vcore=1", Lasting("9h"));
  ExpectWait("quota_reserved",
             "queue root.default has 3 of its maximum 4 in use, and 1 is "
             R"(reserved for ask "big" of application "holder", which lends )"
             "the room to work that ends within 2h59m");
  EXPECT_THAT(
      Explain(cluster.partition(), "holder", "", cluster.now())
          ->waits.at(0)
          .reason.message,
      HasSubstr("first in the line for the maximum of queue root.default"));
  cluster.Release("holder", "big");
  ExpectNoWait();
}

TEST_F(ReservedRoomTest, IncludesTheLastPlaceForAnApplication) {
  cluster.Reload(With("maxapplications: 2"));
  for (const char* id : {"holder", "job"}) cluster.AddApp(id);
  cluster.AddNode("n", "vcore=4");
  Reserve("holder");
  cluster.Ask("job", "k", "vcore=1", Lasting("1m"));
  ExpectWait("start_reserved", R"(for ask "big" of application "holder")");
  ExpectWait("start_reserved", "raise maxapplications to 3");
  cluster.Release("holder", "big");
  ExpectNoWait();
}

TEST_F(ReservedRoomTest, IsToldToItsHolder) {
  Start();
  cluster.AddNode("n", "vcore=4");
  Reserve("job");
  ExpectWait("no_room",
             R"(it has reserved node "n"; it is first in the line for nodes)");
}

TEST_F(ExplainTest, TheLawThatKeepsItFromPreemptingIsNamed) {
  constexpr char kOwed[] = "resources: {guaranteed: {vcore: 2}}";
  const struct {
    std::string ours;
    std::string theirs;
    int32_t their_priority;
    const char* law;
  } cases[] = {
      {kOwed, "properties: {preemption.policy: disabled}", 0, "Other queue"},
      {absl::StrCat(kOwed, ", properties: {preemption.policy: fence}"), "", 0,
       "Fence"},
      {"", "", 0, "Entitled"},
      {"resources: {guaranteed: {vcore: 1}}", "", 0, "Entitled"},
      {kOwed, "resources: {guaranteed: {vcore: 4}}", 0, "Surplus"},
      {kOwed, "", 1, "Priority"},
      {"resources: {guaranteed: {vcore: 2}, max: {vcore: 2}}", "", 0,
       "Maximum"}};
  cluster.AddNode("n", "vcore=4");
  cluster.AddNode("small", "vcore=1");
  for (const auto& [ours, theirs, their_priority, law] : cases) {
    cluster.Reload(Queues(absl::StrCat("{name: default, ", ours,
                                       "}, {name: other, ", theirs, "}")));
    cluster.AddApp("job");
    cluster.AddApp("other", "root.other");
    for (const char* key : {"a", "b"})
      cluster.Replay("other", key, "n", "vcore=2",
                     {.priority = their_priority});
    if (law == std::string("Maximum")) cluster.Replay("job", "own", "small");
    cluster.Ask("job", "k", "vcore=2",
                {.traits = {.allow_preempt_other = true}});
    cluster.Advance(absl::Minutes(1));
    EXPECT_THAT(Why(),
                ElementsAre(HasSubstr(absl::StrCat(
                    "; it cannot preempt: of 2 tasks looked at, the law ", law,
                    " protects 2 =>"))));
    for (const char* id : {"job", "other"}) cluster.RemoveApp(id);
  }
}

TEST_F(ExplainTest, TheRightToPreemptIsMentionedOnlyWithAGuaranteeToClaim) {
  Start();
  cluster.AddNode("n", "vcore=1");
  cluster.Ask("other", "k");
  cluster.Ask("job", "k");
  EXPECT_THAT(Why(), ElementsAre(::testing::Not(HasSubstr("preempt"))));
  cluster.Reload(With("resources: {guaranteed: {vcore: 1}}"));
  ExpectWait("no_room", "it cannot preempt: it lacks allowPreemptOther");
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
  ExpectWait("gang_too_large", "add 1 node with vcore=2");
  cluster.AddNode("n3", "vcore=2", {.drained = true});
  ExpectWait("nodes_draining", "not draining could hold 4");
  cluster.Replay("other", "k", "n3");
  cluster.ChangeNode("n3", NodeAction::kResume);
  ExpectWait("gang_no_room", "room for 4");
  ExpectWait("awaits_placeholders", "\"w\"");
  cluster.Release("other", "k");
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
