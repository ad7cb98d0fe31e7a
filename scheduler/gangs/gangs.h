#ifndef BERTH_SCHEDULER_GANGS_GANGS_H_
#define BERTH_SCHEDULER_GANGS_GANGS_H_

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "scheduler/asks/backlog.h"
#include "scheduler/gangs/gang.h"
#include "scheduler/reservations/reservations.h"

namespace berth {

// Keeps the Gang of each application true as placeholders and real asks come
// and go, and knows which task group can start a replacement and which gang's
// clock runs out next. It decides nothing.
class Gangs {
 public:
  Gangs(Backlog& backlog, Reservations& reservations)
      : backlog_(backlog), reservations_(reservations) {}

  // The Ledger calls these, for allocations with a task group, and then
  // refreshes the application in the backlog.

  // Before `ask.remaining` changes by `change`. Returns the role that the ask
  // has in the backlog if it is new there.
  Role NotePending(Allocation& ask, int32_t change);
  // `sign` is 1 when a placeholder is charged and -1 when it is uncharged.
  static void NotePlaced(const Allocation& placeholder, int sign);
  // 1 when it becomes one that a real ask may replace, -1 when it stops.
  void NoteIdle(Allocation& placeholder, int sign);
  // Likewise for being held.
  void NoteHeld(const Allocation& placeholder, int sign);

  // The first real ask that has a placeholder and is not stranded, or null.
  Allocation* NextToReplace() const;
  // Passes over `ask` until RetryStranded() or a new placeholder.
  void Strand(Allocation& ask);
  void Unstrand(Allocation& ask);
  bool has_stranded() const { return !with_stranded_.empty(); }
  void RetryStranded();

  // Starts, moves or stops the application's clock.
  void SetDeadline(Application& application,
                   std::optional<absl::Time> deadline);
  // The application whose clock has run out by `now`, or null.
  Application* FindOverdue(absl::Time now) const;
  // InfiniteFuture() if there is none.
  absl::Time NextDeadline() const;

 private:
  void Unstrand(TaskGroup& group);
  void Update(TaskGroup& group);

  Backlog& backlog_;
  Reservations& reservations_;
  absl::btree_map<AskRank, TaskGroup*> ready_;
  absl::flat_hash_set<TaskGroup*> with_stranded_;
  // By deadline, then by arrival.
  absl::btree_map<std::pair<absl::Time, uint64_t>, Application*> clocks_;
};

// That of an allocation which names one. Made if need be, with the Gang.
TaskGroup& TaskGroupOf(const Allocation& allocation);

}  // namespace berth

#endif  // BERTH_SCHEDULER_GANGS_GANGS_H_
