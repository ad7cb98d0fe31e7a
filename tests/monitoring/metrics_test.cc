// What a scrape shows of a scheduler whose clock the test moves.
#include "admin/monitoring/metrics.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_split.h"
#include "scheduler/books/partition.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

using ::testing::IsSupersetOf;

Lines Scraped(TestCluster& cluster) {
  ClusterSample sample{.time = cluster.now(),
                       .tally = cluster.context().journal().tally};
  for (const Partition* partition : cluster.context().Partitions()) {
    sample.partitions.push_back({.rm = partition->rm,
                                 .name = partition->name,
                                 .nodes = SampleNodes(*partition),
                                 .live = CountQueues(*partition, 0).live});
    for (const std::string& path : QueuePaths(*partition))
      sample.partitions.back().queues.push_back(*SampleQueue(*partition, path));
  }
  Exposition series;
  AddClusterMetrics(sample, series);
  std::string text;
  for (std::string piece; !(piece = series.TakeText()).empty();) text += piece;
  return absl::StrSplit(text, '\n');
}

// A series of Berth's own about root.default.
std::string OwnSeries(const std::string& name, const std::string& rest) {
  return "berth_" + name +
         R"({rm="rm",partition="default",queue="root.default")" + rest;
}

TEST(MetricsTest, CountsFollowTheWorkAndOutliveARegistration) {
  TestCluster cluster;
  cluster.AddNode("n", "vcore=2");
  cluster.AddApp("a");
  cluster.Submit("lost", "root.default", {.user = ""});
  cluster.AskMany("a", 2);
  cluster.Ask("unknown", "k");
  cluster.Release("a", "k1");
  EXPECT_THAT(
      Scraped(cluster),
      IsSupersetOf(
          {R"(yunikorn_scheduler_container_allocation_attempt_total{state="released"} 1)",
           R"(yunikorn_scheduler_container_allocation_attempt_total{state="rejected"} 1)",
           R"(yunikorn_scheduler_application_submission_total{result="new"} 2)",
           R"(yunikorn_queue_app{queue="root.default",state="new"} 0)",
           R"(yunikorn_root_default_queue_app{state="running"} 1)",
           R"(yunikorn_root_default_queue_container{state="allocated"} 2)"}));

  cluster.Release("a", "k2");
  cluster.Advance(absl::Minutes(1));
  EXPECT_THAT(
      Scraped(cluster),
      IsSupersetOf(
          {R"(yunikorn_queue_app{queue="root.default",state="completing"} 0)",
           R"(yunikorn_queue_app_total{queue="root.default",state="completed"} 1)",
           R"(yunikorn_root_queue_resource{resource="vcore",state="allocated"} 0)"}));

  ASSERT_TRUE(cluster.Register("rm", Queues("{name: default}")).ok());
  EXPECT_THAT(
      Scraped(cluster),
      IsSupersetOf(
          {R"(yunikorn_scheduler_container_allocation_attempt_total{state="allocated"} 2)",
           R"(yunikorn_scheduler_application_total{state="completed"} 1)",
           R"(yunikorn_scheduler_node{state="active"} 0)"}));
}

TEST(MetricsTest, ANodeAtABoundIsInTheRangeBelowAndAnOverfullOneInTheLast) {
  TestCluster cluster;
  cluster.AddNode("idle", "vcore=10", {.drained = true});
  cluster.AddNode("fifth", "vcore=10", {.occupied = "vcore=2"});
  cluster.AddNode("over", "vcore=10", {.occupied = "vcore=11"});
  EXPECT_THAT(
      Scraped(cluster),
      IsSupersetOf(
          {R"(yunikorn_scheduler_vcore_node_usage_total{range="[0,10%]"} 1)",
           R"(yunikorn_scheduler_vcore_node_usage_total{range="(10%,20%]"} 1)",
           R"(yunikorn_scheduler_vcore_node_usage_total{range="(90%,100%]"} 1)",
           R"(yunikorn_scheduler_node{state="active"} 3)",
           R"(yunikorn_scheduler_node{state="draining"} 1)"}));
}

