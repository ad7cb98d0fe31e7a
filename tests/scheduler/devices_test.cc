#include "absl/strings/str_cat.h"
#include "scheduler/model/run_time.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

class DevicesTest : public ::testing::Test {
 protected:
  DevicesTest() {
    cluster.AddApp("a", "root.a");
    cluster.AddApp("b", "root.b");
  }

  // Each has 1,000.
  void AddCards(const std::string& id, int count) {
    cluster.AddNode(
        id, absl::StrCat("gpu=", 1000 * count),
        {.attributes = {{kDevicesTag, absl::StrCat("gpu=", count)}}});
  }
  // In queue b.
  void Occupy(const std::string& key, int amount, const std::string& devices,
              Tags tags = {}, int priority = 0) {
    if (!devices.empty()) tags.emplace_back(kDevicesTag, "gpu=" + devices);
    cluster.Replay("b", key, "n", absl::StrCat("gpu=", amount),
                   {.priority = priority,
                    .tags = tags,
                    .traits = {.allow_preempt_self = true}});
    cluster.Take();
  }
  std::vector<int64_t> Left() {
    return cluster.node("n").devices.at(0).available;
  }

  TestCluster cluster{
      Queues("{name: a, resources: {guaranteed: {gpu: 2000}}}, {name: b}")};
};

TEST_F(DevicesTest, ThreeSharesOfSixTenthsDoNotFitTwoDevices) {
  AddCards("n", 2);
  cluster.AskMany("a", 3, "gpu=600");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k1 on n [gpu=0]",
                                          "placed a/k2 on n [gpu=1]"));
  EXPECT_THAT(cluster.Explained("a"), HasSubstr("no_device: "));
  cluster.Release("a", "k2");
  EXPECT_THAT(cluster.Take(), Contains("placed a/k3 on n [gpu=1]"));
}

TEST_F(DevicesTest, ShareTakesTheFullestDeviceAndALargerAskWholeOnes) {
  AddCards("n", 4);
  Occupy("x", 300, "0");
  Occupy("y", 700, "2");
  cluster.Ask("a", "share", "gpu=300");
  cluster.Ask("a", "large", "gpu=1500");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/share on n [gpu=2]",
                                          "placed a/large on n [gpu=1,3]"));
  EXPECT_THAT(Left(), ElementsAre(700, 0, 0, 0));
}

TEST_F(DevicesTest, EachTypeHasItsOwnDevices) {
  cluster.AddNode("n", "gpu=2,nic=100",
                  {.attributes = {{kDevicesTag, "gpu=2; nic=4"}}});
  cluster.AskMany("a", 2, "gpu=1,nic=50");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k1 on n [gpu=0;nic=0,1]",
                                          "placed a/k2 on n [gpu=1;nic=2,3]"));
}

TEST_F(DevicesTest, BadAttributeIsRefusedWithItsCause) {
  for (const auto& [text, cause] :
       {std::pair("gpu=3", "divided equally"),
        std::pair("8", "name each type once"),
        std::pair("gpu=2;gpu=2", "name each type once"),
        std::pair("gpu=100", "limit of 64")}) {
    cluster.Send(
        MakeNode("n", "gpu=2000", {.attributes = {{kDevicesTag, text}}}));
    EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("node n", cause)));
  }
}

TEST_F(DevicesTest, ReplayThatCannotBeHonouredIsStillCharged) {
  AddCards("n", 2);
  Occupy("named", 800, "0");
  Occupy("same", 800, "0");
  Occupy("unknown", 300, "9");
  EXPECT_EQ(cluster.Usage(), "gpu=1900");
  EXPECT_THAT(Left(), ElementsAre(-600, 700));
}

TEST_F(DevicesTest, GuessGivesWayToAReplayThatNamesItsDevice) {
  AddCards("n", 2);
  Occupy("silent", 600, "");
  Occupy("named", 600, "0");
  EXPECT_THAT(Left(), ElementsAre(400, 400));
}

TEST_F(DevicesTest, WorkKeepsItsDevicesWhenTheNodeGainsMore) {
  AddCards("n", 2);
  Occupy("x", 600, "1");
  cluster.Send(NodeEntry{.id = "n",
                         .action = NodeAction::kUpdate,
                         .attributes = {{kDevicesTag, "gpu=3"}},
                         .capacity = Amounts("gpu=3000")});
  EXPECT_THAT(Left(), ElementsAre(1000, 400, 1000));
}

TEST_F(DevicesTest, VictimsShareADeviceThoughOthersAreCheaper) {
  AddCards("n", 2);
  Occupy("cheap0", 500, "0", {}, -9);
  Occupy("dear0", 500, "0", {}, -1);
  Occupy("cheap1", 500, "1", {}, -9);
  Occupy("dear1", 500, "1", {}, -5);
  cluster.Ask("a", "k", "gpu=1000", {.traits = {.allow_preempt_other = true}});
  cluster.Advance(absl::Seconds(31));
  ASSERT_THAT(cluster.Take(), UnorderedElementsAre(HasSubstr("b/cheap1"),
                                                   HasSubstr("b/dear1")));
  cluster.Release("b", "cheap1", Termination::kPreempted);
  cluster.Release("b", "dear1", Termination::kPreempted);
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k on n [gpu=1]"));
}

TEST_F(DevicesTest, ReservationKeepsTheDeviceThatComesFreeFirst) {
  AddCards("n", 2);
  Occupy("soon", 400, "0", {{kExpectedDurationTag, "1m"}});
  Occupy("late", 300, "1", {{kExpectedDurationTag, "9h"}});
  cluster.Ask("a", "whole", "gpu=1000");
  cluster.Advance(absl::Seconds(5));
  cluster.Ask("a", "long", "gpu=500",
              {.tags = {{kExpectedDurationTag, "20h"}}});
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/long on n [gpu=1]"));
  cluster.Release("b", "soon");
  EXPECT_THAT(cluster.Take(), Contains("placed a/whole on n [gpu=0]"));
}

TEST_F(DevicesTest, MemberTakesOverItsPlaceholdersDevice) {
  AddCards("n", 2);
  Occupy("x", 600, "0");
  cluster.AddApp("gang", "root.a",
                 {.gang = {.placeholder_ask = Amounts("gpu=600")}});
  cluster.Ask("gang", "p", "gpu=600",
              {.task_group = "w", .traits = {.placeholder = true}});
  cluster.Release("b", "x");
  cluster.Ask("gang", "m", "gpu=600", {.task_group = "w"});
  cluster.Release("gang", "p", Termination::kPlaceholderReplaced);
  EXPECT_THAT(cluster.Take(), Contains("placed gang/m on n [gpu=1]"));
}

}  // namespace

}  // namespace berth::testing
