#ifndef BERTH_SCHEDULER_PLANNING_GANG_H_
#define BERTH_SCHEDULER_PLANNING_GANG_H_

// Where all members of a group would go at once: those of a gang, or the one of
// a single ask.

#include <optional>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "scheduler/books/partition.h"
#include "scheduler/books/trial.h"
#include "scheduler/planning/decision.h"

namespace berth {

// The nodes that a search may use, and what it takes of them. There is one for
// placing and one for preempting.
struct NodeScope {
  // Chooses where the member with this index goes, among the nodes that the
  // shim has not refused it, and enters that in the trial. `member` may be
  // another of the same shape, of which the shim has said the same.
  absl::FunctionRef<std::optional<Placement>(const Allocation& member,
                                             size_t index, Trial&)>
      claim;
  // Whether it takes spare room alone, so that only a node which gains such
  // room can help a gang that has failed.
  bool only_spare_room = false;
};

// A placement for each member, in ask order. They are chosen hardest first,
// each with those before it counted, and stay in `trial`. If there are none,
// the trial is as before.
std::optional<std::vector<Placement>> PlanGang(const Partition& partition,
                                               const AskGroup& group,
                                               const NodeScope& scope,
                                               Trial& trial);

// Where the gang would go now, or the first thing in the way of it. If its
// members differ and PlanGang() fails, it searches.
std::variant<std::vector<Placement>, Obstacle> TryGang(
    const Partition& partition, const AskGroup& group);

// A placeholder that could be placed alone. Else the limits in their way or, if
// there are none, that they lack nodes.
std::variant<PlaceAsk, std::vector<Obstacle>> TryEachAlone(
    const Partition& partition, const AskGroup& group);

}  // namespace berth

#endif  // BERTH_SCHEDULER_PLANNING_GANG_H_
