#ifndef BERTH_SCHEDULER_PREDICATES_ANSWERS_H_
#define BERTH_SCHEDULER_PREDICATES_ANSWERS_H_

#include "scheduler/partition.h"

namespace berth {

// The answer to the oldest case of the partition's docket. It commits or undoes
// a proposal, or notes what a question has found. Indices that are out of range
// are ignored, but for that of a last victim, which is a refusal.
void HandleAnswer(const Step& step, const ShimAnswer& answer);

// When no more answers will come: frees all the room that is held for them.
void AbandonDocket(const Step& step);

}  // namespace berth

#endif  // BERTH_SCHEDULER_PREDICATES_ANSWERS_H_
