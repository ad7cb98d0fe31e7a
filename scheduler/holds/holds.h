#ifndef BERTH_SCHEDULER_HOLDS_HOLDS_H_
#define BERTH_SCHEDULER_HOLDS_HOLDS_H_

#include "scheduler/partition.h"

// The held state: an ask has taken its room, and awaits a token or the shim's
// consent. It is charged like an allocation, but is no victim, lets no real ask
// replace it, and moves its application to no other state. It ends by a commit
// or by giving the room up.
namespace berth {

// Charges one placement of `ask` to `node`, and returns it.
Allocation& TakeRoom(const Step& step, Allocation& ask, Node& node, Held held);

// Makes a held allocation an ordinary one. Follow it with NoteAllocation().
void Commit(const Step& step, Allocation& allocation);

// Frees the room and the token of an allocation that is in no replacement, held
// or not. Returns the ask that it is pending as again, or null if it is no
// longer wanted. Follow it with NoteRelease().
Allocation* GiveUpRoom(const Step& step, Allocation& allocation);
// Both steps.
void CancelHold(const Step& step, Allocation& allocation);

// For a held allocation whose node is being removed. If the shim has yet to
// answer for it, its ask waits for that. Follow it with NoteRelease().
void EvictHold(const Step& step, Allocation& allocation);

// Before an allocation is uncharged for good, or stated as running.
void EndHold(Partition& partition, Allocation& allocation);

}  // namespace berth

#endif  // BERTH_SCHEDULER_HOLDS_HOLDS_H_
