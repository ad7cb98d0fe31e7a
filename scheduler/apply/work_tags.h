#ifndef BERTH_SCHEDULER_APPLY_WORK_TAGS_H_
#define BERTH_SCHEDULER_APPLY_WORK_TAGS_H_

// The tags by which a shim says what has become of running work. Unlike all
// others, they are read from each replay of a key and not only the first.

#include "scheduler/apply/step_context.h"

namespace berth {

// For an allocation that is placed and not held, with the details and traits of
// the entry that has just replayed it. The details may be null.
void ApplyWorkTags(const StepContext& step, Allocation& allocation,
                   const AskDetails* details, const AskTraits& traits);

}  // namespace berth

#endif  // BERTH_SCHEDULER_APPLY_WORK_TAGS_H_
