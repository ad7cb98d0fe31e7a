// The health check, which must not keep the loop for long.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "scheduler/books/partition.h"
#include "scheduler/views/invariants.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

class HealthAuditTest : public ::testing::Test {
 protected:
  // Each has an application that fills it.
  void AddNodes(int count, int allocations) {
    for (int i = 0; i < count; ++i) {
      cluster_.AddNode(absl::StrCat("node", i),
                       absl::StrCat("vcore=", allocations));
      cluster_.AddApp(absl::StrCat("app", i));
      cluster_.AskMany(absl::StrCat("app", i), allocations);
    }
  }
  HealthView Audit() {
    HealthView view;
    for (HealthAudit audit; !audit.Step(cluster_.partition(), view);) {
    }
    return view;
  }
  static size_t CountFaults(const HealthView& view) {
    return view.partition_sums.size() + view.node_sums.size() +
           view.orphans_on_nodes.size() + view.orphans_in_applications.size() +
           view.other_of_nodes.size() + view.other.size();
  }

  TestCluster cluster_;
};

TEST_F(HealthAuditTest, StepsAreShortAndChangesBetweenThemAreNoFaults) {
  AddNodes(8, 1000);
  HealthView view;
  int steps = 0;
  for (HealthAudit audit; !audit.Step(cluster_.partition(), view); ++steps) {
    cluster_.Release("app7", absl::StrCat("k", steps + 1));
    cluster_.Ask("app6", absl::StrCat("more", steps));
    if (steps == 0) cluster_.RemoveApp("app0");
    if (steps == 1) cluster_.ChangeNode("node1", NodeAction::kDecommission);
  }
  EXPECT_GE(steps, 4);
  EXPECT_EQ(view.nodes, 7);
  EXPECT_EQ(CountFaults(view), 0);
}

TEST_F(HealthAuditTest, EachFaultIsFoundUnderItsHeading) {
  AddNodes(1, 2);
  Partition& partition = cluster_.partition();
  Node& node = *partition.FindNode("node0");
  Application& application = *partition.FindApplication("app0");
  // Breaks one thing for the time of an audit.
  const auto with = [&]<typename T>(T& field, T wrong) {
    std::swap(field, wrong);
    HealthView view = Audit();
    std::swap(field, wrong);
    return view;
  };
  const auto names = [](const char* what) { return Contains(HasSubstr(what)); };

  EXPECT_THAT(with(partition.root.total, Resource()).partition_sums,
              names("capacity"));
  EXPECT_THAT(with(node.allocated, Resource()).node_sums, names("node0"));
  NodeRoom promising = node.room;
  promising.Promise(node.allocated, 0, 1);
  EXPECT_THAT(with(node.room, promising).other_of_nodes, names("node0"));
  EXPECT_THAT(with(application.allocated, Resource()).other, names("app0"));
  EXPECT_THAT(with(application.queue->allocated, Resource()).other,
              names("root.default"));
  EXPECT_THAT(
      with(node.allocations, {node.allocations[0]}).orphans_in_applications,
      names("k2"));
  Allocation stray = *node.allocations[0];
  stray.key = "stray";
  std::vector<Allocation*> more = node.allocations;
  more.push_back(&stray);
  EXPECT_THAT(with(node.allocations, more).orphans_on_nodes, names("stray"));
  EXPECT_EQ(CountFaults(Audit()), 0);
}

}  // namespace
}  // namespace berth::testing
