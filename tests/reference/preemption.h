#ifndef BERTH_TESTS_REFERENCE_PREEMPTION_H_
#define BERTH_TESTS_REFERENCE_PREEMPTION_H_

#include <optional>
#include <string>
#include <vector>

#include "scheduler/planning/decision.h"
#include "tests/reference/order.h"

namespace berth::reference {

// The name of a law between queues that forbids stopping `victim` for `unit`
// after those in `gone`, or "". `size` and `priority` are those that it is
// stopped for.
std::string BrokenLaw(const Unit& unit, const Resource& size, int32_t priority,
                      const Allocation& victim,
                      const std::vector<Allocation*>& gone);

// Whether `unit` could run on `nodes` once `victims`, and those that are
// leaving already, have stopped.
bool CanRun(const Unit& unit, const std::vector<Node*>& nodes,
            const std::vector<Allocation*>& victims);

std::optional<Preempt> PreemptBetweenQueues(const Partition& partition,
                                            const Unit& unit, absl::Time now);
std::optional<Preempt> PreemptForRequiredNode(const Unit& unit);

}  // namespace berth::reference

#endif  // BERTH_TESTS_REFERENCE_PREEMPTION_H_
