#ifndef BERTH_SCHEDULER_DECIDE_H_
#define BERTH_SCHEDULER_DECIDE_H_

#include <cstdint>
#include <optional>

#include "scheduler/decision.h"
#include "scheduler/partition.h"

namespace berth {

// Looks for the partition's next decision, in short steps that each find it or
// park something, and takes them from `steps`. Returns nothing, with steps
// left, if there is none to make. The timers due by `now` must have fired.
std::optional<Decision> FindDecision(Partition& partition, absl::Time now,
                                     int64_t& steps);

// Fires the timers that are due, and finds decisions and carries them out.
// Returns whether nothing is left to do for now.
bool Decide(const Step& step, int64_t steps);

}  // namespace berth

#endif  // BERTH_SCHEDULER_DECIDE_H_
