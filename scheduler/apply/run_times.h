#ifndef BERTH_SCHEDULER_APPLY_RUN_TIMES_H_
#define BERTH_SCHEDULER_APPLY_RUN_TIMES_H_

// Gives work its estimate and its time limit, and stops it at that limit.

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "scheduler/apply/step_context.h"

namespace berth {

struct TimeTags {
  // Without the values that are malformed.
  StatedTimes stated;
  // A malformed value, or a limit above the leaf's. Work that already runs is
  // not refused for it.
  absl::Status fault;
};

TimeTags ReadTimeTags(const Tags& tags, const Queue& leaf);
// Those of an ask. `details` may be null.
inline TimeTags ReadTimeTags(const AskDetails* details,
                             const Application& application) {
  return details == nullptr ? TimeTags()
                            : ReadTimeTags(details->tags, *application.queue);
}

// Sets all of `run_time` but the start, for an application's new ask or replay,
// which is not on the books yet. `own` is what its own tags state.
void SetRunTime(const Partition& partition, Allocation& ask,
                const Resource& size, const StatedTimes& own);

// When a replay's work started: as its `details` say, which may be null, or
// else at `otherwise`. From kLongestEstimate before `now`, up to `now`.
absl::Time StartOf(const AskDetails* details, absl::Time otherwise,
                   absl::Time now);

// Tells the shim to stop what has run for its limit.
void FireTimeLimits(const StepContext& step);

}  // namespace berth

#endif  // BERTH_SCHEDULER_APPLY_RUN_TIMES_H_
