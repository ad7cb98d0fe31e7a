#ifndef BERTH_SCHEDULER_APPLY_STEP_CONTEXT_H_
#define BERTH_SCHEDULER_APPLY_STEP_CONTEXT_H_

#include <utility>

#include "absl/time/time.h"
#include "scheduler/books/partition.h"

namespace berth {

// One moment in the life of a partition, and where its replies go.
struct StepContext {
  Partition& partition;
  absl::Time now;
  Output& out;

  template <typename T>
  void Send(T&& reply) const {
    out.replies.emplace_back(std::forward<T>(reply));
  }
};

// Tells the shim that `allocation` runs on its node.
void SendPlaced(const StepContext& step, const Allocation& allocation);

// Charges the names in a reply about `allocation` to Output::text_left. Returns
// false if the reply is to be left out.
bool AffordReply(const StepContext& step, const Allocation& allocation);

Placed PlacedOf(const Partition& partition, const Allocation& allocation);

Released ReleasedOf(const Partition& partition, const Allocation& allocation,
                    Termination termination, const char* message);

}  // namespace berth

#endif  // BERTH_SCHEDULER_APPLY_STEP_CONTEXT_H_
