#ifndef BERTH_SCHEDULER_CARRY_OUT_H_
#define BERTH_SCHEDULER_CARRY_OUT_H_

#include "scheduler/decision.h"
#include "scheduler/partition.h"

namespace berth {

// Changes the books as `decision` says, and tells the shim.
void CarryOut(const Step& step, const Decision& decision);

}  // namespace berth

#endif  // BERTH_SCHEDULER_CARRY_OUT_H_
