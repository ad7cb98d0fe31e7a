#ifndef BERTH_SCHEDULER_PLANNING_PREEMPTION_PREEMPTION_H_
#define BERTH_SCHEDULER_PLANNING_PREEMPTION_PREEMPTION_H_

// The plans of each kind of preemption.

#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "scheduler/books/partition.h"
#include "scheduler/planning/decision.h"

namespace berth {

// The nodes and victims that would let every member of `group` run, within the
// laws; or nothing. The group must be old enough and unable to be placed.
std::optional<Preempt> PlanPreemption(const Partition& partition,
                                      const AskGroup& group);

// Whether there is such a plan, which is quicker to tell.
bool CouldPreempt(const Partition& partition, const AskGroup& group);

// Adds to `reach` the most that the laws could allow on each node, for an ask
// of any size that is otherwise like `group`. Linear in the running work.
void SurveyReach(const Partition& partition, const AskGroup& group,
                 Reach& reach);
// What that costs, in failed attempts.
int64_t CostOfSurvey(const Partition& partition);

// The victims that would let `ask` run on the required node that it has
// reserved, or nothing.
std::optional<Preempt> PlanForRequiredNode(const Partition& partition,
                                           Allocation& ask);

// The victims that bring the net usage of `queue` as near to its maximum as
// they can without going below it.
std::vector<Allocation*> PlanAboveMaximum(const Partition& partition,
                                          Queue& queue);

// The victims that a shim's PreemptionPredicates may choose among.
struct VictimOffer {
  // On one node. The laws allow stopping them all.
  std::vector<Allocation*> victims;
  // How many, from the first on, Berth would stop to make room.
  size_t needed = 0;
};

// For a node that a plan with `victims` has chosen. Only a single ask that
// needs a victim there is offered more than it needs.
VictimOffer OfferOfPlan(const Partition& partition, const AskGroup& group,
                        const Node& node,
                        const std::vector<Allocation*>& victims);

// For a member of `shape`: visits the nodes that `accept` takes, from the
// cheapest on, until `visit` returns false.
void ForEachOtherOffer(
    const Partition& partition, const AskGroup& group, Shape& shape,
    absl::FunctionRef<bool(const Node&)> accept,
    absl::FunctionRef<bool(const Node&, const VictimOffer&)> visit);

}  // namespace berth

#endif  // BERTH_SCHEDULER_PLANNING_PREEMPTION_PREEMPTION_H_
