#ifndef BERTH_SCHEDULER_FORECAST_RESTORE_H_
#define BERTH_SCHEDULER_FORECAST_RESTORE_H_

#include "scheduler/apply/step_context.h"
#include "scheduler/forecast/snapshot.h"

namespace berth {

// Puts the copy on the books of a new partition, which then decides as the
// original would. Its asks need no tokens, and each allocation has an id.
//
// The pages of a copy may disagree. What names a node that is missing
// is left out. Returns false if its types or sums are more than a partition
// can hold.
bool Restore(const StepContext& step, const BooksCopy& books);

}  // namespace berth

#endif  // BERTH_SCHEDULER_FORECAST_RESTORE_H_
