#include "scheduler/books/victim_index.h"

#include <algorithm>

namespace berth {

namespace {

bool IsUnprotected(const Allocation& allocation, const Resource& guaranteed) {
  return !guaranteed.empty() && CanBeVictim(allocation) &&
         std::ranges::none_of(allocation.size(), [&](Resource::Amount amount) {
           return guaranteed.Find(amount.type).has_value();
         });
}

void CountUnprotected(Queue& leaf) {
  QueuePreemption& preemption = leaf.preemption;
  preemption.counted_for = *leaf.guaranteed;
  preemption.unprotected = 0;
  for (const auto& entry : leaf.applications) {
    for (const Allocation* one : entry.second->allocations.All()) {
      if (one->placed() && IsUnprotected(*one, preemption.counted_for))
        ++preemption.unprotected;
    }
  }
}

}  // namespace

void VictimIndex::Review(Queue& leaf) {
  QueuePreemption& preemption = leaf.preemption;
  if (preemption.counted_for != *leaf.guaranteed) CountUnprotected(leaf);
  const bool listed = IsPreemptible(leaf);
  const bool scavenges =
      listed && leaf.policy().scavenger && leaf.allocated != leaf.preempting;
  if (std::exchange(preemption.scavenges, scavenges) != scavenges) {
    Queue* root = &leaf;
    while (!root->is_root()) root = root->parent;
    root->preemption.scavengers += scavenges ? 1 : -1;
  }
  if (std::exchange(preemption.listed, listed) == listed) return;
  if (listed) {
    queues_.emplace(leaf.number, &leaf);
  } else {
    queues_.erase(leaf.number);
  }
}

void VictimIndex::On(AllocationEntered change) {
  auto& [allocation, sign] = change;
  if (allocation.departure == Departure::kPreempted) {
    const std::pair key(allocation.rare->due, allocation.arrival);
    if (sign > 0) {
      leaving_.emplace(key, &allocation);
    } else {
      leaving_.erase(key);
    }
  }

  QueuePreemption& preemption = allocation.application->queue->preemption;
  if (IsUnprotected(allocation, preemption.counted_for)) {
    preemption.unprotected += sign;
    // The end of a hold changes no usage.
    if (sign > 0) Review(*allocation.application->queue);
  }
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
      if (allocation->placed() &&
          (allocation->is_supposed_victim() || CanBeVictim(*allocation)))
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
