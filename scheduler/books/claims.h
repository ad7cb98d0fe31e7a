#ifndef BERTH_SCHEDULER_BOOKS_CLAIMS_H_
#define BERTH_SCHEDULER_BOOKS_CLAIMS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "scheduler/books/backlog/backlog.h"
#include "scheduler/books/changes.h"
#include "scheduler/books/node_index.h"
#include "scheduler/model/quota.h"

namespace berth {

class Notifier;

// The planned reservations of a partition: the lines that they stand in, what
// they claim on nodes and under limits, and whom that holds back. It chooses no
// nodes and no times.
//
// A holder stands in the line of the first limit that lacks its room, or else
// in the line for nodes. The first of each line claims what it waits for. Turns
// only come nearer, unless a higher priority joins, so every holder is first in
// the end.
class Claims {
 public:
  // How far down the line for nodes a holder may be, and still claim some.
  static constexpr size_t kMostOnNodes = 16;

  Claims(const Queue& root, const Backlog& backlog, NodeIndex& node_index,
         const Notifier& notifier)
      : root_(root),
        backlog_(backlog),
        node_index_(node_index),
        notifier_(notifier) {}

  // For Reservations: with -1 before a planned one changes or ends, and with 1
  // after it is made or has changed.
  void Enter(Reservation& reservation, int sign);
  // For the Ledger: with 1 for placed work that has been charged or has a new
  // expectation, and with -1 before that ends.
  void NoteWork(const Allocation& allocation, int sign);
  void NoteEnd() { ++ends_; }
  void NoteHolderStarts() { holder_started_at_ = now(); }

  void On(QuotaFreed change) { NoteLooser(change.application); }
  void On(RunningChanged change) { NoteLooser(change.application); }
  void On(LeafLimitsChanged change) { NoteLooser(Limit{&change.leaf}); }
  void On(CapacityChanged /*change*/) { nodes_line_changed_ = true; }

  // The present, as plans count it.
  Seconds now() const { return absl::ToUnixSeconds(backlog_.now()); }
  // How many allocations have ended so far.
  uint64_t ends() const { return ends_; }
  // When a holder was last placed; -1 if never.
  Seconds holder_started_at() const { return holder_started_at_; }
  // Null if that line is empty.
  const Reservation* FirstForNodes() const {
    return nodes_line_.empty() ? nullptr : nodes_line_.begin()->second;
  }
  // The first does, and after it one of each other leaf, while together those
  // want at most a tenth of each type.
  bool HasTurnOnNodes(const Reservation& reservation) const;
  // One whose booking is out of date, or null.
  Reservation* NextToBook() const;
  // InfiniteFuture() if there is none.
  absl::Time NextDeadline() const;

  // The first limit that `group` must wait for, if its turn is `turn`; nothing
  // if it need only wait for nodes.
  std::optional<Limit> FindLine(const AskGroup& group, Turn turn) const;
  // When the limit is expected to have room for `size`.
  Seconds FindStart(Limit limit, const Resource& size) const;

  // Whether `group` may take what `claimer` claims: it is the holder, or ends
  // in time, or outranks it.
  bool MayBorrow(const AskGroup& group, const Reservation& claimer) const;
  // Those that claim nodes and lend to it, its own first.
  Lenders LendersOf(const AskGroup& group) const;
  // The first claim on a limit that keeps `group` from having `size` more.
  std::optional<Obstacle> Check(const AskGroup& group,
                                const Resource& size) const {
    return count_ == 0 ? std::nullopt : CheckLimits(group, size);
  }

 private:
  void EnterNodes(Reservation& reservation, int sign);
  void NoteLooser(Limit limit);
  void NoteLooser(const Application& application);
  // Calls `visit` with each of the first in the line for nodes, and whether it
  // has its turn, until `visit` returns false.
  template <typename Visit>
  void ForEachNearFront(const Visit& visit) const;
  std::optional<Obstacle> CheckLimits(const AskGroup& group,
                                      const Resource& size) const;
  // Whether `size` would take what the claim needs of the limit's headroom.
  std::optional<Obstacle> CheckClaim(Limit limit, const Reservation& claimer,
                                     const Resource& size) const;
  bool MustWaitFor(Limit limit, const AskGroup& group, Turn turn) const;
  UsageTimeline& TimelineOf(Limit limit) const;

  const Queue& root_;
  const Backlog& backlog_;
  NodeIndex& node_index_;
  const Notifier& notifier_;

  size_t count_ = 0;
  uint64_t ends_ = 0;
  Seconds holder_started_at_ = -1;
  Line nodes_line_;
  absl::btree_map<std::pair<Seconds, Turn>, Reservation*> reviews_;
  // What has changed since NextToBook() last found nothing there. Each limit
  // has holders waiting, which keep it alive.
  mutable bool nodes_line_changed_ = false;
  mutable absl::flat_hash_map<const Holders*, Limit> changed_limits_;
  mutable bool any_timeline_ = false;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_CLAIMS_H_
