#ifndef BERTH_SCHEDULER_PREEMPTION_FOR_REQUIRED_NODE_H_
#define BERTH_SCHEDULER_PREEMPTION_FOR_REQUIRED_NODE_H_

#include <optional>

#include "scheduler/decision.h"
#include "scheduler/partition.h"

namespace berth {

// The victims that would let `ask` run on the required node that it has
// reserved, or nothing.
std::optional<Preempt> PlanForRequiredNode(const Partition& partition,
                                           Allocation& ask);

}  // namespace berth

#endif  // BERTH_SCHEDULER_PREEMPTION_FOR_REQUIRED_NODE_H_
