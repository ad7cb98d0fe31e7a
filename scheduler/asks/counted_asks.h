#ifndef BERTH_SCHEDULER_ASKS_COUNTED_ASKS_H_
#define BERTH_SCHEDULER_ASKS_COUNTED_ASKS_H_

#include "scheduler/partition.h"

// An ask of the newer dialect becomes its own allocation. One of the older
// dialect yields a new allocation for each placement, and goes with the last.

namespace berth {

// What one placement of `ask` will be. The ask's count is left to the caller,
// who then calls DropIfSpent().
Allocation& SplitOff(Partition& partition, Allocation& ask);
void DropIfSpent(Allocation& ask, const Allocation& split);

// Gives what SplitOff() made the id that it is reported with, if it needs one.
void GiveId(const Partition& partition, Allocation& split);

// Makes what SplitOff() made pending again, which may delete it. If the sums
// cannot hold it any more, it is rejected.
// Returns the ask that it is pending as, if any. Its token goes back too.
Allocation* PutBack(const Step& step, Allocation& split);

}  // namespace berth

#endif  // BERTH_SCHEDULER_ASKS_COUNTED_ASKS_H_
