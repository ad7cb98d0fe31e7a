#ifndef BERTH_SCHEDULER_JOURNAL_JOURNAL_H_
#define BERTH_SCHEDULER_JOURNAL_JOURNAL_H_

#include <algorithm>
#include <cstdint>

#include "absl/time/time.h"
#include "scheduler/journal/event_ring.h"
#include "scheduler/journal/tallies.h"

namespace berth {

// What a ClusterContext keeps for those who watch it. No decision reads it.
struct Journal {
  // Each RM has a time of its own, but the events of all run oldest first.
  void AdvanceTo(absl::Time time) { now = std::max(now, time); }

  // Pass what StartTiming() gave to StopTiming(), or drop it.
  int64_t StartTiming() const { return stopwatch == nullptr ? 0 : stopwatch(); }
  // The same for a phase that takes little longer than reading the clock. After
  // the first thousand, one in 16 is timed and stands for the others.
  int64_t StartSample(Phase phase) {
    const uint64_t turn = samples[phase].turns++;
    return turn < 1000 || turn % 16 == 0 ? StartTiming() : kUntimed;
  }
  void StopTiming(Phase phase, int64_t start) {
    if (stopwatch == nullptr) return;
    double& seconds = samples[phase].seconds;
    if (start != kUntimed)
      seconds = static_cast<double>(stopwatch() - start) * 1e-9;
    tally.latencies[phase].Observe(seconds);
  }
  // Returns what `work` returns.
  template <typename Work>
  auto Time(Phase phase, const Work& work) {
    const int64_t start = StartSample(phase);
    auto result = work();
    StopTiming(phase, start);
    return result;
  }

  static constexpr int64_t kUntimed = -1;
  struct Sample {
    uint64_t turns = 0;
    double seconds = 0;
  };
  PerEnumerator<Phase::kQueueSort, Sample> samples;

  EventRing events;
  ClusterTally tally;
  absl::Time now = absl::InfinitePast();
  // Gives nanoseconds. The scheduler has no clock, so nothing is timed unless
  // its owner lends it this.
  int64_t (*stopwatch)() = nullptr;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_JOURNAL_JOURNAL_H_
