#include "scheduler/preemption/for_required_node.h"

#include <utility>
#include <vector>

#include "scheduler/preemption/victims.h"

namespace berth {

std::optional<Preempt> PlanForRequiredNode(const Partition& partition,
                                           Allocation& ask) {
  // The partition's sums could not hold it, so it could not be placed.
  if (partition.root.allocated.FindOverflow(ask.size()).has_value())
    return std::nullopt;

  Node& node = *ask.group->reservation->nodes.front();
  if (BarsPreempting(partition.vettings.FindingsOf(ask), node))
    return std::nullopt;
  std::vector<Allocation*> candidates;
  for (Allocation* allocation : node.allocations) {
    if (YieldsToPinned(*allocation, ask)) {
      candidates.push_back(allocation);
    }
  }
  auto victims =
      ChooseVictims(std::move(candidates), {.originators_last = true},
                    LackOn(node, ask.size()),
                    [](const Allocation& /*victim*/) { return true; });
  if (!victims.has_value() || (victims->empty() && node.leaving.empty()))
    return std::nullopt;
  return Preempt{&ask, {&node}, *std::move(victims)};
}

}  // namespace berth
