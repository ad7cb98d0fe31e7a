#ifndef BERTH_SCHEDULER_VIEWS_WAITING_NODE_CENSUS_H_
#define BERTH_SCHEDULER_VIEWS_WAITING_NODE_CENSUS_H_

// Why the nodes do not take an ask or gang, from a look at each of them.

#include <optional>

#include "scheduler/model/records.h"
#include "scheduler/model/shape.h"

namespace berth {

struct Partition;

// What would keep it off the nodes even if no work ran there.
std::optional<Reason> FindLastingLackOfNodes(const Partition& partition,
                                             const AskGroup& group);

// For one that has found no node, in a partition that has some.
Reason TakeCensus(const Partition& partition, const Shape& shape);

Reason NoMatchingNode(const Shape& shape);
inline constexpr char kEndCordons[] =
    "uncordon those nodes, with berth uncordon, and wait for its turn";
inline constexpr char kEndDraining[] =
    "make the draining nodes schedulable and wait for its turn";

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_WAITING_NODE_CENSUS_H_
