#ifndef BERTH_SCHEDULER_PLANNING_DOMAINS_H_
#define BERTH_SCHEDULER_PLANNING_DOMAINS_H_

#include <cstddef>
#include <vector>

#include "absl/functional/function_ref.h"
#include "scheduler/books/node_index.h"
#include "scheduler/model/ask_group.h"
#include "scheduler/model/domain.h"

namespace berth {

// Where to look for the nodes of a gang that has a LocalityOf(). Room is
// counted in members of its main shape.

struct Partition;

// Visits the sets of nodes that the gang might take now, best first, until
// `visit` returns false. Each is in the order in which to fill it, and comes
// with a domain that holds it and is within any required one.
//
// The best spans the fewest domains of the narrowest level that the gang names,
// then lies in the narrowest domain, and then in the tightest. For each domain,
// the nodes that the main shape needs come first. Wider sets follow, for other
// shapes and for nodes that the shim has refused.
void ForEachNeighbourhood(
    const Partition& partition, const AskGroup& group, const Lenders& lenders,
    absl::FunctionRef<bool(const Domain&, const std::vector<Node*>&)> visit);

// The depths at which to reserve or preempt within one domain, narrowest first.
// 0 stands for anywhere, and is the only one for any other group.
std::vector<size_t> DepthsToTry(const AskGroup& group);

// Exchanges the placements of like members, so that those with consecutive keys
// are side by side. `w-9` comes before `w-10`. It leaves members alone that the
// shim has refused a node which they would get.
void LineUp(const Partition& partition, const AskGroup& group,
            std::vector<Placement>& placements);

}  // namespace berth

#endif  // BERTH_SCHEDULER_PLANNING_DOMAINS_H_
