#ifndef BERTH_SCHEDULER_PLANNING_PLACEMENT_RULES_H_
#define BERTH_SCHEDULER_PLANNING_PLACEMENT_RULES_H_

#include "scheduler/model/records.h"

namespace berth {

struct Partition;

// The queue that the placement rules give. The application's groups must be
// known by now.
QueuePlacement FindQueuePlacement(const Partition& partition,
                                  const NewApplication& application);

}  // namespace berth

#endif  // BERTH_SCHEDULER_PLANNING_PLACEMENT_RULES_H_
