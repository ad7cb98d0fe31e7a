#ifndef BERTH_SCHEDULER_DECIDE_H_
#define BERTH_SCHEDULER_DECIDE_H_

#include <cstdint>

#include "scheduler/partition.h"

namespace berth {

// Makes the partition's next decisions, in at most `steps` steps of logarithmic
// time: each places an ask or parks one. Returns whether none is left to make.
bool Decide(const Step& step, int64_t steps);

}  // namespace berth

#endif  // BERTH_SCHEDULER_DECIDE_H_
