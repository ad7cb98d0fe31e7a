#ifndef BERTH_SCHEDULER_RESERVATIONS_CHOOSE_NODES_H_
#define BERTH_SCHEDULER_RESERVATIONS_CHOOSE_NODES_H_

#include <optional>
#include <vector>

#include "scheduler/partition.h"

namespace berth {

// A reservable node for each member of the group: the one with the smallest
// shortfall, with the members before it counted. Nothing if they would not all
// fit the nodes even if those were empty. Changes nothing that a decision
// depends on.
std::optional<std::vector<Node*>> ChooseNodesToReserve(Partition& partition,
                                                       const AskGroup& group);

bool CoversAnyMember(const Node& node, const AskGroup& group);

}  // namespace berth

#endif  // BERTH_SCHEDULER_RESERVATIONS_CHOOSE_NODES_H_
