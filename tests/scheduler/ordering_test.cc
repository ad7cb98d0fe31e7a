// docs/scheduling.md: "One decision", "Order" and "Choosing a node".

#include <cstdint>
#include <limits>
#include <string>
#include <variant>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

// A cluster whose one node is drained until Open(), so that all asks compete.
class Contest : public TestCluster {
 public:
  explicit Contest(const std::string& children = "{name: default}",
                   const std::string& capacity = "vcore=100",
                   const FileOptions& options = {})
      : TestCluster(Queues(children, options)) {
    AddNode("n", capacity, {.drained = true});
  }

  // An application that has the name of its leaf.
  void Enter(const std::string& path, int asks = 1, int32_t priority = 0) {
    const std::string id = path.substr(path.rfind('.') + 1);
    AddApp(id, path);
    AskMany(id, asks, "vcore=1", {.priority = priority});
  }

  void Hold(const std::string& app_id, const std::string& size) {
    Replay(app_id, "held", "n", size);
  }

  // What is placed then, in order: `a/k1 b/k1`.
  std::string Open() {
    Take();
    ChangeNode("n", NodeAction::kResume);
    Lines order;
    for (const Reply& reply : TakeReplies()) {
      if (const auto* placed = std::get_if<Placed>(&reply)) {
        order.push_back(absl::StrCat(placed->application, "/", placed->key));
      }
    }
    return absl::StrJoin(order, " ");
  }
};

constexpr char kFair[] =
    "{name: default, properties: {application.sort.policy: fair}}";

TEST(AskOrderTest, IsPriorityThenAgeThenArrival) {
  Contest cluster;
  cluster.AddApp("a");
  cluster.Ask("a", "low", "vcore=1", {.priority = -1, .age = absl::Hours(9)});
  cluster.Ask("a", "z");
  cluster.Ask("a", "y", "vcore=2");
  cluster.Ask("a", "x");
  cluster.Ask("a", "old", "vcore=3", {.age = absl::Hours(1)});
  cluster.Ask("a", "high", "vcore=1", {.priority = 1});
  EXPECT_EQ(cluster.Open(), "a/high a/old a/z a/y a/x a/low");
}

TEST(AskOrderTest, ResizedAskKeepsItsPlace) {
  Contest cluster;
  cluster.Enter("root.default", 2);
  cluster.Ask("default", "k1", "vcore=2");
  EXPECT_EQ(cluster.Open(), "default/k1 default/k2");
}

TEST(AskOrderTest, AskThatFitsNowhereBlocksNobody) {
  Contest cluster("{name: x}, {name: y}");
  cluster.Enter("root.x");
  cluster.Ask("x", "large", "vcore=999", {.priority = 9});
  cluster.AddApp("stuck", "root.y");
  cluster.Ask("stuck", "large", "vcore=999", {.priority = 5});
  cluster.Enter("root.y");
  EXPECT_EQ(cluster.Open(), "x/k1 y/k1");
}

TEST(ApplicationOrderTest, FifoServesEarlierArrivalsInFull) {
  Contest cluster;
  cluster.AddApp("b");
  cluster.AddApp("a");
  cluster.AskMany("a", 2);
  cluster.AskMany("b", 2);
  EXPECT_EQ(cluster.Open(), "b/k1 b/k2 a/k1 a/k2");
}

TEST(ApplicationOrderTest, PriorityFallsWhenTheBestAskIsPlaced) {
  Contest cluster;
  cluster.AddApp("a");
  cluster.AddApp("b");
  cluster.Ask("a", "k", "vcore=1", {.priority = 5});
  cluster.Ask("b", "high", "vcore=1", {.priority = 9});
  cluster.Ask("b", "low", "vcore=1", {.priority = 1});
  EXPECT_EQ(cluster.Open(), "b/high a/k b/low");
}

TEST(ApplicationOrderTest, OldAllocationThatHasGoneStillDatesTheSubmission) {
  Contest cluster;
  for (const char* app : {"a", "b"}) {
    cluster.AddApp(app);
    cluster.Ask(app, "k");
  }
  cluster.Replay("b", "old", "n", "vcore=1", {.age = absl::Hours(1)});
  cluster.Release("b", "old");
  EXPECT_EQ(cluster.Open(), "b/k a/k");
}

