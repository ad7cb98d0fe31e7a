// Seeded workloads whose results are known without a simulator.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "simulator/context_engine.h"
#include "simulator/reports/reports.h"
#include "simulator/virtual_cluster.h"
#include "tests/simulator/testing.h"

namespace berth::testing {
namespace {

// The mean wait in an M/M/c queue, in mean service times. `load` is in Erlangs.
double ErlangCWait(int servers, double load) {
  double blocked = 1;
  for (int n = 1; n <= servers; ++n)
    blocked = load * blocked / (n + load * blocked);
  const double waits = blocked / (1 - load / servers * (1 - blocked));
  return waits / (servers - load);
}

TEST(TheoryTest, MeanWaitOfAnMMcQueueIsThatOfErlangC) {
  constexpr int kServers = 4;
  constexpr double kLoad = 2.6;
  constexpr double kService = 100;
  std::mt19937_64 random(1);
  // The standard's distributions differ from library to library.
  const auto exponential = [&random](double mean) {
    return -mean *
           std::log1p(-std::ldexp(static_cast<double>(random() >> 11U), -53));
  };
  std::string trace = "name,submit,duration,vcore\n";
  double now = 0;
  for (int job = 0; job < 200'000; ++job) {
    now += exponential(kService / kLoad);
    absl::StrAppendFormat(&trace, "%d,%.4f,%.4f,1\n", job, now,
                          exponential(kService));
  }
  const double mean = absl::ToDoubleSeconds(
      Play(trace, {.nodes = "4:vcore=1"}).summary.all.waits.mean);
  const double expected = kService * ErlangCWait(kServers, kLoad);
  EXPECT_NEAR(mean, expected, 0.05 * expected);
  RecordProperty("simulated", absl::StrCat(mean));
  RecordProperty("erlang_c", absl::StrCat(expected));
}

TEST(TheoryTest, KeepingTheTailOfABacklogOutsideChangesNothingWithoutTies) {
  std::mt19937_64 random(1);
  // They state estimates, since a guess depends on when the job goes in.
  std::string trace = "name,submit,duration,expected_duration,gpu,count,gang\n";
  for (int job = 0; job < 1500; ++job) {
    const uint64_t duration = random() % 600;
    // Those of 32 never run.
    const unsigned gpus = 1U << (random() % 6);
    absl::StrAppendFormat(&trace, "%d,%d,%d,%d,%d,%d,%d\n", job, job, duration,
                          duration < 200 ? 200 : 500, std::min(gpus, 8U),
                          std::max(gpus / 8, 1U), gpus > 8);
  }
  const Played plain = Play(trace, {.nodes = "3:nvidia.com/gpu=8"});
  const Scenario& scenario = plain.scenario;
  const auto engine = MakeContextEngine(scenario.policies[0].config).value();
  const Played crowded{.log = RunVirtualCluster(*engine, scenario.nodes,
                                                scenario.trace.jobs, nullptr,
                                                /*crowd=*/10)
                                  .value()};
  EXPECT_GT(crowded.log.kept_out, 1000);
  EXPECT_EQ(crowded.Waits(), plain.Waits());
  EXPECT_EQ(crowded.log.reasons, plain.log.reasons);
}

// Gangs, loose tasks and priorities in three queues.
struct MixedTrace {
  explicit MixedTrace(uint64_t seed) {
    std::mt19937_64 random(seed);
    for (int job = 0; job < 400; ++job) {
      const uint64_t submit = random() % 20'000;
      const uint64_t duration = random() % 600;
      const uint64_t cores = 1 + random() % 4;
      const uint64_t gibibytes = 1 + random() % 16;
      const uint64_t count = 1 + random() % 4;
      const uint64_t kind = random();
      absl::StrAppendFormat(&text, "j%d,%d,%d,%d,%dGi,%d,%d,q%d,%d\n", job,
                            submit, duration, cores, gibibytes, count, kind % 2,
                            kind / 2 % 3, kind / 6 % 2);
      vcore_seconds += 1000 * cores * count * duration;
      byte_seconds += (gibibytes << 30U) * count * duration;
    }
  }

  void ExpectAllWorkDone(const Figures& all) const {
    EXPECT_EQ(all.completed, 400);
    EXPECT_EQ(all.usage.at(kVcore).used.ToString(),
              absl::StrCat(vcore_seconds));
    EXPECT_EQ(all.usage.at(kMemory).used.ToString(),
              absl::StrCat(byte_seconds));
  }

  std::string text =
      "name,submit,duration,vcore,memory,count,gang,queue,priority\n";
  uint64_t vcore_seconds = 0;
  uint64_t byte_seconds = 0;
};

TEST(TheoryTest, OnALargeClusterNothingWaitsAndAllWorkIsCounted) {
  const MixedTrace trace(1);
  const Figures all =
      Play(trace.text, {.nodes = "400:vcore=16,memory=64Gi"}).summary.all;
  trace.ExpectAllWorkDone(all);
  EXPECT_EQ(all.waits.max, absl::ZeroDuration());
}

TEST(TheoryTest, UnderPreemptionAllWorkIsDoneOnceAndWithinCapacity) {
  const RunSetup setup = {
      .nodes = "5:vcore=8,memory=32Gi",
      .queues = QueuesUnderRoot(
          "{name: q0, resources: {guaranteed: {vcore: 20, memory: 32Gi}}},"
          "{name: q1, resources: {guaranteed: {vcore: 12, memory: 96Gi}}},"
          "{name: q2}")};
  for (uint64_t seed = 1; seed <= 4; ++seed) {
    SCOPED_TRACE(seed);
    const MixedTrace trace(seed);
    const Played played = Play(trace.text, setup);
    trace.ExpectAllWorkDone(played.summary.all);
    EXPECT_GT(played.summary.all.preemptions, 0);
    EXPECT_EQ(JsonReport({played.summary}),
              JsonReport({Play(trace.text, setup).summary}));

    absl::btree_map<absl::Duration, int64_t> changes;
    for (const Stint& stint : played.log.stints) {
      if (stint.state == Stint::State::kPending) continue;
      const int64_t cores =
          played.scenario.trace.jobs[stint.job].shape->part->at(kVcore) *
          stint.parts;
      changes[stint.from] += cores;
      changes[stint.to] -= cores;
    }
    int64_t in_use = 0;
    for (const auto& [time, change] : changes)
      ASSERT_LE(in_use += change, 40'000);
  }
}

}  // namespace
}  // namespace berth::testing
