// Nodes that list more resource types than the indexes' summaries hold.

#include <string>

#include "absl/strings/str_cat.h"
#include "scheduler/books/partition.h"
#include "scheduler/planning/placement.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

// All of these come before the cores by name.
std::string WithOtherTypes(std::string amounts) {
  for (int i = 0; i < 8; ++i) absl::StrAppend(&amounts, ",disk", i, "=1");
  return amounts;
}

class ManyTypesTest : public ::testing::Test {
 protected:
  ManyTypesTest() {
    cluster.AddNode("plain", WithOtherTypes("vcore=4,memory=4,pods=4"));
    cluster.AddApp("a");
  }

  TestCluster cluster;
};

class ScarceTypeTest : public ManyTypesTest,
                       public ::testing::WithParamInterface<std::string> {};

TEST_P(ScarceTypeTest, RoomElsewhereWakesNoAskThatLacksIt) {
  const std::string all = absl::StrCat(GetParam(), "=99");
  cluster.AddNode("full", all);
  cluster.AddNode("spare", "disk0=1");
  cluster.Replay("a", "fills", "full", all);
  cluster.Replay("a", "ends", "spare", "disk0=1");
  for (int i = 10; i < 50; ++i)
    cluster.Ask("a", absl::StrCat("k", i), absl::StrCat(GetParam(), "=", i));

  const uint64_t& searches =
      cluster.context().journal().samples[Phase::kNodeSearch].turns;
  const uint64_t before = searches;
  cluster.Release("a", "ends");
  EXPECT_EQ(searches - before, 0);
}

INSTANTIATE_TEST_SUITE_P(Usual, ScarceTypeTest,
                         ::testing::Values("vcore", "memory", "pods",
                                           "nvidia.com/gpu"));

TEST_F(ManyTypesTest, AnAskForAnyOtherTypeIsRetriedOnlyWhereRoomHasGrown) {
  for (int i = 0; i < 200; ++i)
    cluster.AddNode(absl::StrCat("n", i), "vcore=4");
  cluster.AddNode("full", "vcore=4,licence=1");
  cluster.Replay("a", "fills", "full", "licence=1");
  cluster.Ask("a", "waits", "vcore=1,licence=1");

  Partition& partition = cluster.partition();
  partition.node_index.On(RoomFreed{{*partition.FindNode("n7")}});
  partition.node_index.TakeEffort();
  const Allocation& ask =
      partition.FindApplication("a")->groups.first()->first();
  EXPECT_FALSE(FindPlacement(partition, ask).has_value());
  EXPECT_EQ(partition.node_index.TakeEffort(), 0);

  cluster.Take();
  cluster.Release("a", "fills");
  EXPECT_THAT(cluster.Take(), Contains("placed a/waits on full"));
}

}  // namespace
}  // namespace berth::testing
