#ifndef BERTH_TESTS_REFERENCE_SCHEDULER_H_
#define BERTH_TESTS_REFERENCE_SCHEDULER_H_

#include <optional>

#include "scheduler/books/partition.h"
#include "scheduler/planning/decision.h"
#include "tests/reference/order.h"

// A plain scheduler that follows docs/scheduling.md by sorting and scanning. It
// reads a partition's objects and their sums, which CheckInvariants() vouches
// for, and none of its indexes, summaries, stamps or timers. It takes the tiers
// and scores of GPU nodes as given. It knows no devices and no topology;
// tests/reference/machine_laws.h checks those.
namespace berth::reference {

// Whether it lacks nothing but room: it is complete, and waits for no
// placeholder.
bool IsReady(const Unit& unit);

std::optional<Decision> FindDecision(const Partition& partition,
                                     absl::Time now);

}  // namespace berth::reference

#endif  // BERTH_TESTS_REFERENCE_SCHEDULER_H_
