// Node selectors, required nodes and reservations.

#include "gtest/gtest.h"
#include "scheduler/model/selector.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

const AskOptions kOld = {.age = absl::Minutes(1)};

AskOptions Selecting(const std::string& selector) {
  return {.tags = {{kNodeSelectorTag, selector}}};
}
AskOptions PinnedTo(const std::string& node) {
  return {.tags = {{kRequiredNodeTag, node}}};
}

TEST(SelectorTest, MatchesAsKubernetesDoes) {
  const Tags attributes = {
      {"empty", ""}, {"k8s.io/model", "V100"}, {"zone", "a"}};
  for (const char* text :
       {"", " ", "zone", "zone=a", "zone == a", "zone!=b", "spot!=yes", "!spot",
        "empty=", "k8s.io/model in (A100, V100)", "zone notin(b,c)",
        "spot notin (yes)", "zone=a , !spot"}) {
    EXPECT_TRUE(NodeSelector::Parse(text).value().Matches(attributes)) << text;
  }
  for (const char* text :
       {"spot", "!zone", "zone=A", "zone!=a", "zone=", "spot=", "spot in (yes)",
        "zone notin (a)", "zone=a,zone=b"}) {
    EXPECT_FALSE(NodeSelector::Parse(text).value().Matches(attributes)) << text;
  }
}

TEST(SelectorTest, SaysWhereAMalformedOneGoesWrong) {
  const std::pair<const char*, const char*> cases[] = {
      {"zone=a,", "an attribute's name at character 8"},
      {"=a", "an attribute's name at character 1"},
      {"zone in a", "( at character 9"},
      {"zone in (a", "a comma or ) at character 11"},
      {"zone a", "=, !=, in or notin at character 6"},
      {"gpus>2", "=, !=, in or notin at character 5"},
      {"!zone=a", "a comma at character 6"},
      {"zone=a b", "a comma at character 8"}};
  for (const auto& [text, expected] : cases) {
    EXPECT_THAT(std::string(NodeSelector::Parse(text).status().message()),
                HasSubstr(expected))
        << text;
  }
}

TEST(SelectorTest, AnAskWaitsUntilANodeComesToMatch) {
  TestCluster cluster;
  cluster.AddNode("n1", "vcore=4", {.attributes = {{"zone", "a"}}});
  cluster.AddApp("app");
  cluster.Ask("app", "bad", "vcore=1", Selecting("zone in"));
  cluster.Ask("app", "k", "vcore=1", Selecting("zone=b"));
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("app/bad", "malformed")));
  EXPECT_THAT(cluster.WhyPending("app", "k"), HasSubstr("zone=b"));

  cluster.Send(NodeEntry{.id = "n1",
                         .action = NodeAction::kUpdate,
                         .attributes = {{"zone", "b"}}});
  EXPECT_THAT(cluster.Take(), ElementsAre("placed app/k on n1"));
}

TEST(RequiredNodeTest, AnAskWaitsForItsNodeAndTakesItEvenDrained) {
  TestCluster cluster;
  cluster.AddNode("n1", "vcore=4");
  cluster.AddApp("app");
  cluster.Ask("app", "k", "vcore=1", PinnedTo("n2"));
  EXPECT_THAT(cluster.WhyPending("app", "k"), HasSubstr("is unknown"));
  cluster.AddNode("n2", "vcore=4", {.drained = true});
  EXPECT_THAT(cluster.Take(), ElementsAre("placed app/k on n2"));
}

TEST(RequiredNodeTest, AResizeKeepsTheRequiredNode) {
  TestCluster cluster;
  cluster.AddNode("n1", "vcore=4");
  cluster.AddNode("n2", "vcore=2");
  cluster.AddApp("app");
  cluster.Ask("app", "k", "vcore=3", PinnedTo("n2"));
  cluster.Ask("app", "k", "vcore=2");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed app/k on n2"));
}

TEST(RequiredNodeTest, QuotaBindsItAndRootsHeadroomDoesNot) {
  TestCluster cluster(
      Queues("{name: default}, {name: small, resources: {max: {vcore: 1}}}"));
  cluster.AddNode("n1", "vcore=2");
  cluster.AddNode("n2", "vcore=2");
  cluster.AddApp("app");
  cluster.AddApp("capped", "root.small");
  cluster.Replay("app", "overfull", "n1", "vcore=5");
  cluster.Take();
  cluster.Ask("app", "plain");
  cluster.Ask("capped", "k", "vcore=2", PinnedTo("n2"));
  cluster.Ask("app", "k", "vcore=1", PinnedTo("n2"));
  EXPECT_THAT(cluster.Take(), ElementsAre("placed app/k on n2"));
}

TEST(RequiredNodeTest, ItCannotOverflowThePartitionsUsage) {
  TestCluster cluster;
  cluster.AddNode("n1", "memory=1");
  cluster.AddNode("n2", "memory=4");
  cluster.AddApp("app");
  cluster.Replay("app", "huge", "n1", "memory=9223372036854775806");
  cluster.Take();
  cluster.Ask("app", "k", "memory=2", PinnedTo("n2"));
  EXPECT_THAT(cluster.Take(), IsEmpty());
}

