#ifndef BERTH_SCHEDULER_PLANNING_PREEMPTION_VICTIMS_H_
#define BERTH_SCHEDULER_PLANNING_PREEMPTION_VICTIMS_H_

// How victims are chosen, whatever they are stopped for.

#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "scheduler/books/partition.h"
#include "scheduler/planning/preemption/laws.h"

namespace berth {

// Whether an ask that requires its node may stop it.
inline bool YieldsToPinned(const Allocation& allocation,
                           const Allocation& ask) {
  return CanBeVictim(allocation) &&
         allocation.traits.priority <= ask.traits.priority;
}

// Goes through `candidates` in order and takes each that reduces the lack and
// that `take` allows, until the lack is met; then spares, last first, those
// that it can do without. Nothing if it is never met.
std::optional<std::vector<Allocation*>> ChooseVictims(
    std::vector<Allocation*> candidates, VictimOrder order, Deficit deficit,
    absl::FunctionRef<bool(const Allocation&)> take);

// Whether no claim keeps `group` from preempting on the node. A VictimSearch
// does not look at that.
inline bool MayPreemptOn(const Partition& partition, const AskGroup& group,
                         const Node& node) {
  return node.claim == nullptr ||
         partition.claims.MayBorrow(group, *node.claim->reservation);
}

// What preempting between queues would take on each node, for one member of a
// group.
struct VictimSearch {
  const Partition& partition;
  const VictimScope& scope;
  Shape& shape;

  // Nothing if the member cannot have the node.
  std::optional<std::vector<Allocation*>> VictimsOn(Node& node) const;
  // Of the nodes that `accept` takes, the one whose victims cost least; or
  // null.
  Node* FindCheapest(absl::FunctionRef<bool(Node&)> accept) const;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_PLANNING_PREEMPTION_VICTIMS_H_
