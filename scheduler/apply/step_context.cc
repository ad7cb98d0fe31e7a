#include "scheduler/apply/step_context.h"

namespace berth {

bool AffordReply(const StepContext& step, const Allocation& allocation) {
  return step.out.Afford(
      step.partition.qualified_name.size() + allocation.application->id.size() +
      allocation.key.size() +
      (allocation.placed() ? allocation.node->id.size() : 0));
}

Placed PlacedOf(const Partition& partition, const Allocation& allocation) {
  return {.partition = partition.qualified_name,
          .application = allocation.application->id,
          .key = allocation.key,
          .id = allocation.rare->id,
          .node = allocation.node->id,
          .size = allocation.shape->named,
          .details = allocation.details,
          .traits = allocation.stated_traits(),
          .devices = NameDevices(allocation, partition.types)};
}

void SendPlaced(const StepContext& step, const Allocation& allocation) {
  if (AffordReply(step, allocation))
    step.Send(PlacedOf(step.partition, allocation));
}

Released ReleasedOf(const Partition& partition, const Allocation& allocation,
                    Termination termination, const char* message) {
  return {.partition = partition.qualified_name,
          .application = allocation.application->id,
          .key = allocation.key,
          .id = allocation.rare->id,
          .termination = termination,
          .message = message,
          .counted_ask =
              !allocation.placed() && allocation.dialect == Dialect::kAsks};
}

}  // namespace berth