TEST(MetricsTest, NamesAreMadeSafeAndTheFirstOfTwoThatCollideWins) {
  TestCluster cluster(Queues(
      "{name: a-b, maxapplications: 1}, {name: a_b, maxapplications: 2}"));
  NodeEntry node = MakeNode("n", "vcore=1");
  node.capacity = {{"9\"x\n", 5}};
  cluster.Send(node);
  EXPECT_THAT(
      Scraped(cluster),
      IsSupersetOf(
          {R"(yunikorn_root_a_b_queue_resource{resource="apps",state="maxRunningApps"} 1)",
           R"(yunikorn_queue_resource{queue="root.a_b",resource="apps",state="maxRunningApps"} 2)",
           R"(yunikorn_scheduler__9_x__node_usage_total{range="[0,10%]"} 1)",
           R"(yunikorn_root_queue_resource{resource="9\"x\n",state="max"} 5)"}));
}

TEST(MetricsTest, QueuesOfOnePathInTwoRmsAddUp) {
  TestCluster cluster;
  cluster.AddNode("n", "memory=2");
  ASSERT_TRUE(cluster.Register("other", Queues("{name: default}")).ok());
  cluster.Use("other");
  cluster.AddNode("n", "memory=3");
  EXPECT_THAT(
      Scraped(cluster),
      ::testing::Contains(
          R"(yunikorn_queue_resource{queue="root",resource="memory",state="max"} 5)"));
}

TEST(MetricsTest, ShowTheOldestAskAndHowLongAsksWaited) {
  TestCluster cluster;
  cluster.AddApp("a");
  cluster.Ask("a", "old");
  cluster.Advance(absl::Seconds(8));
  cluster.Ask("a", "urgent", "vcore=1", {.priority = 9});
  cluster.Advance(absl::Seconds(2));
  EXPECT_THAT(Scraped(cluster),
              ::testing::Contains(
                  OwnSeries("queue_oldest_pending_ask_seconds", "} 10")));
  cluster.AddNode("n", "vcore=2");
  EXPECT_THAT(
      Scraped(cluster),
      IsSupersetOf({OwnSeries("queue_oldest_pending_ask_seconds", "} 0"),
                    OwnSeries("queue_wait_seconds_bucket", R"(,le="5"} 1)"),
                    OwnSeries("queue_wait_seconds_bucket", R"(,le="15"} 2)"),
                    OwnSeries("queue_wait_seconds_sum", "} 12")}));
}

TEST(MetricsTest, ShowUsersAndGroupsBesideTheirLimits) {
  TestCluster cluster(Queues(
      "{name: default, limits: [{users: [alice], maxresources: {memory: 7}}, "
      "{groups: [staff], maxapplications: 3}]}"));
  cluster.AddNode("n", "memory=9");
  cluster.AddApp("a", "root.default", {.groups = {"staff"}});
  cluster.Ask("a", "k", "memory=4");
  EXPECT_THAT(
      Scraped(cluster),
      IsSupersetOf(
          {OwnSeries("user_resource",
                     R"(,user="alice",resource="memory",state="allocated"} 4)"),
           OwnSeries("user_resource",
                     R"(,user="alice",resource="memory",state="max"} 7)"),
           OwnSeries("group_applications",
                     R"(,group="staff",state="running"} 1)"),
           OwnSeries("group_applications",
                     R"(,group="staff",state="max"} 3)")}));
}

TEST(MetricsTest, CountAndTimeAPreemption) {
  TestCluster cluster;
  cluster.context().journal().stopwatch = [] { return int64_t{0}; };
  cluster.AddNode("n", "vcore=1");
  cluster.AddApp("a");
  cluster.Ask("a", "victim");
  cluster.Ask("a", "daemon", "vcore=1", {.tags = {{kRequiredNodeTag, "n"}}});
  EXPECT_THAT(
      Scraped(cluster),
      IsSupersetOf(Lines{
          OwnSeries("preemptions_total", R"(,cause="required_node"} 1)"),
          "yunikorn_scheduler_trypreemption_latency_milliseconds_count 1",
          R"(yunikorn_scheduler_trynode_latency_milliseconds_bucket{le="0.0001"} 1)"}));
}

}  // namespace
}  // namespace berth::testing
