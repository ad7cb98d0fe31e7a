#ifndef BERTH_SCHEDULER_BOOKS_RESERVATIONS_H_
#define BERTH_SCHEDULER_BOOKS_RESERVATIONS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "scheduler/books/backlog/backlog.h"
#include "scheduler/books/claims.h"
#include "scheduler/books/recorder.h"

namespace berth {

class Ledger;
class Notifier;

// A partition's reservations: it makes and ends them, and finds those whose
// time or quota has run out. It chooses no nodes.
class Reservations {
 public:
  Reservations(Backlog& backlog, Claims& claims, Ledger& ledger,
               Recorder& recorder, const Notifier& notifier, ChangeLog& changes)
      : backlog_(backlog),
        claims_(claims),
        ledger_(ledger),
        recorder_(recorder),
        notifier_(notifier),
        changes_(changes) {}

  // For `ask`, or for its whole gang, in place of what it holds. `reason` is
  // not kPlanned. With `waits_until`, it has preempted.
  void Make(Allocation& ask, ReservationReason reason,
            std::vector<Placement> placements,
            std::optional<absl::Time> waits_until = std::nullopt);
  // Puts `ask`, or its gang, in that line. If it has no planned reservation
  // yet, it gets one in place of its cohort's.
  void Join(Allocation& ask, std::optional<Limit> line);
  // The same for one that has none, and has stood in that line from `since` on.
  // It comes after all others of its priority, and ends none of them.
  Reservation& Append(Allocation& ask, std::optional<Limit> line,
                      Seconds since);
  // For a planned one. Others lose the nodes that it takes from them.
  void Book(Reservation& reservation, std::vector<Placement> placements,
            Booking booking);
  // It keeps its turn, and books again at once.
  void GiveUpNodes(Reservation& reservation);
  // The turn that `group` has, or would get.
  Turn TurnOf(const AskGroup& group) const;
  void End(Reservation& reservation);

  // Ends those on `node` that are not for a required node.
  void ClearForPinned(Node& node);
  // Leaves nothing reserved on it. A planned reservation books again.
  void Vacate(Node& node);
  // Has the walk try the node's holders again.
  void RetryHolders(const Node& node);

  // Ends those that the node can no longer serve.
  void On(NodeUpdated change);
  void On(RoomFreed change) { RetryHolders(change.node); }
  void On(QuotaTaken change);
  void On(LeafLimitsChanged change) { NoteTighter({&change.leaf}); }

  // The first asks, in order of arrival, of the holders that a limit on running
  // applications now refuses, and of those of a required node that have left
  // their quota. None of them waits for victims.
  std::vector<Allocation*> FindOutOfQuota() const;
  // Call this with -1 before accounts are opened anew, and with 1 after.
  void ListAll(int sign);

  // Ends the waits for victims that are over by `now`.
  void EndWaits(absl::Time now);
  bool any_waits() const { return !waits_.empty(); }
  // InfiniteFuture() if there is none.
  absl::Time NextDeadline() const;

  size_t size() const { return all_.size(); }

 private:
  // `sign` is 1 to enter the reservation and -1 to strike it.
  void Enter(Reservation& reservation, int sign);
  void List(Reservation& reservation, int sign);

  void NoteTighter(Limit limit);
  Reservation& Add(Allocation& ask, ReservationReason reason);
  // Calls `change` on a planned one, and keeps the books true.
  template <typename Change>
  void Alter(Reservation& reservation, const Change& change);

  Backlog& backlog_;
  Claims& claims_;
  Ledger& ledger_;
  Recorder& recorder_;
  const Notifier& notifier_;
  ChangeLog& changes_;
  uint64_t made_ = 0;
  absl::flat_hash_map<uint64_t, std::unique_ptr<Reservation>> all_;
  absl::btree_map<std::pair<absl::Time, uint64_t>, Reservation*> waits_;

  // The limits that have come to allow less since they were last found to
  // refuse no holder. Each has holders, which keep it alive.
  mutable absl::flat_hash_map<const Holders*, Limit> tighter_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_RESERVATIONS_H_
