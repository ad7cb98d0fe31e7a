#ifndef BERTH_SCHEDULER_PLANNING_PREEMPTION_VICTIMS_H_
#define BERTH_SCHEDULER_PLANNING_PREEMPTION_VICTIMS_H_

#include <optional>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "scheduler/books/partition.h"
#include "scheduler/planning/preemption/cheapest.h"
#include "scheduler/planning/preemption/laws.h"

namespace berth {

// Which work may be stopped, and at what cost.

// What would have to stop with `allocation`, which can be a victim. Nothing if
// that is a gang which cannot be stopped whole.
std::optional<Victim> VictimOf(const Partition& partition,
                               Allocation& allocation);
// Its allocations, by arrival.
absl::Span<Allocation* const> MembersOf(const Partition& partition,
                                        const Victim& victim);
std::vector<Allocation*> AllocationsOf(const Partition& partition,
                                       const VictimChoice& choice);
// Whether it has yet to run for its queue's minimum. That goes for all that
// would stop with it. If so, its node is looked at again when it has.
bool IsTooYoung(const Partition& partition, const Allocation& allocation);

// Whether an ask that requires its node may stop work of this priority in
// `queue`.
inline bool YieldsToPinned(const Queue& queue, int32_t priority,
                           const Allocation& ask) {
  return priority <= ask.traits.priority ||
         CauseBetween(*ask.application->queue, queue) ==
             PreemptionCause::kScavenger;
}

// A node whose victims do not stop may well be out of order.
inline bool MayHaveVictims(const Node& node) {
  return node.schedulable && node.overdue == 0 && node.reservations.empty();
}

// Whether no claim keeps `group` from preempting on the node. A VictimSearch
// does not look at that.
inline bool MayPreemptOn(const Partition& partition, const AskGroup& group,
                         const Node& node) {
  return node.claim == nullptr ||
         partition.claims.MayBorrow(group, *node.claim->reservation);
}

// What preempting would take, for one member of a group.
struct VictimSearch {
  const Partition& partition;
  const VictimScope& scope;
  Shape& shape;
  // Where FindCheapest() looks; null for anywhere.
  const Domain* domain = nullptr;

  // What would stop with `allocation`, which can be a victim; or the first law,
  // other than Surplus, that forbids it.
  std::variant<Victim, Law> Judge(Allocation& allocation,
                                  const Lacks& lacks) const;
  // What the laws look at on `node`: its lacks, and those of the scope.
  Lacks LacksOn(const Node& node) const;

  // The victims for the room on `node`; nothing if the member cannot have it.
  std::optional<VictimChoice> VictimsOn(Node& node) const;
  // Of the nodes that `accept` takes, the one whose victims cost least; or
  // null.
  Node* FindCheapest(absl::FunctionRef<bool(Node&)> accept) const;
  // As VictimCache has it.
  std::vector<VictimCache::DomainCost> FindCheapestDomains(size_t depth,
                                                           int64_t members,
                                                           size_t most) const;

  // The cheapest allocations, on any node, that make up for `quota`, and some
  // more to choose among.
  std::vector<Allocation*> GatherFor(const Lacks& quota) const;
  // The victims for `quota`, and for the room on `node` if there is one, from
  // among that node's allocations and `gathered`.
  std::optional<VictimChoice> VictimsFor(
      const Lacks& quota, const Node* node,
      std::vector<Allocation*> gathered) const;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_PLANNING_PREEMPTION_VICTIMS_H_
