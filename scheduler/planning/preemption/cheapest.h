#ifndef BERTH_SCHEDULER_PLANNING_PREEMPTION_CHEAPEST_H_
#define BERTH_SCHEDULER_PLANNING_PREEMPTION_CHEAPEST_H_

#include <optional>
#include <vector>

#include "scheduler/planning/preemption/laws.h"

namespace berth {

struct VictimChoice {
  std::vector<Victim> victims;
  VictimCost cost;
};

// How much of the lack stopping `victim` makes up for.
int64_t ReliefOf(const Victim& victim, const Lack& lack);

// The cheapest set of `candidates` that makes up for all `lacks`, and that
// `surplus` allows if there is one; or nothing. The search is exact within
// about a thousand steps. Past those it returns the best so far, less the
// victims that this can do without.
std::optional<VictimChoice> ChooseCheapest(std::vector<Victim> candidates,
                                           const Lacks& lacks,
                                           Surplus* surplus);

}  // namespace berth

#endif  // BERTH_SCHEDULER_PLANNING_PREEMPTION_CHEAPEST_H_
