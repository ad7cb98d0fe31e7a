#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "core/config/reader.h"
#include "scheduler/model/domain.h"
#include "scheduler/model/run_time.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

class TopologyTest : public ::testing::Test {
 protected:
  static std::string WithLevels(const std::string& levels) {
    return Queues("{name: a, resources: {guaranteed: {gpu: 32}}}, {name: b}",
                  {.root = absl::StrCat(
                       "submitacl: '*', properties: {berth.io/topology: '",
                       levels, "'}")});
  }

  TopologyTest() { cluster.AddApp("hog", "root.b"); }

  // A rack `x1` is rack 1 of block x, and has the nodes x1-0, x1-1 and so on.
  void AddRacks(const std::map<std::string, int>& racks) {
    for (const auto& [rack, size] : racks) {
      for (int i = 0; i < size; ++i)
        cluster.AddNode(absl::StrCat(rack, "-", i), "gpu=8",
                        {.attributes = {{"block", rack.substr(0, 1)},
                                        {"rack", rack.substr(1)}}});
    }
  }
  void Occupy(const std::string& node, int priority,
              const std::string& duration = "1h") {
    cluster.Replay("hog", node, node, "gpu=8",
                   {.priority = priority,
                    .tags = {{kExpectedDurationTag, duration}},
                    .traits = {.allow_preempt_self = true}});
    cluster.Take();
  }
  // Its members k1, k2 and so on each take a node.
  void Submit(int members, Tags tags, bool preempts = false) {
    cluster.AddApp("job", "root.a",
                   {.tags = std::move(tags),
                    .gang = {.placeholder_ask = {{"gpu", 8 * members}}}});
    cluster.AskMany(
        "job", members, "gpu=8",
        {.task_group = "w",
         .traits = {.placeholder = true, .allow_preempt_other = preempts}});
  }
  // By key.
  std::map<std::string, std::string> Nodes() {
    std::map<std::string, std::string> nodes;
    for (const auto& one : cluster.app("job").allocations)
      nodes[one.key] = one.node;
    return nodes;
  }
  std::set<std::string> Racks() {
    std::set<std::string> racks;
    for (const auto& [key, node] : Nodes()) racks.insert(node.substr(0, 2));
    return racks;
  }

  const Tags one_rack = {{kRequiredLevelTag, "rack"}};
  TestCluster cluster{WithLevels("block,rack")};
};

TEST_F(TopologyTest, GangTakesTheTightestDomainThatHoldsIt) {
  AddRacks({{"x1", 2}, {"x2", 5}, {"x3", 3}});
  Submit(3, one_rack);
  EXPECT_THAT(Racks(), ElementsAre("x3"));
}

TEST_F(TopologyTest,
       LikeNamedRacksOfTwoBlocksAreTwoAndANodeWithoutOneIsInNone) {
  AddRacks({{"x1", 1}, {"y1", 1}});
  for (const char* id : {"loose1", "loose2"})
    cluster.AddNode(id, "gpu=8", {.attributes = {{"block", "x"}}});
  Submit(2, one_rack);
  EXPECT_THAT(Racks(), IsEmpty());
  EXPECT_THAT(cluster.Explained("job"), HasSubstr("gang_too_large: "));
  cluster.Send(NodeEntry{.id = "loose2",
                         .action = NodeAction::kUpdate,
                         .attributes = {{"block", "x"}, {"rack", "1"}}});
  EXPECT_THAT(Racks(), ElementsAre("lo", "x1"));
}

TEST_F(TopologyTest, PreferredLevelIsExceededByTheFewestWithinTheRequiredOne) {
  AddRacks({{"x1", 4}, {"y1", 1}, {"y2", 1}, {"y3", 3}, {"y4", 2}});
  Submit(5, {{kPreferredLevelTag, "rack"}, {kRequiredLevelTag, "block"}});
  EXPECT_THAT(Racks(), ElementsAre("y3", "y4"));
}

TEST_F(TopologyTest, ConsecutiveKeysAreSideBySide) {
  AddRacks({{"x1", 6}, {"x2", 6}});
  Submit(12, {{kRequiredLevelTag, "block"}});
  const auto nodes = Nodes();
  for (int i = 1; i <= 12; ++i)
    EXPECT_EQ(nodes.at(absl::StrCat("k", i)),
              absl::StrCat(i <= 6 ? "x1-" : "x2-", (i - 1) % 6));
}

