#ifndef BERTH_TESTS_REFERENCE_PREEMPTION_H_
#define BERTH_TESTS_REFERENCE_PREEMPTION_H_

#include <optional>
#include <vector>

#include "scheduler/planning/decision.h"
#include "tests/reference/laws.h"

namespace berth::reference {

// The types that `node` lacks for the first members, which go to `nodes`, once
// `victims` and those that are leaving already have stopped.
Types ShortOn(const Node& node, const Unit& unit,
              const std::vector<Node*>& nodes, const Victims& victims);
// Whether `unit` could then run on `nodes`.
bool CanRun(const Unit& unit, const std::vector<Node*>& nodes,
            const Victims& victims);

std::optional<Preempt> PreemptFor(const Partition& partition, const Unit& unit,
                                  absl::Time now);
std::optional<Preempt> PreemptForRequiredNode(const Partition& partition,
                                              const Unit& unit, absl::Time now);

}  // namespace berth::reference

#endif  // BERTH_TESTS_REFERENCE_PREEMPTION_H_
