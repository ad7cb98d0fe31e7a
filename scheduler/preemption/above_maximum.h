#ifndef BERTH_SCHEDULER_PREEMPTION_ABOVE_MAXIMUM_H_
#define BERTH_SCHEDULER_PREEMPTION_ABOVE_MAXIMUM_H_

#include <vector>

#include "scheduler/asks/allocation.h"
#include "scheduler/queues/queue.h"

namespace berth {

// The victims that bring the net usage of `queue` as near to its maximum as
// they can without going below it.
std::vector<Allocation*> PlanAboveMaximum(Queue& queue);

}  // namespace berth

#endif  // BERTH_SCHEDULER_PREEMPTION_ABOVE_MAXIMUM_H_
