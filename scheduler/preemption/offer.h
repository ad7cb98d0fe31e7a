#ifndef BERTH_SCHEDULER_PREEMPTION_OFFER_H_
#define BERTH_SCHEDULER_PREEMPTION_OFFER_H_

#include <cstddef>
#include <vector>

#include "absl/functional/function_ref.h"
#include "scheduler/partition.h"

// The victims that a shim's PreemptionPredicates may choose among.
namespace berth {

struct VictimOffer {
  // On one node. The laws allow stopping them all.
  std::vector<Allocation*> victims;
  // How many, from the first on, Berth would stop to make room.
  size_t needed = 0;
};

// For a node that a plan with `victims` has chosen. Only a single ask that
// needs a victim there is offered more than it needs.
VictimOffer OfferOfPlan(const AskGroup& group, const Node& node,
                        const std::vector<Allocation*>& victims);

// For a member of `shape`: visits the nodes that `accept` takes, from the
// cheapest on, until `visit` returns false.
void ForEachOtherOffer(
    Partition& partition, const AskGroup& group, Shape& shape,
    absl::FunctionRef<bool(const Node&)> accept,
    absl::FunctionRef<bool(const Node&, const VictimOffer&)> visit);

}  // namespace berth

#endif  // BERTH_SCHEDULER_PREEMPTION_OFFER_H_
