#ifndef BERTH_SCHEDULER_APPLY_LOOK_AHEAD_H_
#define BERTH_SCHEDULER_APPLY_LOOK_AHEAD_H_

#include <cstddef>
#include <vector>

#include "absl/types/span.h"
#include "scheduler/books/partition.h"

namespace berth {

inline constexpr size_t kEntriesAhead = 32;

// The entries of a request mostly name work, applications and nodes that are
// not in the processor's cache. These have it fetch what up to kEntriesAhead
// will touch, and change nothing.
void Prefetch(const Partition& partition,
              absl::Span<const AllocationEntry> entries);
void Prefetch(const Partition& partition,
              absl::Span<const ReleaseEntry> entries);

// Call it before applying `entry`, which is one of `entries`.
template <typename Entry>
void LookAhead(const Partition& partition, const std::vector<Entry>& entries,
               const Entry& entry) {
  const auto at = static_cast<size_t>(&entry - entries.data());
  if (at % kEntriesAhead == 0 && at + 1 < entries.size())
    Prefetch(partition, absl::MakeSpan(entries).subspan(at, kEntriesAhead));
}

}  // namespace berth

#endif  // BERTH_SCHEDULER_APPLY_LOOK_AHEAD_H_
