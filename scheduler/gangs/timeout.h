#ifndef BERTH_SCHEDULER_GANGS_TIMEOUT_H_
#define BERTH_SCHEDULER_GANGS_TIMEOUT_H_

#include "absl/time/time.h"
#include "scheduler/events.h"
#include "scheduler/partition.h"

// How long placeholders may wait, and what happens then.

namespace berth {

// For an application that arrives at `now`.
absl::Duration PlaceholderTimeout(const GangTerms& terms, absl::Time now);

void RestartGangClock(const Step& step, Application& application);

// Releases, with TIMEOUT, each placeholder that is not being released already.
void ReleasePlaceholders(const Step& step, Application& application);

void FireGangTimers(const Step& step);

}  // namespace berth

#endif  // BERTH_SCHEDULER_GANGS_TIMEOUT_H_
