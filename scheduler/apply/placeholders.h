#ifndef BERTH_SCHEDULER_APPLY_PLACEHOLDERS_H_
#define BERTH_SCHEDULER_APPLY_PLACEHOLDERS_H_

// Placeholders: how long they may wait, and the handshake by which a real ask
// takes the place of one. Berth releases the placeholder, the shim confirms,
// and Berth places the real ask.

#include "absl/time/time.h"
#include "scheduler/apply/step_context.h"

namespace berth {

// For an application that arrives at `now`.
void SetTimeoutTerms(Application& application, const GangTerms& terms,
                     absl::Time now);

// Has the clock run out no later than one timeout from now.
void RunGangClock(const StepContext& step, Application& application);
// When Berth has placed all of a gang. That gives it a whole timeout.
void NoteGangPlaced(const StepContext& step, Application& application);

// Releases, with TIMEOUT, each placeholder that is not being released already.
void ReleasePlaceholders(const StepContext& step, Application& application);

void FireGangTimers(const StepContext& step);

void BeginReplacement(const StepContext& step, Allocation& ask,
                      Allocation& placeholder, Placement placement);

// Deletes the placeholder, without a word to the shim, and places its partner.
void FinishReplacement(const StepContext& step, Allocation& placeholder);

// Parts a real ask from its placeholder, which is still being released. The ask
// is then on no books: make it pending, place it or delete it.
void BreakOffReplacement(Partition& partition, Allocation& ask);

// The same, and the ask is pending again. It may be deleted, as by PutBack().
void UndoReplacement(const StepContext& step, Allocation& ask);

}  // namespace berth

#endif  // BERTH_SCHEDULER_APPLY_PLACEHOLDERS_H_