// Two cores are free on n1 and one on n2.
class ReservationTest : public ::testing::Test {
 protected:
  ReservationTest() {
    cluster.AddApp("big");
    cluster.AddApp("small");
    cluster.AddApp("filler", "root.other");
    cluster.AddNode("n1", "vcore=4");
    cluster.AddNode("n2", "vcore=4");
    cluster.Replay("filler", "f1", "n1", "vcore=2");
    cluster.Replay("filler", "f2", "n2", "vcore=3");
    cluster.Take();
  }
  Lines Reserved(const std::string& node) {
    return cluster.node(node).reservations;
  }

  TestCluster cluster{
      Queues("{name: default, resources: {max: {vcore: 5}}}, {name: other}")};
};

TEST_F(ReservationTest,
       AnAskReservesTheNodeThatLacksLeastOnceItIsTwoSecondsOld) {
  cluster.Ask("big", "large", "vcore=3");
  cluster.Advance(absl::Milliseconds(1999));
  EXPECT_THAT(Reserved("n1"), IsEmpty());
  cluster.Advance(absl::Milliseconds(1));
  EXPECT_THAT(Reserved("n1"), ElementsAre("large"));
  EXPECT_THAT(cluster.app("big").reservations, ElementsAre("large"));
  EXPECT_THAT(cluster.WhyPending("big", "large"),
              HasSubstr("has reserved node"));
  EXPECT_EQ(cluster.Usage("root.default"), "");
}

TEST_F(ReservationTest, AReservedNodeTakesOnlyItsAsk) {
  cluster.Ask("big", "large", "vcore=3", kOld);
  cluster.AskMany("filler", 2, "vcore=1", {.priority = 9});
  EXPECT_THAT(cluster.Take(), ElementsAre("placed filler/k1 on n2"));
  cluster.Release("filler", "f1");
  EXPECT_THAT(cluster.Take(),
              ElementsAre("released filler/f1", "placed big/large on n1",
                          "placed filler/k2 on n1"));
}

TEST_F(ReservationTest, TheAskGoesElsewhereIfThatHasRoomFirst) {
  cluster.Ask("big", "large", "vcore=3", kOld);
  cluster.Release("filler", "f2");
  EXPECT_THAT(cluster.Take(), Contains("placed big/large on n2"));
  EXPECT_THAT(Reserved("n1"), IsEmpty());
}

TEST_F(ReservationTest, ItMovesWhenItsNodeDrainsAndEndsWhenNoNodeCoversIt) {
  cluster.Ask("big", "large", "vcore=3", kOld);
  cluster.ChangeNode("n1", NodeAction::kDrain);
  EXPECT_THAT(Reserved("n1"), IsEmpty());
  EXPECT_THAT(Reserved("n2"), ElementsAre("large"));
  cluster.ResizeNode("n2", "vcore=2");
  EXPECT_THAT(Reserved("n2"), IsEmpty());
}

TEST_F(ReservationTest, ItEndsWhenTheAskLeavesItsQuota) {
  cluster.Ask("big", "large", "vcore=3", kOld);
  // 3 + 3 is over the 5 that the queue allows.
  cluster.Replay("small", "r", "n2", "vcore=3");
  EXPECT_THAT(Reserved("n1"), IsEmpty());
}

TEST_F(ReservationTest, ItEndsWithItsAsk) {
  cluster.Ask("big", "large", "vcore=3", kOld);
  cluster.Ask("small", "k", "vcore=2");
  cluster.Release("big", "large");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed small/k on n1"));
}

TEST_F(ReservationTest, ARequiredNodeCancelsIt) {
  cluster.Ask("big", "large", "vcore=3", kOld);
  cluster.Ask("filler", "daemon", "vcore=3",
              {.priority = -1, .tags = {{kRequiredNodeTag, "n1"}}});
  EXPECT_THAT(Reserved("n1"), ElementsAre("daemon"));
  EXPECT_THAT(Reserved("n2"), ElementsAre("large"));
}

TEST_F(ReservationTest, WithoutTheRoomInTotalAnAskReservesOnlyWhenOvertaken) {
  cluster.Ask("big", "large", "vcore=4", kOld);
  cluster.Ask("big", "second", "vcore=4", kOld);
  EXPECT_THAT(cluster.app("big").reservations, IsEmpty());

  // The leaf has one such reservation, so `second` does not take n2.
  cluster.AskMany("small", 2);
  EXPECT_THAT(Reserved("n1"), ElementsAre("large"));
  EXPECT_THAT(cluster.Take(), ElementsAre("placed small/k1 on n2"));

  cluster.Ask("filler", "urgent", "vcore=1", {.priority = 1});
  EXPECT_THAT(cluster.Take(), ElementsAre("placed filler/urgent on n1"));
}

}  // namespace
}  // namespace berth::testing
