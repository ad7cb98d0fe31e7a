#ifndef BERTH_SCHEDULER_BOOKS_RESERVATIONS_H_
#define BERTH_SCHEDULER_BOOKS_RESERVATIONS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "scheduler/books/backlog/backlog.h"
#include "scheduler/books/recorder.h"

namespace berth {

class Ledger;
class Notifier;

// A partition's reservations: it makes and ends them, and finds those whose
// time or quota has run out. It chooses no nodes.
class Reservations {
 public:
  Reservations(Backlog& backlog, Ledger& ledger, Recorder& recorder,
               const Notifier& notifier)
      : backlog_(backlog),
        ledger_(ledger),
        recorder_(recorder),
        notifier_(notifier) {}

  // For `ask`, or for its whole gang, in place of what it holds. With
  // `waits_until`, it has preempted.
  void Make(Allocation& ask, ReservationReason reason,
            std::vector<Placement> placements,
            std::optional<absl::Time> waits_until = std::nullopt);
  void End(Reservation& reservation);

  // Ends those on `node` that are not for a required node.
  void ClearForPinned(Node& node);
  // Has the walk try the node's holders again.
  void RetryHolders(const Node& node);

  // Ends those that the node can no longer serve.
  void On(NodeUpdated change);
  void On(RoomFreed change) { RetryHolders(change.node); }
  void On(QuotaTaken change);
  void On(LeafLimitsChanged change) { NoteTighter(change.leaf); }

  // The first asks of the holders that have left their quota and wait for no
  // victims, in order of arrival.
  std::vector<Allocation*> FindOutOfQuota() const;
  // Call this with -1 before accounts are opened anew, and with 1 after.
  void ListAll(int sign);

  // Ends the waits for victims that are over by `now`.
  void EndWaits(absl::Time now);
  bool any_waits() const { return !waits_.empty(); }
  // InfiniteFuture() if there is none.
  absl::Time NextDeadline() const;

  // Whether a gang holds reservations that it has not preempted for.
  bool gang_holds() const { return gang_ != nullptr; }
  size_t size() const { return all_.size(); }

 private:
  // `sign` is 1 to enter the reservation and -1 to strike it.
  void Enter(Reservation& reservation, int sign);
  void List(Reservation& reservation, int sign);

  void NoteTighter(Queue& queue);

  Backlog& backlog_;
  Ledger& ledger_;
  Recorder& recorder_;
  const Notifier& notifier_;
  uint64_t made_ = 0;
  absl::flat_hash_map<uint64_t, std::unique_ptr<Reservation>> all_;
  absl::btree_map<std::pair<absl::Time, uint64_t>, Reservation*> waits_;
  Reservation* gang_ = nullptr;
  // The limits that have come to allow less since they were last found to
  // refuse no holder. Each has holders, which keep it alive.
  mutable absl::flat_hash_set<Queue*> tighter_queues_;
  mutable absl::flat_hash_set<Account*> tighter_accounts_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_RESERVATIONS_H_
