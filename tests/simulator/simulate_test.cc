#include "simulator/simulate.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "simulator/report.h"

namespace berth {
namespace {

using ::testing::HasSubstr;

constexpr char kNodes[] = "examples/traces/nodes.csv";
constexpr char kPods[] = "examples/traces/pods.csv";
constexpr char kQueues[] = "examples/traces/queues.yaml";

absl::StatusOr<Summary> Simulated(const SimulationInput& input) {
  Notes notes;
  return Simulate(input, notes);
}

// On 4 cores, a runs 100-160 on 2 of them and b 160-200 on 3. c never runs.
Summary SmallSummary() {
  const auto job = [](const char* name, int arrival, int duration, int cores) {
    return Job{.name = name,
               .arrival = absl::Seconds(arrival),
               .duration = absl::Seconds(duration),
               .size = {{kVcore, cores * 1000}}};
  };
  return Summarize(
      {{.name = "n", .capacity = {{kVcore, 4000}}}},
      {job("a", 100, 60, 2), job("b", 115, 40, 3), job("c\"\xFF", 120, 9, 5)},
      {{.wait = absl::ZeroDuration()},
       {.wait = absl::Seconds(45)},
       {.reason = "too large"}});
}

TEST(ReportTest, JsonHasTheDocumentedKeys) {
  // 2 × 60 + 3 × 40 = 240 core-seconds, of 4 × 100.
  EXPECT_EQ(JsonReport(SmallSummary()), R"({
  "nodes": 1,
  "jobs": 3,
  "completed": 2,
  "unschedulable": 1,
  "unschedulable_reasons": [
    {"reason": "too large", "jobs": 1, "first_job": "c\"\\xff"}
  ],
  "makespan_seconds": 100,
  "wait_seconds": {"mean": 22.5, "p50": 0, "p95": 45, "max": 45},
  "resource_seconds": {"vcore": 240000},
  "utilization": {"vcore": 0.6}
}
)");
}

TEST(ReportTest, TextHasTheSameFigures) {
  EXPECT_EQ(TextReport(SmallSummary()), R"(nodes          1
jobs           3
completed      2
unschedulable  1
makespan       1m 40s
waits          mean 22.5s, median 0s, 95th percentile 45s, worst 45s

RESOURCE             CAPACITY  UTILIZATION
vcore                       4        60.0%

UNSCHEDULABLE  REASON
            1  too large (first: c"\xff)
)");
}

TEST(ReportTest, TextCountsTheReasonsThatItLeavesOut) {
  Summary summary;
  for (int i = 0; i < 13; ++i) {
    summary.reasons.push_back({.reason = absl::StrCat("r", i), .jobs = 2});
  }
  EXPECT_THAT(TextReport(summary), HasSubstr(" 6  for other reasons"));
}

TEST(SummaryTest, PercentilesAreByNearestRank) {
  std::vector<JobOutcome> outcomes;
  for (int wait = 40; wait > 0; --wait) {
    outcomes.push_back({.wait = absl::Seconds(wait)});
  }
  const Waits waits = Summarize({}, std::vector<Job>(40), outcomes).waits;
  EXPECT_EQ(waits.mean, absl::Seconds(20.5));
  EXPECT_EQ(waits.p50, absl::Seconds(20));
  EXPECT_EQ(waits.p95, absl::Seconds(38));
  EXPECT_EQ(waits.max, absl::Seconds(40));
}

TEST(SummaryTest, ResourceSecondsStayExactPast64Bits) {
  ResourceSeconds sum;
  sum.Add(int64_t{1} << 62, absl::Seconds(16));
  sum.Add(3, absl::Milliseconds(750));
  EXPECT_EQ(sum.ToString(), "73786976294838206466.25");
}

TEST(SimulateTest, RunsEverySampleJobThatFitsANode) {
  const Summary summary = Simulated({.nodes = kNodes, .jobs = kPods}).value();
  EXPECT_EQ(summary.completed, 11);
  ASSERT_EQ(summary.reasons.size(), 1);
  EXPECT_EQ(summary.reasons[0].first_job, "giant");
  // ranker 500 × 14340, speech 250 × 10670, notebook 250 × 7200, sweep
  // 1000 × 600, and the three train jobs 4000 × 3600 + 2000 × (2400 + 900).
  EXPECT_EQ(summary.usage.at(kGpu).used.ToString(), "33237500");
}

TEST(SimulateTest, AQuotaMakesALargerJobUnschedulable) {
  const Summary summary =
      Simulated({.nodes = kNodes, .jobs = kPods, .queues = kQueues}).value();
  EXPECT_EQ(summary.completed, 10);
  EXPECT_THAT(TextReport(summary),
              HasSubstr("root.research has 0 of its maximum 3000 in use "
                        "(first: train-1)"));
}

TEST(SimulateTest, TheSameInputGivesTheSameReport) {
  const SimulationInput input = {.nodes = kNodes, .jobs = kPods};
  EXPECT_EQ(JsonReport(Simulated(input).value()),
            JsonReport(Simulated(input).value()));
}

TEST(SimulateTest, WithNothingCompletedTheFiguresAreZero) {
  const Summary summary =
      Simulated({.nodes = "1:vcore=1", .jobs = kPods}).value();
  EXPECT_EQ(summary.unschedulable, 12);
  EXPECT_THAT(JsonReport(summary), HasSubstr(R"("makespan_seconds": 0,)"));
  EXPECT_EQ(summary.usage.at(kVcore).utilization, 0);
}

TEST(SimulateTest, RefusesWholeGpusForATraceInThousandths) {
  EXPECT_THAT(Simulated({.nodes = "2:vcore=8,nvidia.com/gpu=8", .jobs = kPods})
                  .status()
                  .ToString(),
              HasSubstr("write nvidia.com/gpu=8000"));
}

TEST(SimulateTest, RefusesBadQueuesWithTheirPlace) {
  EXPECT_THAT(Simulated({.nodes = kNodes, .jobs = kPods, .queues = kNodes})
                  .status()
                  .ToString(),
              HasSubstr("examples/traces/nodes.csv:1:1: "));
}

}  // namespace
}  // namespace berth
