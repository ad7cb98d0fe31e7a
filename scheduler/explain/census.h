#ifndef BERTH_SCHEDULER_EXPLAIN_CENSUS_H_
#define BERTH_SCHEDULER_EXPLAIN_CENSUS_H_

#include "scheduler/explain/explain.h"
#include "scheduler/partition.h"

// Why no node takes an ask, from a look at each of them.

namespace berth {

Reason TakeCensus(const Partition& partition, const Shape& shape);
Reason TakeGangCensus(const Partition& partition, const AskGroup& group);

}  // namespace berth

#endif  // BERTH_SCHEDULER_EXPLAIN_CENSUS_H_
