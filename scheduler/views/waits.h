#ifndef BERTH_SCHEDULER_VIEWS_WAITS_H_
#define BERTH_SCHEDULER_VIEWS_WAITS_H_

#include <string>

#include "scheduler/partition.h"

namespace berth {

// Why a pending ask waits, for a user to read. It is the same for all asks of
// its group, and empty if the ask is about to be placed.
std::string DescribeWait(Partition& partition, const Allocation& ask);

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_WAITS_H_
