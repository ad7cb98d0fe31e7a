#ifndef BERTH_SCHEDULER_BOOKS_VICTIM_INDEX_H_
#define BERTH_SCHEDULER_BOOKS_VICTIM_INDEX_H_

#include <cstdint>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/time/time.h"
#include "scheduler/books/changes.h"

namespace berth {

// Where victims are to be had, and which have been taken: the leaves whose
// guarantee does not protect all their work, each leaf's allocations in victim
// order, and the victims that are expected to stop.
class VictimIndex {
 public:
  // After the leaf's usage, guarantee or policy changed.
  void Review(Queue& leaf);
  // Those for which IsPreemptible() holds, by number.
  const absl::btree_map<uint64_t, Queue*>& queues() const { return queues_; }

  void On(UsageChanged change) { Review(change.leaf); }
  void On(LeafLimitsChanged change) { Review(change.leaf); }
  void On(AllocationEntered change);

  // The leaf's own allocations that can be victims. Linear if it has not been
  // asked for in a long time. Valid until the books next change.
  static const VictimSet& VictimsIn(Queue& leaf);

  // A victim that should have stopped by `now`, or null.
  Allocation* FindOverdue(absl::Time now) const;
  // InfiniteFuture() if there is none.
  absl::Time NextDeadline() const;

 private:
  absl::btree_map<uint64_t, Queue*> queues_;
  // By when they are due, then by arrival.
  absl::btree_map<std::pair<absl::Time, uint64_t>, Allocation*> leaving_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_VICTIM_INDEX_H_
