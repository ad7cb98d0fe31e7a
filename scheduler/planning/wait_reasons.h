#ifndef BERTH_SCHEDULER_PLANNING_WAIT_REASONS_H_
#define BERTH_SCHEDULER_PLANNING_WAIT_REASONS_H_

// Why an ask waits, in words, by the checks that planning itself decides by.

#include "scheduler/books/partition.h"

namespace berth {

// The code of asks that nothing blocks.
inline constexpr char kReady[] = "ready";

// For an allocation that is held.
Reason HoldReason(const Allocation& allocation);

// What to say of a group that is within its quota and has no nodes.
struct NodeReasons {
  Reason (*single)(const Partition&, const Shape&);
  Reason (*gang)(const Partition&, const AskGroup&);
};

// The first thing that blocks `group`. Each message continues "the ask ...".
Reason FindReason(const Partition& partition, const AskGroup& group,
                  NodeReasons of_nodes);

// The same for listings, which cannot afford a look at every node for each ask.
Reason FindBriefReason(const Partition& partition, const AskGroup& group);

}  // namespace berth

#endif  // BERTH_SCHEDULER_PLANNING_WAIT_REASONS_H_
