#ifndef BERTH_SCHEDULER_PREEMPTION_BETWEEN_QUEUES_H_
#define BERTH_SCHEDULER_PREEMPTION_BETWEEN_QUEUES_H_

#include <optional>

#include "scheduler/decision.h"
#include "scheduler/partition.h"

namespace berth {

// The nodes and victims that would let every member of `group` run, within the
// laws; or nothing. The group must be old enough and unable to be placed.
// Changes nothing that any decision depends on.
std::optional<Preempt> PlanBetweenQueues(Partition& partition,
                                         const AskGroup& group);

}  // namespace berth

#endif  // BERTH_SCHEDULER_PREEMPTION_BETWEEN_QUEUES_H_
