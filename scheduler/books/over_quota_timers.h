#ifndef BERTH_SCHEDULER_BOOKS_OVER_QUOTA_TIMERS_H_
#define BERTH_SCHEDULER_BOOKS_OVER_QUOTA_TIMERS_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/time/time.h"
#include "scheduler/books/changes.h"

namespace berth {

// Times the queues that are above their maximum and may be preempted for it.
//
// It points only to configured queues that are not draining, which nothing but
// a reload deletes.
class OverQuotaTimers {
 public:
  explicit OverQuotaTimers(ChangeLog& changes) : changes_(changes) {}

  // After a reload, which may have deleted queues.
  void Reset(Queue& root, bool enabled);
  void On(UsageChanged change);

  // Starts and cancels delays, and returns the queues whose delay has ended,
  // parents first. Each needs a change of usage to start another.
  std::vector<Queue*> TakeDue(absl::Time now);
  // InfiniteFuture() if there is none.
  absl::Time NextDeadline() const;

 private:
  void Check(Queue& queue, absl::Time now);
  void SetOverSince(Queue& queue, std::optional<absl::Time> since);

  ChangeLog& changes_;
  std::vector<Queue*> unchecked_;
  // By the end of the delay, then by number.
  absl::btree_map<std::pair<absl::Time, uint64_t>, Queue*> due_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_OVER_QUOTA_TIMERS_H_