TEST_F(TopologyTest, ExplainNamesTheClosestDomainAndWhatItLacks) {
  AddRacks({{"x1", 3}, {"x2", 3}});
  for (const char* node : {"x1-0", "x1-1", "x2-0"}) Occupy(node, 0);
  Submit(3, one_rack);
  EXPECT_THAT(
      cluster.Explained("job"),
      HasSubstr("the closest, rack \"x/2\", has room for 2, and lacks gpu=8"));
}

TEST_F(TopologyTest, ReservationIsInTheDomainThatComesFreeFirst) {
  AddRacks({{"x1", 2}, {"x2", 2}});
  Occupy("x1-0", 0, "9h");
  Occupy("x2-0", 0, "1h");
  Occupy("x2-1", 0, "2h");
  Submit(2, one_rack);
  cluster.Advance(absl::Seconds(5));
  cluster.Release("hog", "x2-0");
  cluster.AskMany("hog", 2, "gpu=8", {.tags = {{kExpectedDurationTag, "99h"}}});
  EXPECT_THAT(cluster.Take(),
              ElementsAre("released hog/x2-0", "placed hog/k1 on x1-1"));
  cluster.Release("hog", "x2-1");
  EXPECT_THAT(Racks(), ElementsAre("x2"));
}

TEST_F(TopologyTest, VictimsAreInOneDomainWhichTheGangKeepsWhileTheyStop) {
  AddRacks({{"x1", 2}, {"x2", 2}});
  Occupy("x1-0", -9);
  Occupy("x1-1", -1);
  Occupy("x2-0", -9);
  Occupy("x2-1", -5);
  Submit(2, one_rack, /*preempts=*/true);
  cluster.Advance(absl::Seconds(31));
  ASSERT_THAT(cluster.Take(), UnorderedElementsAre(HasSubstr("hog/x2-0"),
                                                   HasSubstr("hog/x2-1")));
  cluster.Release("hog", "x1-0");
  cluster.Release("hog", "x2-0", Termination::kPreempted);
  EXPECT_THAT(Racks(), IsEmpty());
  cluster.Release("hog", "x2-1", Termination::kPreempted);
  EXPECT_THAT(Racks(), ElementsAre("x2"));
}

TEST_F(TopologyTest, SuccessorOfALostMemberStaysWithThoseThatWereReplayed) {
  AddRacks({{"x1", 2}, {"x2", 2}});
  cluster.AddApp(
      "job", "root.a",
      {.tags = one_rack, .gang = {.placeholder_ask = {{"gpu", 16}}}});
  for (const char* node : {"x2-0", "x2-1"})
    cluster.Replay("job", node, node, "gpu=8", {.task_group = "w"});
  cluster.ChangeNode("x2-1", NodeAction::kDecommission);
  cluster.Ask("job", "successor", "gpu=8", {.task_group = "w"});
  EXPECT_THAT(cluster.Explained("job"),
              HasSubstr("it must stay in rack \"x/2\""));
  cluster.AddNode("x2-2", "gpu=8",
                  {.attributes = {{"block", "x"}, {"rack", "2"}}});
  EXPECT_EQ(Nodes()["successor"], "x2-2");
}

TEST_F(TopologyTest, UnknownLevelIsRejectedAndARemovedOneMakesTheGangWait) {
  cluster.Send(
      MakeApp("typo", "root.a", {.tags = {{kRequiredLevelTag, "rak"}}}));
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("app typo", "block,rack")));
  Submit(1, one_rack);
  cluster.Reload(WithLevels("block"));
  AddRacks({{"x1", 1}});
  EXPECT_THAT(cluster.Explained("job"), HasSubstr("no_domain: "));
  cluster.Reload(WithLevels("block,rack"));
  EXPECT_THAT(Racks(), ElementsAre("x1"));
}

TEST_F(TopologyTest, BadLevelsAreRefused) {
  for (const std::string& text :
       {WithLevels("rack,rack"), WithLevels("a,b,c,d,e,f,g,h,i"),
        Queues("{name: a, properties: {berth.io/topology: rack}}")})
    EXPECT_THAT(std::string(ReadConfig(text).status().message()),
                HasSubstr("berth.io/topology"))
        << text;
}

}  // namespace

}  // namespace berth::testing
