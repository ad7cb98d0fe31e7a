#ifndef BERTH_SCHEDULER_APPLY_DECIDE_H_
#define BERTH_SCHEDULER_APPLY_DECIDE_H_

// From a plan to the books and the shim.

#include <cstdint>
#include <optional>

#include "absl/time/time.h"
#include "scheduler/apply/step_context.h"
#include "scheduler/planning/decision.h"

namespace berth {

// Fires the timers that are due, and finds decisions and acts on them, for at
// most `steps` plans. Returns whether nothing is left to do for now.
bool Decide(const StepContext& step, int64_t steps);
// When the partition next has something to do; InfiniteFuture() if never.
absl::Time NextDeadline(const Partition& partition);

// Plans, and notes each plan's setbacks, until one has a decision. Each plan is
// taken from `steps`. Nothing, with steps left, if there is none to make.
std::optional<Decision> NextDecision(Partition& partition, absl::Time now,
                                     int64_t& steps);

// Acting on a decision. (carry_out.cc)

// Carries the decision out, or first asks for the token and the shim's consent
// that it needs. Returns false if nothing may be decided before the shim has
// answered something.
bool StartOn(const StepContext& step, Decision& decision);
// These go on with, or undo, what waited for a token.
void HandleTokenAnswer(const StepContext& step, const TokenAnswer& answer);
void FireTokenTimers(const StepContext& step);

// Changes the books as `decision` says, and tells the shim.
void CarryOut(const StepContext& step, const Decision& decision);

// Tells the shim, once each, of the asks that lack only a node, for as long as
// the sum of such asks is within the limits of their queues, users and groups.
// That is what an autoscaler may usefully add nodes for. Visits all that is
// pending. (unschedulable.cc)
void ReportUnschedulable(const StepContext& step);

}  // namespace berth

#endif  // BERTH_SCHEDULER_APPLY_DECIDE_H_
