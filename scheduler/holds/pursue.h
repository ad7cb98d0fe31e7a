#ifndef BERTH_SCHEDULER_HOLDS_PURSUE_H_
#define BERTH_SCHEDULER_HOLDS_PURSUE_H_

#include "scheduler/decision.h"
#include "scheduler/partition.h"

// Between finding a decision and carrying it out: the token and the shim's
// consent that it may need.
namespace berth {

// Carries the decision out, or starts on what must come first. Returns false if
// nothing may be decided before the shim has answered something.
bool Pursue(const Step& step, Decision& decision);

// Goes on with, or undoes, what waited for the token.
void HandleTokenAnswer(const Step& step, const TokenAnswer& answer);
void FireTokenTimers(const Step& step);

}  // namespace berth

#endif  // BERTH_SCHEDULER_HOLDS_PURSUE_H_
