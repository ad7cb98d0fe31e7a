#ifndef BERTH_SCHEDULER_VIEWS_WAITING_BARRING_LAWS_H_
#define BERTH_SCHEDULER_VIEWS_WAITING_BARRING_LAWS_H_

#include <string>

#include "scheduler/model/ask_group.h"

namespace berth {

struct Partition;

// For a group that lacks room: what to add to its message about why it does not
// preempt between queues. Empty if preempting could not help, or if it neither
// has the right to nor has a guarantee to claim. It judges a bounded sample of
// the running work, by planning/preemption/laws.h.
std::string DescribeBarToPreempting(const Partition& partition,
                                    const AskGroup& group);

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_WAITING_BARRING_LAWS_H_
