#ifndef BERTH_SCHEDULER_BOOKS_TIME_LIMITS_H_
#define BERTH_SCHEDULER_BOOKS_TIME_LIMITS_H_

#include <cstdint>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/time/time.h"
#include "scheduler/books/changes.h"

namespace berth {

// Times the running allocations that have a time limit, until they are asked to
// stop. One that is held joins when the hold ends, since the shim cannot stop
// what it has not started.
class TimeLimits {
 public:
  void On(AllocationEntered change) {
    Allocation& allocation = change.allocation;
    const RunTime& run_time = allocation.run_time;
    if (run_time.limit == absl::InfiniteDuration() || allocation.is_held() ||
        allocation.departure != Departure::kNone)
      return;
    const std::pair key(run_time.started + run_time.limit, allocation.arrival);
    if (change.sign > 0) {
      running_.emplace(key, &allocation);
    } else {
      running_.erase(key);
    }
  }

  // One that has run for its limit by `now`, or null.
  Allocation* FindOverdue(absl::Time now) const {
    return NextDeadline() <= now ? running_.begin()->second : nullptr;
  }
  // InfiniteFuture() if there is none.
  absl::Time NextDeadline() const {
    return running_.empty() ? absl::InfiniteFuture()
                            : running_.begin()->first.first;
  }

 private:
  // By the end of the limit, then by arrival.
  absl::btree_map<std::pair<absl::Time, uint64_t>, Allocation*> running_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_TIME_LIMITS_H_
