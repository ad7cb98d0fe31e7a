#ifndef BERTH_SCHEDULER_PREDICATES_QUESTIONS_H_
#define BERTH_SCHEDULER_PREDICATES_QUESTIONS_H_

#include <vector>

#include "scheduler/decision.h"
#include "scheduler/partition.h"

// What is put to a shim that has predicates. A question covers the nodes that a
// decision has chosen and, for an ask that has been refused, a growing batch of
// others, so that n nodes cost about log n round trips.
namespace berth {

// For allocations that hold their room: one, or a gang.
void Propose(const Step& step, const std::vector<Allocation*>& members);

// Each of these returns false if the decision may go ahead. Otherwise it has
// asked, and the ask waits for the answer.
bool AskBeforePlacing(const Step& step, Allocation& ask,
                      const std::vector<Node*>& nodes);
bool AskBeforeReplacing(const Step& step, const StartReplacement& decision);
// If it may go ahead, it gains any further victims that the shim has named.
bool AskBeforePreempting(const Step& step, Preempt& decision);

// The shim cannot see a reservation, so that is made first and ended on a no.
void AskAfterReserving(const Step& step, const Reserve& decision);

}  // namespace berth

#endif  // BERTH_SCHEDULER_PREDICATES_QUESTIONS_H_