TEST(ApplicationOrderTest, FifoWithoutPriorityUsesItOnlyForTies) {
  Contest cluster(
      "{name: default, properties: {application.sort.priority: disabled}}");
  cluster.AddApp("a");
  cluster.Advance(absl::Seconds(1));
  cluster.AddApp("b");
  cluster.AddApp("c");
  cluster.Ask("a", "k");
  cluster.Ask("b", "k", "vcore=1", {.priority = 1});
  cluster.Ask("c", "k", "vcore=1", {.priority = 2});
  EXPECT_EQ(cluster.Open(), "a/k c/k b/k");
}

TEST(ApplicationOrderTest, FairTakesTurnsAsEachDecisionChangesTheShares) {
  Contest cluster(kFair);
  for (const char* app : {"a", "b"}) {
    cluster.AddApp(app);
    cluster.AskMany(app, 2);
  }
  EXPECT_EQ(cluster.Open(), "a/k1 b/k1 a/k2 b/k2");
}

TEST(ApplicationOrderTest, FairPutsPriorityBeforeShares) {
  Contest cluster(kFair);
  cluster.AddApp("a");
  cluster.AddApp("b");
  cluster.Hold("b", "vcore=50");
  cluster.Ask("a", "k");
  cluster.Ask("b", "k", "vcore=1", {.priority = 1});
  EXPECT_EQ(cluster.Open(), "b/k a/k");
}

TEST(ApplicationOrderTest, FairWithoutPriorityUsesItOnlyForEqualShares) {
  Contest cluster(
      "{name: default, properties: {application.sort.policy: fair,"
      " application.sort.priority: disabled}}");
  cluster.AddApp("a");
  cluster.AddApp("b");
  cluster.AskMany("a", 2);
  cluster.AskMany("b", 2, "vcore=1", {.priority = 1});
  EXPECT_EQ(cluster.Open(), "b/k1 a/k1 b/k2 a/k2");
}

TEST(ApplicationOrderTest, FairComparesRatiosSoBytesDoNotHideGpus) {
  Contest cluster(kFair, "vcore=100,memory=100Gi,gpu=4");
  for (const char* app : {"a", "b"}) {
    cluster.AddApp(app);
    cluster.Ask(app, "k");
  }
  cluster.Hold("a", "gpu=2");        // 0.5
  cluster.Hold("b", "memory=40Gi");  // 0.4
  EXPECT_EQ(cluster.Open(), "b/k a/k");
}

TEST(ApplicationOrderTest, FairComparesTheNextRatioWhenTheLargestTie) {
  Contest cluster(kFair, "vcore=100,memory=100Gi,gpu=4");
  for (const char* app : {"a", "b", "c"}) {
    cluster.AddApp(app);
    cluster.Ask(app, "k");
  }
  cluster.Hold("a", "gpu=2,vcore=20");        // 0.5, 0.2
  cluster.Hold("b", "vcore=50,memory=10Gi");  // 0.5, 0.1
  cluster.Hold("c", "memory=50Gi");           // 0.5
  EXPECT_EQ(cluster.Open(), "c/k b/k a/k");
}

TEST(ApplicationOrderTest, FairMeasuresAgainstTheLeafsGuarantee) {
  Contest cluster(
      "{name: default, properties: {application.sort.policy: fair},"
      " resources: {guaranteed: {vcore: 10}}}",
      "vcore=100,gpu=4");
  for (const char* app : {"a", "b"}) {
    cluster.AddApp(app);
    cluster.Ask(app, "k");
  }
  cluster.Hold("a", "vcore=8");  // 0.8 of the guarantee
  cluster.Hold("b", "gpu=2");    // 0.5 of the partition
  EXPECT_EQ(cluster.Open(), "b/k a/k");
}

TEST(ApplicationOrderTest, FairFollowsAChangeOfThePartitionTotal) {
  Contest cluster(kFair, "vcore=100,gpu=4");
  for (const char* app : {"a", "b"}) {
    cluster.AddApp(app);
    cluster.Ask(app, "k");
  }
  cluster.Hold("a", "vcore=30");  // 0.3
  cluster.Hold("b", "gpu=2");     // 0.5, and then 0.1
  cluster.AddNode("gpus", "gpu=16");
  EXPECT_EQ(cluster.Open(), "b/k a/k");
}

