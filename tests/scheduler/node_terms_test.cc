// Node selectors and required nodes.

#include "absl/strings/str_cat.h"
#include "core/selector.h"
#include "gtest/gtest.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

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

TEST(RequiredNodeTest, QuotaBindsIt) {
  TestCluster cluster(
      Queues("{name: default}, {name: small, resources: {max: {vcore: 1}}}"));
  cluster.AddNode("n1", "vcore=2");
  cluster.AddNode("n2", "vcore=2");
  cluster.AddApp("app");
  cluster.AddApp("capped", "root.small");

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

TEST(RequiredNodeTest, WhileItWaitsItKeepsOnlyWhatItWants) {
  TestCluster cluster;
  cluster.AddNode("n1", "vcore=4,gpu=2");
  cluster.AddApp("app");
  cluster.Replay("app", "first", "n1", "gpu=1", PinnedTo("n1"));
  cluster.Take();
  cluster.Ask("app", "daemon", "vcore=1,gpu=2", PinnedTo("n1"));
  EXPECT_THAT(cluster.node("n1").reservations, ElementsAre("daemon"));
  cluster.Ask("app", "gpu", "gpu=1");
  cluster.AskMany("app", 4, "vcore=1");
  EXPECT_THAT(cluster.Take(),
              ElementsAre("placed app/k1 on n1", "placed app/k2 on n1",
                          "placed app/k3 on n1"));
}

// More of them than there are slots, and twice over, so that slots are shared
// and then used again.
TEST(ManySelectorsTest, EachAskWakesForItsOwnNodeAndNoOther) {
  constexpr int kNodes = 150;
  TestCluster cluster;
  cluster.AddApp("app");
  for (int i = 0; i < kNodes; ++i)
    cluster.AddNode(absl::StrCat("n", i), "vcore=8",
                    {.attributes = {{"a", absl::StrCat(i)},
                                    {"b", absl::StrCat(kNodes - 1 - i)}}});
  for (const std::string key : {"a", "b"}) {
    for (int i = 0; i < kNodes; ++i)
      cluster.Replay("app", absl::StrCat("full", i), absl::StrCat("n", i),
                     "vcore=8");
    AllocationUpdate asks;
    for (int i = 0; i < 8 * kNodes; ++i)
      asks.allocations.push_back(MakeAsk(
          "app", absl::StrCat("k", i),
          absl::StrCat("vcore=", 1000 - i % 8, "m"),
          {.tags = {{kNodeSelectorTag, absl::StrCat(key, "=", i / 8)}}}));
    // Room that none may use, so that each is tried.
    cluster.AddNode("spare" + key, "vcore=8");
    cluster.Send(std::move(asks));
    for (int i = 0; i < kNodes; i += 7) {
      cluster.Take();
      cluster.Release("app", absl::StrCat("full", i));
      EXPECT_THAT(
          cluster.Take(),
          ::testing::Contains(::testing::EndsWith(absl::StrCat(" on n", i)))
              .Times(8));
    }
    cluster.Release("app", "");
  }
}

}  // namespace
}  // namespace berth::testing
