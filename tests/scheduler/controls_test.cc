#include "gtest/gtest.h"
#include "scheduler/views/explain.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

class ControlTest : public ::testing::Test {
 protected:
  using enum ControlKind;

  ControlTest() { Begin(); }

  // Also for after a restart.
  void Begin() {
    cluster.AddNode("n1", "vcore=2");
    cluster.AddApp("app", "root.p.a");
    cluster.AddApp("other", "root.b");
  }
  void Restart() {
    ASSERT_EQ(cluster.Register("rm", queues), absl::OkStatus());
    cluster.Take();
    Begin();
  }
  std::string Refusal(ControlKind kind, const std::string& name,
                      const ControlTerms& terms = {}) {
    return std::string(cluster.TrySet(kind, name, terms).message());
  }

  const std::string queues = Queues(
      "{name: p, queues: [{name: a}]}, {name: b}, {name: small, resources: "
      "{max: {vcore: 1}}}");
  TestCluster cluster{queues};
};

TEST_F(ControlTest, CordonKeepsWhatRunsAndIsNotTheShimsToLift) {
  cluster.Ask("app", "runs");
  cluster.Set(kCordon, "n1");
  cluster.Ask("app", "waits");
  cluster.ChangeNode("n1", NodeAction::kResume);
  EXPECT_THAT(cluster.Take(), ElementsAre("placed app/runs on n1"));
  EXPECT_THAT(cluster.Explained("app"), HasSubstr("nodes_cordoned"));
  EXPECT_THAT(
      Explain(cluster.partition(), "app", "", cluster.now()).value().controls,
      ElementsAre("node \"n1\" is cordoned by ann: why"));

  cluster.ChangeNode("n1", NodeAction::kDrain);
  cluster.Lift(kCordon, "n1");
  EXPECT_THAT(cluster.Take(), IsEmpty());
  cluster.ChangeNode("n1", NodeAction::kResume);
  EXPECT_THAT(cluster.Take(), ElementsAre("placed app/waits on n1"));
}

TEST_F(ControlTest, PauseTakesInTheQueuesBelowAndLaterApplications) {
  cluster.Set(kPause, "Root.P");
  cluster.AddApp("later", "root.p.a");
  cluster.Ask("later", "k");
  cluster.Ask("other", "k");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed other/k on n1"));
  EXPECT_THAT(
      cluster.Explained("later"),
      HasSubstr(
          "queue_paused: is in queue root.p, which is paused by ann: why"));
  cluster.Lift(kPause, "root.p");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed later/k on n1"));
}

TEST_F(ControlTest, HeldApplicationGivesUpItsReservation) {
  cluster.Ask("other", "first");
  cluster.Ask("app", "large", "vcore=2");
  cluster.Advance(absl::Minutes(5));
  ASSERT_THAT(cluster.node("n1").reserved_for, ElementsAre("app"));
  cluster.Set(kHold, "app");
  cluster.Take();
  cluster.Ask("other", "second");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed other/second on n1"));
  cluster.RemoveApp("other");
  EXPECT_EQ(cluster.Usage(), "");
  EXPECT_THAT(cluster.Explained("app"), HasSubstr("application_held"));
  cluster.Lift(kHold, "app");
  EXPECT_EQ(cluster.Usage(), "vcore=2");
}

TEST_F(ControlTest, HeldGangDoesNotTimeOut) {
  cluster.Ask("other", "k", "vcore=2");
  cluster.AddApp("gang", "root.b",
                 {.gang = {.placeholder_ask = Amounts("vcore=2"),
                           .timeout = absl::Minutes(1),
                           .hard = true}});
  cluster.AskMany("gang", 2, "vcore=1",
                  {.task_group = "g", .traits = {.placeholder = true}});
  cluster.Set(kHold, "gang");
  cluster.Release("other", "k");
  cluster.Advance(absl::Hours(1));
  cluster.Take();
  cluster.Lift(kHold, "gang");
  EXPECT_THAT(cluster.Take(),
              ElementsAre("placed gang/k1 on n1", "placed gang/k2 on n1"));
}

