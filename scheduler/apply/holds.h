#ifndef BERTH_SCHEDULER_APPLY_HOLDS_H_
#define BERTH_SCHEDULER_APPLY_HOLDS_H_

// The held state: an ask has taken its room, and awaits a token or the shim's
// consent. It is charged like an allocation, but is no victim, lets no real ask
// replace it, and moves its application to no other state. It ends by a commit
// or by giving the room up.

#include "scheduler/apply/step_context.h"

namespace berth {

// Charges one placement of `ask`, and returns it.
Allocation& TakeRoom(const StepContext& step, Allocation& ask,
                     Placement placement, Held held);

// Makes a held allocation an ordinary one. Follow it with NoteAllocation().
void Commit(const StepContext& step, Allocation& allocation);

// Frees the room and the token of an allocation that is in no replacement, held
// or not. Returns the ask that it is pending as again, or null if it is no
// longer wanted. Follow it with NoteRelease().
Allocation* GiveUpRoom(const StepContext& step, Allocation& allocation);
// Both steps.
void CancelHold(const StepContext& step, Allocation& allocation);

// An ask of the newer dialect becomes its own allocation. One of the older
// dialect yields a new allocation for each placement, and goes with the last.

// What one placement of `ask` will be. The ask's count is left to the caller,
// who then calls DropIfSpent().
Allocation& SplitOff(Partition& partition, Allocation& ask);
void DropIfSpent(Allocation& ask, const Allocation& split);

// Gives what SplitOff() made the id that it is reported with, if it needs one.
void GiveId(const Partition& partition, Allocation& split);

// Makes what SplitOff() made pending again, which may delete it. If the sums
// cannot hold it any more, it is rejected.
// Returns the ask that it is pending as, if any. Its token goes back too.
Allocation* PutBack(const StepContext& step, Allocation& split);

}  // namespace berth

#endif  // BERTH_SCHEDULER_APPLY_HOLDS_H_
