#ifndef BERTH_SCHEDULER_TIMERS_H_
#define BERTH_SCHEDULER_TIMERS_H_

#include "absl/time/time.h"
#include "scheduler/partition.h"

namespace berth {

// Does all that is due in the partition by now.
void FireTimers(const Step& step);

// When it next has something to do; InfiniteFuture() if never.
absl::Time NextDeadline(const Partition& partition);

}  // namespace berth

#endif  // BERTH_SCHEDULER_TIMERS_H_
