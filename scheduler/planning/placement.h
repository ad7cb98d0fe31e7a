#ifndef BERTH_SCHEDULER_PLANNING_PLACEMENT_H_
#define BERTH_SCHEDULER_PLANNING_PLACEMENT_H_

// Where one ask would go.

#include <optional>
#include <variant>

#include "scheduler/books/partition.h"
#include "scheduler/planning/decision.h"

namespace berth {

// The first limit, or claim on one, that keeps `group` from having `size` more.
std::optional<Obstacle> CheckAllLimits(const Partition& partition,
                                       const AskGroup& group,
                                       const Resource& size);

// Whatever the quota: its required node, else one that it has reserved, else
// the first that a reservation lends it, else the first with spare room.
std::optional<Placement> FindPlacement(const Partition& partition,
                                       const Allocation& ask);

// Where `ask` alone would go now, or the first thing in its way: limits, then
// nodes.
std::variant<Placement, Obstacle> TryAsk(const Partition& partition,
                                         const Allocation& ask);

// For a real ask whose task group has an idle placeholder. Nothing if no
// placeholder's node suits it and no other node has room.
std::optional<Decision> PlanReplacement(const Partition& partition,
                                        Allocation& ask);

}  // namespace berth

#endif  // BERTH_SCHEDULER_PLANNING_PLACEMENT_H_
