#ifndef BERTH_SCHEDULER_PLANNING_RESERVING_H_
#define BERTH_SCHEDULER_PLANNING_RESERVING_H_

#include "absl/types/span.h"
#include "scheduler/books/partition.h"
#include "scheduler/planning/decision.h"

namespace berth {

// Who gets a planned reservation, and what it claims. The first two add a
// decision or a setback to `plan` if there is something to do, and return
// whether they have.

// Before `later` is placed at `placements`: an earlier head that would thereby
// lose something that it lacks joins a line.
bool ProtectOvertaken(const Partition& partition, const AskGroup& later,
                      absl::Span<const Placement> placements, Plan& plan);

// When nothing else can be done: the first head that lacks nodes joins that
// line, if it would be the first there.
bool ReserveForFirst(const Partition& partition, Plan& plan);

// For a reservation whose booking is out of date.
Decision Review(const Partition& partition, const Reservation& reservation);

}  // namespace berth

#endif  // BERTH_SCHEDULER_PLANNING_RESERVING_H_