TEST(QueueOrderTest, EqualQueuesTakeTurnsByName) {
  Contest cluster("{name: y}, {name: x}");
  cluster.Enter("root.y", 2);
  cluster.Enter("root.x", 2);
  EXPECT_EQ(cluster.Open(), "x/k1 y/k1 x/k2 y/k2");
}

TEST(QueueOrderTest, MorePendingBreaksATieOfShares) {
  Contest cluster("{name: x}, {name: y}");
  cluster.Enter("root.x", 1);
  cluster.Enter("root.y", 2);
  EXPECT_EQ(cluster.Open(), "y/k1 x/k1 y/k2");
}

TEST(QueueOrderTest, PendingIsComparedTypeByTypeInNameOrder) {
  Contest cluster("{name: x}, {name: y}", "vcore=100");
  cluster.ResizeNode("n", "vcore=100,gpu=4");
  cluster.AddApp("x", "root.x");
  cluster.AddApp("y", "root.y");
  cluster.Ask("x", "k", "vcore=50");
  cluster.Ask("y", "k", "vcore=1,gpu=1");
  EXPECT_EQ(cluster.Open(), "y/k x/k");
}

TEST(QueueOrderTest, GuaranteesOrMaximumsOf30And10SplitThreeToOne) {
  for (const char* key : {"guaranteed", "max"}) {
    Contest cluster(
        absl::StrCat("{name: x, resources: {", key, ": {vcore: 30}}},",
                     "{name: y, resources: {", key, ": {vcore: 10}}}"),
        "vcore=20");
    cluster.Enter("root.x", 20);
    cluster.Enter("root.y", 20);
    cluster.Open();
    EXPECT_EQ(cluster.Usage("root.x"), "vcore=15") << key;
    EXPECT_EQ(cluster.Usage("root.y"), "vcore=5") << key;
  }
}

TEST(QueueOrderTest, EachOfThreeSiblingsIsMeasuredAgainstItsOwnBase) {
  Contest cluster(
      "{name: x, resources: {max: {vcore: 8}}}, {name: y},"
      "{name: z, resources: {guaranteed: {vcore: 4}, max: {vcore: 99}}}",
      "vcore=12");
  for (const char* path : {"root.x", "root.y", "root.z"})
    cluster.Enter(path, 12);
  cluster.Open();
  // Half of the maximum, of the partition and of the guarantee.
  EXPECT_EQ(cluster.Usage("root.x"), "vcore=4");
  EXPECT_EQ(cluster.Usage("root.y"), "vcore=6");
  EXPECT_EQ(cluster.Usage("root.z"), "vcore=2");
}

TEST(QueueOrderTest, BaseFallsBackOnTheNearestAncestorsMaximum) {
  Contest cluster(
      "{name: p, resources: {max: {vcore: 20}}, queues: [{name: x},"
      " {name: y, resources: {guaranteed: {vcore: 10}}}]}");
  cluster.Enter("root.p.x");
  cluster.Enter("root.p.y");
  cluster.Hold("x", "vcore=6");  // 0.3, though 0.06 of the partition
  cluster.Hold("y", "vcore=2");  // 0.2
  EXPECT_EQ(cluster.Open(), "y/k1 x/k1");
}

TEST(QueueOrderTest, ShareIsTheLargestRatio) {
  Contest cluster("{name: x}, {name: y}", "vcore=100,gpu=10");
  cluster.Enter("root.x");
  cluster.Enter("root.y");
  cluster.Hold("x", "gpu=5");
  cluster.Hold("y", "vcore=40,gpu=4");
  EXPECT_EQ(cluster.Open(), "y/k1 x/k1");
}

