#ifndef BERTH_SCHEDULER_BOOKS_RETRY_ROUNDS_H_
#define BERTH_SCHEDULER_BOOKS_RETRY_ROUNDS_H_

#include <cstdint>

#include "absl/time/time.h"
#include "scheduler/books/changes.h"

namespace berth {

// When to repeat the attempts that almost any change could help, and that no
// summary can rule out: preemptions, gangs of mixed shapes, and replacements
// that need another node. They are repeated together, in rounds, and only after
// a change, so that their cost does not grow with the rate of events.
class RetryRounds {
 public:
  explicit RetryRounds(absl::Duration interval) : interval_(interval) {}

  void NoteChange() { ++changes_; }
  uint64_t changes() const { return changes_; }
  void On(NodeChanged /*change*/) { NoteChange(); }
  void On(RunningChanged /*change*/) { NoteChange(); }
  void On(QuotaFreed /*change*/) { NoteChange(); }
  void On(LeafLimitsChanged /*change*/) { NoteChange(); }
  // A round that is still being worked through puts off the next, which would
  // else keep the walk from ever reaching later asks.
  void NoteRetry(absl::Time now) { busy_at_ = now; }

  // InfiniteFuture() while nothing has changed.
  absl::Time NextRound() const {
    return changes_ > seen_ ? busy_at_ + interval_ : absl::InfiniteFuture();
  }
  void StartRound(absl::Time now) {
    seen_ = changes_;
    busy_at_ = now;
  }

 private:
  absl::Duration interval_;
  uint64_t changes_ = 0;
  // As of the last round.
  uint64_t seen_ = 0;
  absl::Time busy_at_ = absl::InfinitePast();
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_RETRY_ROUNDS_H_