TEST_F(ControlTest, PriorityOverridesThatOfTheShimUntilItIsLifted) {
  cluster.Set(kCordon, "n1");
  cluster.Ask("other", "k", "vcore=2", {.priority = 5});
  cluster.Ask("app", "early", "vcore=2");
  cluster.Set(kPriority, "app", {.priority = 9});
  cluster.Ask("app", "late", "vcore=2");
  cluster.Lift(kCordon, "n1");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed app/early on n1"));
  cluster.Lift(kPriority, "app");
  cluster.Release("app", "early");
  EXPECT_THAT(cluster.Take(), ::testing::Contains("placed other/k on n1"));
}

TEST_F(ControlTest, MoveTakesRunningAndPendingWorkEvenPastTheMaximum) {
  cluster.AskMany("app", 3);
  cluster.Set(kMove, "app", {.queue = "root.SMALL"});
  EXPECT_EQ(cluster.Usage("root.p"), "");
  EXPECT_EQ(cluster.Usage("root.small"), "vcore=2");
  cluster.Release("app", "k1");
  EXPECT_EQ(cluster.Pending("root.small"), "vcore=1");
  EXPECT_THAT(cluster.Explained("app"), HasSubstr("root.small"));
}

TEST_F(ControlTest, CancelStopsEverythingAndRefusesMore) {
  cluster.AskMany("app", 3);
  cluster.Take();
  cluster.Set(kCancel, "app");
  EXPECT_THAT(cluster.Take(),
              ::testing::AllOf(::testing::SizeIs(3),
                               ::testing::Each(HasSubstr("released app/k"))));
  EXPECT_EQ(cluster.Usage(), "vcore=2") << "it runs until the shim confirms";
  cluster.Ask("app", "more");
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("app/more", "cancelled")));
  for (const char* key : {"k1", "k2", "k3"})
    cluster.Release("app", key, Termination::kTimeout);
  cluster.Advance(absl::Minutes(1));
  EXPECT_THAT(cluster.TakeWithStates(), ::testing::Contains("app is Failed"));
  EXPECT_THAT(cluster.context().controls(), IsEmpty());
}

TEST_F(ControlTest, AllOutliveARegistrationAndItsReplay) {
  cluster.Ask("app", "runs");
  cluster.Ask("other", "runs");
  cluster.Set(kCordon, "n1");
  cluster.Set(kHold, "app");
  cluster.Set(kMove, "app", {.queue = "root.small"});
  cluster.Set(kPriority, "app", {.priority = 3});
  cluster.Set(kCancel, "other");
  Restart();
  cluster.Replay("app", "runs", "n1");
  cluster.Replay("other", "runs", "n1");
  cluster.Ask("app", "waits");
  EXPECT_THAT(cluster.Take(),
              ::testing::Contains(HasSubstr("released other/runs")));
  EXPECT_FALSE(cluster.node("n1").schedulable);
  EXPECT_EQ(cluster.Usage("root.small"), "vcore=1");
  EXPECT_EQ(cluster.queue("root.small").pending, Amounts("vcore=1"));
  EXPECT_THAT(cluster.app("app").controls,
              ElementsAre("it is held by ann: why", "it is set to priority 3",
                          "it is moved to root.small"));
}

TEST_F(ControlTest, NextApplicationOfTheNameIsFree) {
  cluster.Set(kHold, "app");
  cluster.Set(kHold, "other");
  cluster.RemoveApp("app");
  EXPECT_THAT(cluster.context().controls(), ::testing::SizeIs(1));
  ASSERT_EQ(cluster.Register("rm", queues), absl::OkStatus());
  cluster.Advance(kTimeToReplay);
  EXPECT_THAT(cluster.context().controls(), IsEmpty());
}

TEST_F(ControlTest, WhatCannotBeDoneIsRefusedWithItsCause) {
  EXPECT_THAT(Refusal(kCordon, "n2"), HasSubstr("no node \"n2\""));
  EXPECT_THAT(Refusal(kHold, "gone"), HasSubstr("no live application"));
  EXPECT_THAT(Refusal(kMove, "app", {.queue = "root.p"}), HasSubstr("parent"));
  EXPECT_THAT(Refusal(kMove, "app", {.queue = "root.x"}),
              HasSubstr("no queue"));
  ASSERT_EQ(cluster.Register("second", queues), absl::OkStatus());
  EXPECT_THAT(Refusal(kPause, "root.b"), HasSubstr("several partitions"));
  EXPECT_THAT(cluster.context().controls(), IsEmpty());
}

}  // namespace

}  // namespace berth::testing
