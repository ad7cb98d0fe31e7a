// A trace on the virtual cluster must wait the same under the reference
// scheduler.

#include <cstdlib>
#include <random>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "scheduler/apply/decide.h"
#include "scheduler/cluster_context.h"
#include "simulator/context_engine.h"
#include "simulator/scenario.h"
#include "simulator/virtual_cluster.h"
#include "tests/reference/scheduler.h"
#include "tests/scheduler/harness/entries.h"

namespace berth::testing {
namespace {

// Keeps the books in a ClusterContext, which it never lets decide.
class ReferenceEngine final : public Engine {
 public:
  ReferenceEngine() {
    Output out;
    EXPECT_TRUE(context_
                    .Step(kRm, Registration{.config = LoadConfig("")},
                          absl::UnixEpoch(), out)
                    .fault.ok());
  }

  void Apply(Input event, absl::Time now, Output& out) override {
    context_.Step(kRm, std::move(event), now, out);
  }

  void Schedule(absl::Time now, Output& out) override {
    context_.Step(kRm, DecideNow{.steps = 0}, now, out);
    Partition& partition = Mutable(*context_.FindPartition(PartitionName()));
    while (const auto decision = reference::FindDecision(partition, now))
      CarryOut({partition, now, out}, *decision);
  }

  std::optional<absl::Time> NextDeadline() const override {
    return context_.NextDeadline(kRm);
  }

 private:
  static constexpr char kRm[] = "simulator";
  ClusterContext context_;
};

// Returns how many jobs had to wait.
int ExpectSameWaits(const std::vector<SimulatedNode>& nodes,
                    const std::vector<Job>& jobs) {
  ReferenceEngine plain;
  const std::vector<JobOutcome> expected =
      RunVirtualCluster(plain, nodes, jobs).value().outcomes;
  const std::vector<JobOutcome> found =
      RunVirtualCluster(*MakeContextEngine(LoadConfig("")).value(), nodes, jobs)
          .value()
          .outcomes;
  int waited = 0;
  for (size_t i = 0; i < jobs.size() && !::testing::Test::HasFailure(); ++i) {
    EXPECT_EQ(found[i].wait, expected[i].wait) << jobs[i].name;
    EXPECT_EQ(found[i].node, expected[i].node) << jobs[i].name;
    waited += found[i].wait > absl::ZeroDuration() ? 1 : 0;
  }
  return waited;
}

TEST(TraceTest, AGeneratedTraceOfMoreShapesThanBitsWaitsTheSame) {
  std::mt19937_64 random(7);
  const auto below = [&](uint64_t bound) {
    return static_cast<int64_t>(random() % bound);
  };
  std::vector<SimulatedNode> nodes(6);
  for (size_t i = 0; i < nodes.size(); ++i) {
    nodes[i] = {.name = absl::StrCat("n", i),
                .capacity = Amounts(i % 2 == 0 ? "vcore=32,memory=64Gi"
                                               : "vcore=16,memory=128Gi"),
                .attributes = {{"model", i < 2 ? "T4" : "A10"}}};
  }
  std::vector<Job> jobs(700);
  for (size_t i = 0; i < jobs.size(); ++i) {
    Job& job = jobs[i];
    job = {.name = absl::StrCat("job", i),
           .arrival = absl::Seconds(below(600)),
           .duration = absl::Seconds(1 + below(100))};
    JobShape shape = LooseTasks({{"vcore", 500 + below(15'000)},
                                 {"memory", 1 + below(uint64_t{48} << 30U)}});
    shape.node_selector = below(8) == 0 ? "model=T4" : "";
    job.shape = std::make_shared<JobShape>(std::move(shape));
    job.owner = std::make_shared<JobOwner>(
        JobOwner{.queue = absl::StrCat("team", below(3))});
  }
  EXPECT_GT(ExpectSameWaits(nodes, jobs), 500);
}

TEST(TraceTest, TheFilesNamedInTheEnvironmentWaitTheSame) {
  const char* nodes = std::getenv("BERTH_TRACE_NODES");
  const char* jobs = std::getenv("BERTH_TRACE_JOBS");
  Notes notes;
  const Scenario scenario =
      LoadScenarios(
          {.clusters = {nodes != nullptr ? nodes : "examples/traces/nodes.csv"},
           .jobs = {jobs != nullptr ? jobs : "examples/traces/pods.csv"}},
          notes)
          .value()
          .front();
  const int waited = ExpectSameWaits(scenario.nodes, scenario.trace.jobs);
  EXPECT_GT(waited, 0);
  RecordProperty("waited", waited);
}

}  // namespace
}  // namespace berth::testing
