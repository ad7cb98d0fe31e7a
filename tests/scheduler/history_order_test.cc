#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

using NamedStandings = absl::btree_map<std::string, double>;

std::string ByHistory(const std::string& children) {
  return Queues(
      children,
      {.root = "submitacl: '*', properties: {berth.io/queue.order: history}"});
}

// How two queues with plenty of asks share 100 cores that appear at once.
std::string Share(const std::string& queues, const NamedStandings& standings,
                  const std::string& first = "root.a",
                  const std::string& second = "root.b") {
  TestCluster cluster(queues);
  cluster.AddApp("x", first);
  cluster.AddApp("y", second);
  cluster.AskMany("x", 100);
  cluster.AskMany("y", 100);
  Output out;
  cluster.context().Step(
      "rm",
      NewUsageHistory{"[rm]default",
                      {.weights = {{"vcore", 0.001}}, .standings = standings}},
      cluster.now(), out);
  cluster.AddNode("n", "vcore=100");
  return absl::StrCat(cluster.Usage(first), " ", cluster.Usage(second));
}

TEST(HistoryOrderTest, QueueThatHasUsedMoreYieldsUntilTheSumsAreEqual) {
  // 40 + 30 = 0 + 70.
  EXPECT_EQ(Share(ByHistory("{name: a}, {name: b}"), {{"root.a", 40}}),
            "vcore=30 vcore=70");
}

TEST(HistoryOrderTest, HistoryCountsOnlyWhereItIsAskedFor) {
  EXPECT_EQ(Share(Queues("{name: a}, {name: b}"), {{"root.a", 40}}),
            "vcore=50 vcore=50");
}

TEST(HistoryOrderTest, FactorDividesTheShare) {
  EXPECT_EQ(
      Share(ByHistory(
                "{name: a, properties: {berth.io/usage.factor: 3}}, {name: b}"),
            {}),
      "vcore=25 vcore=75");
}

TEST(HistoryOrderTest, InvalidFactorIsOne) {
  EXPECT_EQ(
      Share(
          ByHistory(
              "{name: a, properties: {berth.io/usage.factor: 0.5}}, {name: b}"),
          {}),
      "vcore=50 vcore=50");
}

TEST(HistoryOrderTest, GuaranteeComesBeforeAnyHistory) {
  EXPECT_EQ(
      Share(ByHistory(
                "{name: a, resources: {guaranteed: {vcore: 10}}}, {name: b}"),
            {{"root.a", 5000}}),
      "vcore=10 vcore=90");
}

TEST(HistoryOrderTest,
     ParentSumsItsLeavesByTheirNamesAndThoseThatExistOnlyElsewhere) {
  const std::string queues = ByHistory(
      "{name: a, queues: [{name: x, properties: {berth.io/usage.name: team}}, "
      "{name: y}]}, {name: b}");
  EXPECT_EQ(
      Share(
          queues,
          {{"team", 10}, {"root.a.y", 10}, {"root.a.far", 20}, {"root.ab", 99}},
          "root.a.x"),
      "vcore=30 vcore=70");
}

TEST(HistoryOrderTest, OrderIsInheritedAndTheFactorIsNot) {
  const std::string queues = ByHistory(
      "{name: p, properties: {berth.io/usage.factor: 3}, queues: [{name: a}, "
      "{name: b, properties: {berth.io/usage.factor: 1}}]}");
  EXPECT_EQ(Share(queues, {{"root.p.a", 40}}, "root.p.a", "root.p.b"),
            "vcore=30 vcore=70");
}

TEST(UsageMeterTest, SampleIsTheMeanOverTimeEvenOfALeafThatHasGone) {
  TestCluster cluster(Queues(
      "{name: default}",
      {.partition = "placementrules: [{name: provided, create: true}]"}));
  const auto sample = [&] {
    Output out;
    cluster.context().Step("rm", UsageSampling{.all = true}, cluster.now(),
                           out);
    return out.usage_samples.at(0);
  };
  cluster.AddNode("n", "vcore=16", {.occupied = "vcore=1"});
  cluster.AddApp("steady");
  cluster.Ask("steady", "k", "vcore=1");
  EXPECT_EQ(sample().queues["root.default"]["vcore"], 1000);

  // 8 cores for 2 of 10 seconds.
  cluster.Advance(absl::Seconds(3));
  cluster.AddApp("brief", "root.new");
  cluster.Ask("brief", "k", "vcore=8");
  cluster.Advance(absl::Seconds(2));
  cluster.RemoveApp("brief");
  cluster.Advance(absl::Seconds(5));
  UsageSample mean = sample();
  EXPECT_EQ(mean.queues["root.default"]["vcore"], 1000);
  EXPECT_EQ(mean.queues["root.new"]["vcore"], 1600);
  EXPECT_EQ(mean.capacity, Amounts("vcore=16"));
  EXPECT_EQ(mean.available, Amounts("vcore=15"));
  EXPECT_FALSE(mean.orders_by_history);
}

}  // namespace
}  // namespace berth::testing
