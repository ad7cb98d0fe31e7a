#include "scheduler/preemption/lenders.h"

#include <memory>

#include "scheduler/preemption/laws.h"

namespace berth {

void Lenders::Review(Queue& leaf) {
  const bool lends = CanLend(leaf);
  if (std::exchange(leaf.lending.listed, lends) == lends) return;
  if (lends) {
    lenders_.emplace(leaf.number, &leaf);
  } else {
    lenders_.erase(leaf.number);
  }
}

void Lenders::Enter(Allocation& allocation, int sign) {
  if (allocation.departure == Departure::kPreempted) {
    const std::pair key(allocation.due, allocation.arrival);
    if (sign > 0) {
      leaving_.emplace(key, &allocation);
    } else {
      leaving_.erase(key);
    }
  }

  Lending& lending = allocation.application->queue->lending;
  if (lending.victims == nullptr || !CanBeVictim(allocation)) return;
  if (++lending.changes_since_use > 2 * lending.victims->size() + 64) {
    lending.victims.reset();
  } else if (sign > 0) {
    lending.victims->insert(&allocation);
  } else {
    lending.victims->erase(&allocation);
  }
}

const VictimSet& Lenders::VictimsIn(Queue& leaf) {
  Lending& lending = leaf.lending;
  lending.changes_since_use = 0;
  if (lending.victims != nullptr) return *lending.victims;

  lending.victims = std::make_unique<VictimSet>();
  for (const auto& entry : leaf.applications) {
    for (Allocation* allocation : entry.second->allocations.All()) {
      // A victim that a plan only supposes has no due time, and will be back.
      const bool supposed =
          allocation->is_victim() && allocation->due == absl::InfiniteFuture();
      if (allocation->placed() && (supposed || CanBeVictim(*allocation)))
        lending.victims->insert(allocation);
    }
  }
  return *lending.victims;
}

Allocation* Lenders::FindOverdue(absl::Time now) const {
  return NextDeadline() <= now ? leaving_.begin()->second : nullptr;
}

absl::Time Lenders::NextDeadline() const {
  return leaving_.empty() ? absl::InfiniteFuture()
                          : leaving_.begin()->first.first;
}

}  // namespace berth
