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
  void StopTiming(Phase phase, int64_t start) {
    if (stopwatch == nullptr) return;
    tally.latencies[phase].Observe(static_cast<double>(stopwatch() - start) *
                                   1e-9);
  }
  // Returns what `work` returns.
  template <typename Work>
  auto Time(Phase phase, const Work& work) {
    const int64_t start = StartTiming();
    auto result = work();
    StopTiming(phase, start);
    return result;
  }

  EventRing events;
  ClusterTally tally;
  absl::Time now = absl::InfinitePast();
  // Gives nanoseconds. The scheduler has no clock, so nothing is timed unless
  // its owner lends it this.
  int64_t (*stopwatch)() = nullptr;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_JOURNAL_JOURNAL_H_
