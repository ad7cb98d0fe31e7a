#ifndef BERTH_SCHEDULER_PREEMPTION_LENDERS_H_
#define BERTH_SCHEDULER_PREEMPTION_LENDERS_H_

#include <cstdint>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/time/time.h"
#include "scheduler/asks/allocation.h"
#include "scheduler/queues/queue.h"

namespace berth {

// Where victims are to be had, and which have been taken: the leaves above
// their guarantee, each leaf's allocations in victim order, and the victims
// that are expected to stop.
class Lenders {
 public:
  // After the leaf's usage, guarantee or policy changed.
  void Review(Queue& leaf);
  // Those for which CanLend() holds, by number.
  const absl::btree_map<uint64_t, Queue*>& all() const { return lenders_; }

  // With 1 when an application's allocation is charged or has a new departure,
  // and with -1 before that ends.
  void Enter(Allocation& allocation, int sign);

  // The leaf's own allocations that can be victims. Linear if it has not been
  // asked for in a long time. Valid until the next Enter().
  static const VictimSet& VictimsIn(Queue& leaf);

  // A victim that should have stopped by `now`, or null.
  Allocation* FindOverdue(absl::Time now) const;
  // InfiniteFuture() if there is none.
  absl::Time NextDeadline() const;

 private:
  absl::btree_map<uint64_t, Queue*> lenders_;
  // By when they are due, then by arrival.
  absl::btree_map<std::pair<absl::Time, uint64_t>, Allocation*> leaving_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_PREEMPTION_LENDERS_H_
