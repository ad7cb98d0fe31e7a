#include <set>

#include "absl/strings/str_cat.h"
#include "core/config/reader.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

// How many nodes run anything, once as many asks for one GPU as a node has have
// come, one by one.
size_t NodesOpened(const std::string& partition, int gpus, int cores,
                   const std::string& type = "nvidia.com/gpu") {
  TestCluster cluster(Queues("{name: default}", {.partition = partition}));
  for (const char* id : {"n1", "n2", "n3", "n4"})
    cluster.AddNode(id, absl::StrCat("vcore=", cores, ",", type, "=", gpus));
  cluster.AddApp("a");
  for (int i = 0; i < gpus; ++i)
    cluster.Ask("a", absl::StrCat("k", i),
                absl::StrCat("vcore=2,", type, "=1"));
  std::set<std::string> nodes;
  for (const Reply& reply : cluster.TakeReplies()) {
    if (const auto* placed = std::get_if<Placed>(&reply))
      nodes.insert(placed->node);
  }
  return nodes.size();
}

TEST(GpuPackingTest, SmallAsksLeaveWholeNodesFreeHoweverManyCoresThoseHave) {
  for (const int gpus : {2, 4, 8, 16}) {
    for (const int cores : {2, 3, 4, 6, 8, 16})
      EXPECT_EQ(NodesOpened("", gpus, cores * gpus), 1U)
          << gpus << " GPUs with " << cores << " cores each";
  }
}

TEST(GpuPackingTest, OnlyTheDefaultPolicyPacksAndOnlyWhatIsLikeAGpu) {
  EXPECT_EQ(NodesOpened("", 4, 32, "google.com/tpu"), 1U);
  EXPECT_EQ(NodesOpened("", 4, 32, "example.com/licence"), 4U);
  EXPECT_EQ(NodesOpened("nodesortpolicy: {type: fair}", 4, 32), 4U);
}

TEST(GpuPackingTest, OtherWorkIsSpreadAndTakesAGpuNodeLast) {
  TestCluster cluster;
  cluster.AddNode("a-gpu", "vcore=8,gpu=1");
  cluster.AddNode("plain1", "vcore=2");
  cluster.AddNode("plain2", "vcore=2");
  cluster.AddApp("a");
  cluster.AskMany("a", 5);
  EXPECT_THAT(cluster.Take(),
              ElementsAre("placed a/k1 on plain1", "placed a/k2 on plain2",
                          "placed a/k3 on plain1", "placed a/k4 on plain2",
                          "placed a/k5 on a-gpu"));
}

TEST(GpuPackingTest, AskDoesNotTakeTheCoresThatOtherGpusNeed) {
  TestCluster cluster;
  cluster.AddNode("lean", "vcore=16,gpu=4");
  cluster.AddNode("rich", "vcore=64,gpu=4");
  cluster.AddApp("a");
  cluster.Replay("a", "x", "lean", "vcore=4,gpu=1");
  cluster.Replay("a", "y", "rich", "vcore=4,gpu=1");
  cluster.Take();
  cluster.Ask("a", "hungry", "vcore=12,gpu=1");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/hungry on rich"));
}

class QueueSelectorTest : public ::testing::Test {
 protected:
  static std::string KeptTo(const std::string& model) {
    return Queues(absl::StrCat(
        "{name: team, properties: {berth.io/node-selector: model=", model,
        "}, queues: [{name: leaf}]}"));
  }

  QueueSelectorTest() {
    cluster.AddNode("a10", "vcore=9",
                    {.attributes = {{"model", "A10"}, {"zone", "a"}}});
    cluster.AddNode("t4", "vcore=1",
                    {.attributes = {{"model", "T4"}, {"zone", "b"}}});
    cluster.AddApp("a", "root.team.leaf");
  }

  TestCluster cluster{KeptTo("T4")};
};

TEST_F(QueueSelectorTest, BindsAsksBesideTheirOwnAndFollowsAReload) {
  cluster.Ask("a", "plain");
  cluster.Ask("a", "own", "vcore=1", {.tags = {{kNodeSelectorTag, "zone=a"}}});
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/plain on t4"));
  EXPECT_THAT(cluster.Explained("a"),
              HasSubstr("its queue adds the selector \"model=T4\""));
  cluster.Reload(KeptTo("A10"));
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/own on a10"));
}

TEST_F(QueueSelectorTest, MalformedOneIsRefused) {
  EXPECT_THAT(std::string(ReadConfig(KeptTo("T4 in")).status().message()),
              HasSubstr("berth.io/node-selector"));
}

}  // namespace

}  // namespace berth::testing
