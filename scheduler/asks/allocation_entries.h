#ifndef BERTH_SCHEDULER_ASKS_ALLOCATION_ENTRIES_H_
#define BERTH_SCHEDULER_ASKS_ALLOCATION_ENTRIES_H_

#include <cstdint>
#include <vector>

#include "scheduler/events.h"
#include "scheduler/partition.h"

// Asks, replays, resizes and moves: the entries that add to the books.
namespace berth {

// Applies the entry, lets it wait, or rejects it with nothing changed.
void HandleAllocation(const Step& step, AllocationEntry&& entry);

// Applies those of the numbered waiting replays that lack nothing any more.
void ApplyWaitingReplays(const Step& step,
                         const std::vector<uint64_t>& numbers);
// For those of a node or application that is removed. They must not turn up in
// the next one of that name.
void RejectWaitingReplays(const Step& step,
                          const std::vector<uint64_t>& numbers,
                          const char* reason);
// Those that wait for anything, when their node is removed. It need not have
// existed.
void RejectReplaysOn(const Step& step, const std::string& node, bool existed);

// Rejects the replays that have waited long enough.
void RejectOverdueReplays(const Step& step);

// Tells the shim that `allocation` runs on its node.
void SendPlaced(const Step& step, const Allocation& allocation);

// The refusal of an entry that would have to wait while too many do.
absl::Status TooManyWaiting();

// Charges the names in a reply about `allocation` to Output::text_left. Returns
// false if the reply is to be left out.
bool AffordReply(const Step& step, const Allocation& allocation);

Placed PlacedOf(const Partition& partition, const Allocation& allocation);

}  // namespace berth

#endif  // BERTH_SCHEDULER_ASKS_ALLOCATION_ENTRIES_H_
