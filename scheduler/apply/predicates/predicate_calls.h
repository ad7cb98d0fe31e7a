#ifndef BERTH_SCHEDULER_APPLY_PREDICATES_PREDICATE_CALLS_H_
#define BERTH_SCHEDULER_APPLY_PREDICATES_PREDICATE_CALLS_H_

// What is put to a shim that has predicates. A question covers the nodes that a
// decision has chosen and, for an ask that has been refused, a growing batch of
// others, so that n nodes cost about log n round trips.

#include <vector>

#include "scheduler/apply/step_context.h"
#include "scheduler/model/checkpoint.h"
#include "scheduler/planning/decision.h"

namespace berth {

// For allocations that hold their room: one, or a gang.
void Propose(const StepContext& step, const std::vector<Allocation*>& members);

// What is to become of a placement that the shim must agree to.
enum class Readiness {
  kNow,
  // The ask waits for an answer, and the walk goes on.
  kSuspended,
  // An ask of higher priority may yet need the node, so the walk must wait.
  kStall,
};
Readiness CheckReadiness(const StepContext& step, Allocation& ask,
                         const std::vector<Placement>& placements);

// False while too many questions about preempting are open.
bool MayAskAboutPreempting(Partition& partition);

// Each of these returns false if the decision may go ahead. Otherwise it has
// asked, and the ask waits for the answer.
bool AskBeforeStartingClock(const StepContext& step, const PlaceAsk& alone);
bool AskBeforeReplacing(const StepContext& step,
                        const StartReplacement& decision);
// If it may go ahead, it gains any further victims that the shim has named.
bool AskBeforePreempting(const StepContext& step, Preempt& decision);

// The shim cannot see a reservation, so that is made first and ended on a no.
void AskAfterReserving(const StepContext& step, Allocation& holder);

// Answers. (answers.cc)

// Returns false unless it is the answer to the partition's oldest call. It
// commits or undoes a proposal, or notes what a question has found. Indices
// that are out of range are ignored, but for that of a last victim, which is a
// refusal.
bool HandleAnswer(const StepContext& step, const ShimAnswer& answer);

// When no more answers will come: frees all the room that is held for them.
void AbandonPredicateCalls(const StepContext& step);

// For a held allocation whose node is being removed. If the shim has yet to
// answer for it, its ask waits for that. Follow it with NoteRelease().
void EvictHold(const StepContext& step, Allocation& allocation);

// A member of a proposal that another instance has made. It has an allocation
// that is held for the shim, an orphan, or neither.
struct RestoredMember {
  Allocation* allocation = nullptr;
  bool released = false;
  OrphanRecord* orphan = nullptr;
};
// Awaits the answer to that proposal. Ids must come in ascending order.
void ReopenProposal(Partition& partition, uint64_t id,
                    const std::vector<RestoredMember>& members);

}  // namespace berth

#endif  // BERTH_SCHEDULER_APPLY_PREDICATES_PREDICATE_CALLS_H_
