#ifndef BERTH_SCHEDULER_APPLICATIONS_LIFECYCLE_H_
#define BERTH_SCHEDULER_APPLICATIONS_LIFECYCLE_H_

#include "scheduler/partition.h"

// The states of an application. Each change is sent to the shim.
namespace berth {

// After any ask or replay.
void NoteRequest(const Step& step, Application& application);
// After it got an allocation.
void NoteAllocation(const Step& step, Application& application);
// After it lost allocations or asks.
void NoteRelease(const Step& step, Application& application);

// Deletes an application that holds nothing, and its queue if that may go.
void Forget(Partition& partition, Application& application);

// Completes and expires the applications that are due.
void FireLifecycleTimers(const Step& step);
// InfiniteFuture() if there is none.
absl::Time NextLifecycleDeadline(const Partition& partition);

}  // namespace berth

#endif  // BERTH_SCHEDULER_APPLICATIONS_LIFECYCLE_H_
