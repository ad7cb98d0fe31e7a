#ifndef BERTH_TESTS_REFERENCE_SCHEDULER_H_
#define BERTH_TESTS_REFERENCE_SCHEDULER_H_

#include <optional>

#include "scheduler/books/partition.h"
#include "scheduler/planning/decision.h"

// A plain scheduler that follows docs/scheduling.md by sorting and scanning. It
// reads a partition's objects and their sums, which CheckInvariants() vouches
// for, and none of its indexes, summaries, stamps or timers.
namespace berth::reference {

std::optional<Decision> FindDecision(const Partition& partition,
                                     absl::Time now);

}  // namespace berth::reference

#endif  // BERTH_TESTS_REFERENCE_SCHEDULER_H_