TEST(QueueOrderTest, UsageAgainstABaseOfZeroCountsAsOne) {
  Contest cluster(
      "{name: x, resources: {guaranteed: {vcore: 10}}},"
      "{name: y, resources: {guaranteed: {vcore: 10, gpu: 0}}},"
      "{name: z, resources: {guaranteed: {vcore: 10}}}",
      "vcore=100,gpu=10");
  for (const char* path : {"root.x", "root.y", "root.z"}) cluster.Enter(path);
  cluster.Hold("x", "vcore=11");
  cluster.Hold("y", "gpu=3");
  cluster.Hold("z", "vcore=9");
  EXPECT_EQ(cluster.Open(), "z/k1 y/k1 x/k1");
}

TEST(QueueOrderTest, TypeWithoutABaseIsLeftOut) {
  Contest cluster("{name: x}, {name: y}");
  cluster.Enter("root.x");
  cluster.Enter("root.y");
  cluster.Hold("x", "vcore=1");
  cluster.Hold("y", "fpga=9");
  EXPECT_EQ(cluster.Open(), "y/k1 x/k1");
}

TEST(QueueOrderTest, FairnessIsAmongSiblingsOnly) {
  Contest cluster("{name: p, queues: [{name: a}, {name: b}]}, {name: x}",
                  "vcore=8");
  for (const char* path : {"root.p.a", "root.p.b", "root.x"})
    cluster.Enter(path, 8);
  cluster.Open();
  EXPECT_EQ(cluster.Usage("root.p.a"), "vcore=2");
  EXPECT_EQ(cluster.Usage("root.x"), "vcore=4");
}

TEST(QueueOrderTest, PriorityComesBeforeShare) {
  Contest cluster("{name: x}, {name: p, queues: [{name: y}]}");
  cluster.Enter("root.x");
  cluster.Enter("root.p.y", 2, /*priority=*/1);
  EXPECT_EQ(cluster.Open(), "y/k1 y/k2 x/k1");
}

TEST(QueueOrderTest, ParentWithoutPriorityPutsShareFirst) {
  Contest cluster(
      "{name: p, properties: {application.sort.priority: disabled},"
      " queues: [{name: x}, {name: y}]}");
  cluster.Enter("root.p.x", 2);
  cluster.Enter("root.p.y", 2, /*priority=*/1);
  EXPECT_EQ(cluster.Open(), "y/k1 x/k1 y/k2 x/k2");
}

TEST(QueueOrderTest, OffsetsAddUpAlongThePathAndAreNotInherited) {
  Contest cluster(
      "{name: p, properties: {priority.offset: 10}, queues: ["
      " {name: a, properties: {priority.offset: 5}}, {name: b}]}, {name: x}");
  cluster.Enter("root.p.a");  // 15
  cluster.Enter("root.p.b");  // 10
  cluster.Enter("root.x", 1, /*priority=*/12);
  EXPECT_EQ(cluster.Open(), "a/k1 x/k1 b/k1");
}

TEST(QueueOrderTest, OffsetSaturates) {
  using Limits = std::numeric_limits<int32_t>;
  Contest cluster(
      "{name: x, properties: {priority.offset: -9}}, {name: y},"
      "{name: z, properties: {priority.offset: 9}}");
  cluster.Enter("root.x", 1, Limits::min());
  cluster.Enter("root.y");
  cluster.Enter("root.z", 1, Limits::max());
  EXPECT_EQ(cluster.Open(), "z/k1 y/k1 x/k1");
}

TEST(QueueOrderTest, FenceShowsItsOffsetAloneAndKeepsTheOrderInside) {
  Contest cluster(
      "{name: p, properties: {priority.policy: fence, priority.offset: 5},"
      " queues: [{name: a}, {name: b}]}, {name: x}, {name: y}");
  cluster.Enter("root.p.a", 1, /*priority=*/-50);
  cluster.Enter("root.p.b", 1, /*priority=*/100);
  cluster.Enter("root.x", 1, /*priority=*/4);
  cluster.Enter("root.y", 1, /*priority=*/6);
  EXPECT_EQ(cluster.Open(), "y/k1 b/k1 a/k1 x/k1");
}

class NodeOrderTest : public ::testing::Test {
 protected:
  void Start(const std::string& policy) {
    cluster.Reload(Queues("{name: default}",
                          {.partition = "nodesortpolicy: {" + policy + "}"}));
    cluster.AddApp("a");
  }

