#include "scheduler/books/victim_index.h"

namespace berth {

void VictimIndex::Review(Queue& leaf) {
  const bool listed = IsPreemptible(leaf);
  if (std::exchange(leaf.preemption.listed, listed) == listed) return;
  if (listed) {
    queues_.emplace(leaf.number, &leaf);
  } else {
    queues_.erase(leaf.number);
  }
}

void VictimIndex::On(AllocationEntered change) {
  auto& [allocation, sign] = change;
  if (allocation.departure == Departure::kPreempted) {
    const std::pair key(allocation.due, allocation.arrival);
    if (sign > 0) {
      leaving_.emplace(key, &allocation);
    } else {
      leaving_.erase(key);
    }
  }

  QueuePreemption& preemption = allocation.application->queue->preemption;
  if (preemption.victims == nullptr || !CanBeVictim(allocation)) return;
  if (++preemption.changes_since_use > 2 * preemption.victims->size() + 64) {
    preemption.victims.reset();
  } else if (sign > 0) {
    preemption.victims->insert(&allocation);
  } else {
    preemption.victims->erase(&allocation);
  }
}

const VictimSet& VictimIndex::VictimsIn(Queue& leaf) {
  QueuePreemption& preemption = leaf.preemption;
  preemption.changes_since_use = 0;
  if (preemption.victims != nullptr) return *preemption.victims;

  preemption.victims = std::make_unique<VictimSet>();
  for (const auto& entry : leaf.applications) {
    for (Allocation* allocation : entry.second->allocations.All()) {
      // A victim that a Trial only supposes has no due time, and will be back.
      const bool supposed =
          allocation->is_victim() && allocation->due == absl::InfiniteFuture();
      if (allocation->placed() && (supposed || CanBeVictim(*allocation)))
        preemption.victims->insert(allocation);
    }
  }
  return *preemption.victims;
}

Allocation* VictimIndex::FindOverdue(absl::Time now) const {
  return NextDeadline() <= now ? leaving_.begin()->second : nullptr;
}

absl::Time VictimIndex::NextDeadline() const {
  return leaving_.empty() ? absl::InfiniteFuture()
                          : leaving_.begin()->first.first;
}

}  // namespace berth
