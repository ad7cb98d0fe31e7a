#ifndef BERTH_SCHEDULER_APPLY_LOOK_AHEAD_H_
#define BERTH_SCHEDULER_APPLY_LOOK_AHEAD_H_

#include <cstddef>
#include <vector>

#include "scheduler/books/partition.h"

namespace berth {

// The entries of a request mostly name applications and nodes that are not in
// the processor's cache. These have it fetch what one will touch, and change
// nothing.
void Prefetch(const Partition& partition, const AllocationEntry& entry);
void Prefetch(const Partition& partition, const ReleaseEntry& entry);

// Call it before applying `entry`, which is one of `entries`.
template <typename Entry>
void LookAhead(const Partition& partition, const std::vector<Entry>& entries,
               const Entry& entry) {
  constexpr ptrdiff_t kAhead = 2;
  const ptrdiff_t left = &entries.back() - &entry;
  if (left >= 2 * kAhead)
    PrefetchBytes(&entry + 2 * kAhead, &entry + 2 * kAhead + 1);
  if (left >= kAhead) Prefetch(partition, (&entry)[kAhead]);
}

}  // namespace berth

#endif  // BERTH_SCHEDULER_APPLY_LOOK_AHEAD_H_
