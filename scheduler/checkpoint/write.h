#ifndef BERTH_SCHEDULER_CHECKPOINT_WRITE_H_
#define BERTH_SCHEDULER_CHECKPOINT_WRITE_H_

#include "scheduler/books/partition.h"
#include "scheduler/model/checkpoint.h"

namespace berth {

// Puts the records of all that has changed in the partition. Returns false if
// the sink filled up first.
bool WriteChanges(Partition& partition, RecordSink& sink);

}  // namespace berth

#endif  // BERTH_SCHEDULER_CHECKPOINT_WRITE_H_
