#ifndef BERTH_SCHEDULER_VIEWS_WAITING_WORK_AHEAD_H_
#define BERTH_SCHEDULER_VIEWS_WAITING_WORK_AHEAD_H_

// The pending work that stands before an ask, or may be served before it.

#include <cstdint>
#include <optional>
#include <vector>

#include "scheduler/model/allocation.h"

namespace berth {

struct Partition;

// How many places the group takes in its leaf's order. A gang takes one, and
// the asks that wait for placeholders none.
int64_t AsksInLine(const AskGroup& group);

// The places before a pending ask, or before its gang, in its own application.
int64_t CountAheadInApplication(const Allocation& ask);

inline constexpr int64_t kMostRivals = 5000;

// The pending asks, of any leaf, that could be placed before `ask` if room came
// now. Where that depends on what else fits, or on how shares move, they are
// counted in. Nothing if that takes a look at more than kMostRivals.
std::optional<std::vector<const Allocation*>> FindRivals(
    const Partition& partition, const Allocation& ask);

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_WAITING_WORK_AHEAD_H_
