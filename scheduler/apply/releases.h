#ifndef BERTH_SCHEDULER_APPLY_RELEASES_H_
#define BERTH_SCHEDULER_APPLY_RELEASES_H_

// What takes asks and allocations off the books. But for HandleRelease(), these
// leave the application's state to the caller. Messages are string literals.

#include <memory>
#include <string>

#include "scheduler/apply/step_context.h"

namespace berth {

inline constexpr char kNodeRemoved[] = "its node was removed";

void HandleRelease(const StepContext& step, const ReleaseEntry& entry);

// Deletes an ask, or an allocation that is in no replacement, without a word to
// the shim.
void Delete(const StepContext& step, Allocation& allocation, Ending ending);

// Deletes an ask or allocation that cannot stay, as when its node goes. The
// shim is told of an application's allocation. The real ask that was replacing
// it is placed if it has a node elsewhere, and else is pending again.
void Discard(const StepContext& step, Allocation& allocation, Ending ending,
             const char* message);

// For placed work that the shim has been told to stop, or is stopping anyway.
void Depart(const StepContext& step, Allocation& allocation,
            Termination termination);

// Tells the shim to stop an allocation, which stays charged until it has. An
// ask is gone at once.
void AskToStop(const StepContext& step, Allocation& allocation,
               Termination termination, const char* message);
// The same for a victim, with a message of its own.
void AskToYield(const StepContext& step, Allocation& victim,
                std::shared_ptr<const std::string> cause);

}  // namespace berth

#endif  // BERTH_SCHEDULER_APPLY_RELEASES_H_