  void AddLoaded(const std::string& id, const std::string& capacity,
                 const std::string& load) {
    cluster.AddNode(id, capacity);
    cluster.Replay("a", id, id, load);
  }

  // The nodes that so many asks go to: `n1 n2`.
  std::string Choose(int count = 1, const std::string& size = "vcore=1") {
    cluster.Take();
    cluster.AskMany("a", count, size);
    Lines nodes;
    for (const std::string& line : cluster.Take()) {
      nodes.push_back(line.substr(line.rfind(' ') + 1));
    }
    return absl::StrJoin(nodes, " ");
  }

  TestCluster cluster;
};

TEST_F(NodeOrderTest, FairSpreadsAndTiesGoToTheBytewiseSmallerId) {
  Start("");
  for (const char* id : {"n2", "n10", "N3"}) cluster.AddNode(id, "vcore=4");
  EXPECT_EQ(Choose(4), "N3 n10 n2 N3");
}

TEST_F(NodeOrderTest, BinPackingFillsOneNodeAfterAnother) {
  Start("type: binpacking");
  for (const char* id : {"n2", "n1", "n3"}) cluster.AddNode(id, "vcore=2");
  EXPECT_EQ(Choose(5), "n1 n1 n2 n2 n3");
}

TEST_F(NodeOrderTest, LoadIsRelativeToCapacity) {
  Start("");
  AddLoaded("n1", "vcore=100", "vcore=30");
  AddLoaded("n2", "vcore=4", "vcore=1");
  EXPECT_EQ(Choose(), "n2");
}

TEST_F(NodeOrderTest, LoadAveragesCoresAndMemoryAndIgnoresGpus) {
  Start("");
  AddLoaded("n1", "vcore=10,memory=10Gi,gpu=2", "vcore=1,memory=6Gi");  // 0.35
  AddLoaded("n2", "vcore=10,memory=10Gi,gpu=2", "vcore=6,gpu=2");       // 0.3
  EXPECT_EQ(Choose(), "n2");
}

TEST_F(NodeOrderTest, LoadLeavesOutTheTypesThatANodeLacks) {
  Start("");
  AddLoaded("n1", "vcore=10", "vcore=4");              // 0.4
  AddLoaded("n2", "vcore=10,memory=10Gi", "vcore=6");  // 0.3
  EXPECT_EQ(Choose(), "n2");
}

TEST_F(NodeOrderTest, WeightsReplaceTheDefaultsWhole) {
  Start("resourceweights: {gpu: 1}");
  AddLoaded("n1", "vcore=10,gpu=10", "gpu=1");
  AddLoaded("n2", "vcore=10,gpu=10", "vcore=8");
  EXPECT_EQ(Choose(), "n2");
}

TEST_F(NodeOrderTest, HeavierTypeCountsForMore) {
  Start("resourceweights: {vcore: 4, memory: 1}");
  AddLoaded("n1", "vcore=10,memory=10Gi", "vcore=3");     // 0.24
  AddLoaded("n2", "vcore=10,memory=10Gi", "memory=9Gi");  // 0.18
  EXPECT_EQ(Choose(), "n2");
}

TEST_F(NodeOrderTest, ForeignLoadReordersANodeAtOnce) {
  Start("");
  for (const char* id : {"n1", "n2"}) cluster.AddNode(id, "vcore=4");
  cluster.Send(MakeForeign("f", "n1", "vcore=1"));
  EXPECT_EQ(Choose(), "n2");
}

TEST_F(NodeOrderTest, FirstNodeThatFitsEveryTypeIsTaken) {
  Start("");
  cluster.AddNode("n1", "vcore=8");
  cluster.AddNode("n2", "vcore=1,gpu=1");
  AddLoaded("n3", "vcore=8,gpu=1", "vcore=6");
  EXPECT_EQ(Choose(1, "vcore=2,gpu=1"), "n3");
}

TEST_F(NodeOrderTest, AnOverfullNodeTakesNoRoomFromTheOthers) {
  Start("");
  AddLoaded("n1", "vcore=2", "vcore=4");
  cluster.AddNode("n2", "vcore=3");
  EXPECT_EQ(Choose(3), "n2 n2 n2");
}

}  // namespace
}  // namespace berth::testing
