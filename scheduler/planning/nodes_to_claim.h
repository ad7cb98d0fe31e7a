#ifndef BERTH_SCHEDULER_PLANNING_NODES_TO_CLAIM_H_
#define BERTH_SCHEDULER_PLANNING_NODES_TO_CLAIM_H_

#include <optional>
#include <vector>

#include "scheduler/books/partition.h"

namespace berth {

// Which nodes a planned reservation counts on.

// Whether all members would fit the schedulable nodes that the shim has not
// refused them, if no work ran there. Where they differ, it is as exact as
// Pack().
bool FitsEmptyNodes(const Partition& partition, const AskGroup& group);
// Whether they would not, even if the shim refused none.
bool IsTooLarge(const Partition& partition, const AskGroup& group);

struct NodesToClaim {
  // One for each member.
  std::vector<Placement> placements;
  // When all of them are expected to have the room.
  Seconds start = 0;
};

// The nodes that let the holder start soonest, among those that no earlier
// turn claims. They are in one domain of any level that it requires, and of the
// level that it prefers if that is no later. Nothing if there are too few.
std::optional<NodesToClaim> FindNodesToClaim(const Partition& partition,
                                             const Reservation& reservation);

}  // namespace berth

#endif  // BERTH_SCHEDULER_PLANNING_NODES_TO_CLAIM_H_
