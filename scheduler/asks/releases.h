#ifndef BERTH_SCHEDULER_ASKS_RELEASES_H_
#define BERTH_SCHEDULER_ASKS_RELEASES_H_

#include "scheduler/events.h"
#include "scheduler/partition.h"

// What takes asks and allocations off the books.
namespace berth {

void HandleRelease(const Step& step, const ReleaseEntry& entry);

// Deletes an ask or allocation that cannot stay, as when its node goes. The
// shim is told of an application's allocation, with `message`, a string
// literal. The application's state is left to the caller.
void Discard(const Step& step, Allocation& allocation, const char* message);

}  // namespace berth

#endif  // BERTH_SCHEDULER_ASKS_RELEASES_H_
