#ifndef BERTH_SCHEDULER_ASKS_RELEASES_H_
#define BERTH_SCHEDULER_ASKS_RELEASES_H_

#include "scheduler/events.h"
#include "scheduler/partition.h"

// What takes asks and allocations off the books. But for HandleRelease(), these
// leave the application's state to the caller. Messages are string literals.

namespace berth {

inline constexpr char kNodeRemoved[] = "its node was removed";

void HandleRelease(const Step& step, const ReleaseEntry& entry);

Released ReleasedOf(const Partition& partition, const Allocation& allocation,
                    Termination termination, const char* message);

// Deletes an ask, or an allocation that is in no replacement, without a word to
// the shim.
void Delete(const Step& step, Allocation& allocation, Ending ending);

// Deletes an ask or allocation that cannot stay, as when its node goes. The
// shim is told of an application's allocation. The real ask that was replacing
// it is placed if it has a node elsewhere, and else is pending again.
void Discard(const Step& step, Allocation& allocation, Ending ending,
             const char* message);

// Tells the shim to stop an allocation, which stays charged until it has. An
// ask is gone at once.
void Recall(const Step& step, Allocation& allocation, Termination termination,
            const char* message);

}  // namespace berth

#endif  // BERTH_SCHEDULER_ASKS_RELEASES_H_
