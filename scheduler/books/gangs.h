#ifndef BERTH_SCHEDULER_BOOKS_GANGS_H_
#define BERTH_SCHEDULER_BOOKS_GANGS_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "scheduler/books/reservations.h"

namespace berth {

// Keeps the Gang of each application true as placeholders and real asks come
// and go, and knows which task group can start a replacement and which gang's
// clock runs out next. It decides nothing.
class Gangs {
 public:
  Gangs(Backlog& backlog, Reservations& reservations, ChangeLog& changes)
      : backlog_(backlog), reservations_(reservations), changes_(changes) {}

  // The Ledger calls these, for allocations with a task group, and then
  // refreshes the application in the backlog.

  // Before `ask.remaining` changes by `change`. Returns the kind that the ask
  // has in the backlog if it is new there.
  GroupKind NotePending(Allocation& ask, int32_t change);
  // `sign` is 1 when it is charged and -1 when it is uncharged.
  void NotePlaced(const Allocation& member, int sign);
  // Likewise when a placeholder begins or ceases to be held.
  void NoteHeld(const Allocation& placeholder, int sign);
  void On(AllocationEntered change);
  void On(NodeUpdated /*change*/) { nodes_changed_ = true; }
  void On(NodeRemoved /*change*/) { nodes_changed_ = true; }

  // The first real ask that has a placeholder and is not delayed, or null.
  Allocation* NextToReplace() const;
  // Passes over `ask` until RetryDelayed() or a new placeholder.
  void DelayReplacement(Allocation& ask);
  void ResumeReplacement(Allocation& ask);
  bool has_delayed() const { return !with_delayed_.empty(); }
  void RetryDelayed();

  // Starts, moves or stops the application's clock. InfiniteFuture() lasts
  // until the gang's members change.
  void SetDeadline(Application& application,
                   std::optional<absl::Time> deadline);
  // The application whose clock has run out by `now`, or null.
  Application* FindOverdue(absl::Time now) const;
  // Those without a finite deadline, a while after the nodes have changed,
  // since they may no longer fit. Call it after every change.
  std::vector<Application*> TakeDueForReview(absl::Time now);
  // InfiniteFuture() if there is none.
  absl::Time NextDeadline() const;

 private:
  // 1 when it becomes one that a real ask may replace, -1 when it stops.
  void NoteIdle(Allocation& placeholder, int sign);
  void EndOpenWait(Application& application);
  void ResumeAll(TaskGroup& group);
  void Update(TaskGroup& group);

  Backlog& backlog_;
  Reservations& reservations_;
  ChangeLog& changes_;
  absl::btree_map<AskRank, TaskGroup*> ready_;
  absl::flat_hash_set<TaskGroup*> with_delayed_;
  // By deadline, then by arrival.
  absl::btree_map<std::pair<absl::Time, uint64_t>, Application*> clocks_;
  bool nodes_changed_ = false;
  absl::Time review_at_ = absl::InfiniteFuture();
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_GANGS_H_
