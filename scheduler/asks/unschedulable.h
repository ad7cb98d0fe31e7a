#ifndef BERTH_SCHEDULER_ASKS_UNSCHEDULABLE_H_
#define BERTH_SCHEDULER_ASKS_UNSCHEDULABLE_H_

#include "scheduler/partition.h"

namespace berth {

// Tells the shim, once each, of the asks that lack only a node, for as long as
// the sum of such asks is within the limits of their queues, users and groups.
// That is what an autoscaler may usefully add nodes for. Visits all that is
// pending.
void ReportUnschedulable(const Step& step);

}  // namespace berth

#endif  // BERTH_SCHEDULER_ASKS_UNSCHEDULABLE_H_
