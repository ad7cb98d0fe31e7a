#ifndef BERTH_SCHEDULER_APPLY_LIFECYCLE_H_
#define BERTH_SCHEDULER_APPLY_LIFECYCLE_H_

// The states of an application. Each change is sent to the shim.

#include <memory>

#include "absl/time/time.h"
#include "scheduler/apply/step_context.h"

namespace berth {

// After any ask or replay.
void NoteRequest(const StepContext& step, Application& application);

// After `allocation` was placed or replayed.
void NoteAllocation(const StepContext& step, const Allocation& allocation);

// What an application has just lost. While placeholders remain, only the loss
// of a real allocation can make it Completing.
enum class Lost { kRealAllocation, kOther };

// After it lost allocations or asks. This may end the application and delete
// it.
void NoteRelease(const StepContext& step, Application& application, Lost lost);

// When the time of a gang that was never placed has run out, before anything is
// released.
void NoteGangNotPlaced(const StepContext& step, Application& application);

// Makes it Failing. It fails once it has lingered and its work has stopped.
void NoteCancelled(const StepContext& step, Application& application);

// Enters a new or restored application, which holds nothing yet, in its queue.
void Enroll(Partition& partition, std::unique_ptr<Application> owned);
// Deletes an application that holds nothing, and its queue if that may go.
void Forget(Partition& partition, Application& application);

// Completes and expires the applications that are due.
void FireLifecycleTimers(const StepContext& step);
// InfiniteFuture() if there is none.
absl::Time NextLifecycleDeadline(const Partition& partition);

}  // namespace berth

#endif  // BERTH_SCHEDULER_APPLY_LIFECYCLE_H_
