#ifndef BERTH_SCHEDULER_BOOKS_BACKLOG_BACKLOG_H_
#define BERTH_SCHEDULER_BOOKS_BACKLOG_BACKLOG_H_

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "scheduler/books/backlog/order.h"
#include "scheduler/books/node_index.h"
#include "scheduler/books/retry_rounds.h"
#include "scheduler/model/journal/journal.h"
#include "scheduler/model/quota.h"

namespace berth {

// A partition's pending asks, in the order of the walk, arranged so that the
// first one worth trying is found without looking at those that are blocked.
//
// It is four levels of ordered sets: queue, cohort, application, ask group.
// Blocked asks stay in them, since they still count in priorities and ties, and
// each subtree carries a Demand by which the search skips it. Waking therefore
// moves no ask: a node or a gate changes, and the summaries match again.
// docs/architecture.md has the argument in full.
class Backlog {
 public:
  // How old an ask must be to reserve.
  static constexpr absl::Duration kReserveAfter = absl::Seconds(2);

  Backlog(Queue& root, const TypeTable& types, ShapeTable& shapes,
          NodeIndex& nodes, UsageHistoryOrder& history_order, StampClock& clock,
          const RetryRounds& retries, Journal& journal)
      : root_(root),
        types_(types),
        shapes_(shapes),
        nodes_(nodes),
        history_order_(history_order),
        clock_(clock),
        retries_(retries),
        journal_(journal) {}

  // Changes. (backlog.cc)

  // Follow these, and any change to an application's usage or submission time,
  // with Refresh().
  void Add(Allocation& ask, GroupKind kind);
  void Remove(Allocation& ask);
  // Has the next Flush() move the application and each queue above it to its
  // place, once however much has changed.
  void Refresh(Application& application) {
    if (!std::exchange(application.stale, true))
      stale_applications_.push_back(&application);
  }
  // Searches do this themselves. Call it before anything else reads the order,
  // and before an application, queue or account goes.
  void Flush() {
    if (!stale_applications_.empty() || deepest_stale_ > 0) FlushStale();
  }

  // Moves a pending ask to the group of another kind.
  void Regroup(Allocation& ask, GroupKind kind);
  // The same, into a group of its own, for one that acts apart from those like
  // it. They may then follow it.
  void SingleOut(Allocation& ask, GroupKind kind);

  // Shares follow when a search needs them.
  void NoteNewUsageHistory() { ++bases_version_; }
  void On(CapacityChanged change);
  void On(LeafLimitsChanged change);

  // Takes the application out of its queue's order, until Rejoin(). Policies
  // and accounts may change only while all applications are out.
  void Withdraw(Application& application);
  void Rejoin(Application& application);
  void set_preemption_enabled(bool enabled) { preemption_enabled_ = enabled; }

  // Lets asks grow old enough to reserve and to preempt.
  void AdvanceTo(absl::Time now);
  absl::Time now() const { return now_; }
  // InfiniteFuture() if there is none.
  absl::Time NextDeadline() const;

  // Whether it may preempt, and has not failed to in this round.
  bool MayPreempt(const AskGroup& group) const {
    return group.hook.own.tried_in != kNever && group.tried_in < round_;
  }

  // Parking and waking. (parking.cc)

  // Hides `group`, and whatever else `obstacle` plainly blocks, until a change
  // that could remove the obstacle.
  void Park(AskGroup& group, const Obstacle& obstacle);
  // For a group that has just had one ask placed. If a limit has refused it
  // before, that will mostly refuse the next too, which saves a search.
  std::optional<Obstacle> ParkIfOverQuota(AskGroup& group);
  // Keeps it from preempting until the next round.
  void NoteFailedPreemption(AskGroup& group);
  // And those like it in its cohort, until something changes. Say whether a
  // claim on a limit has refused it. (failures.cc)
  void NoteNoVictimsForLikes(AskGroup& group, bool by_claim);
  // And those of its leaf that are out of reach. It calls `survey` to fill that
  // in, once the leaf has had as many failures as that `costs`.
  void NoteNoVictimsInLeaf(const AskGroup& group, int64_t costs,
                           absl::FunctionRef<void(Reach&)> survey);

  // Keeps it from reserving until the nodes or its limits change.
  void NoteUnservable(AskGroup& group);
  // Hides the group, which waits for something outside the partition.
  void Suspend(AskGroup& group, SuspendedGroups& among);
  // These also unpark. The first is for any group.
  void Resume(AskGroup& group);
  void Resume(SuspendedGroups& among);

  void On(QuotaFreed change);
  void On(RunningChanged change);
  void On(NodeUpdated change);
  void On(NodeRemoved change) { ReviewServable(change.node); }
  // Forgets why the group was blocked.
  void Unpark(AskGroup& group);
  // Forgets only that it lacked a node, as when one that it has reserved gains
  // room.
  void RetryNodes(AskGroup& group);

  // Whether StartRound() would wake anything.
  // It must be flushed.
  bool AwaitsRound() const;
  void StartRound();

  // The first of the cohort's groups that has a planned reservation, or null.
  // It must be flushed.
  static AskGroup* FindHolder(const Cohort& cohort);

 private:
  friend class BacklogWalk;
  class HeadSearch;
  class Search;

  // Whether a group's summary keeps the stamps that searches have left on it.
  enum class Marks { kKeep, kClear };

  void Refresh(AskGroup& group, Marks marks);
  Demand DemandOf(AskGroup& group);
  // Gives the group its summary in each tree that it is in.
  static void Put(AskGroup& group, const Demand& demand);
  // Whether the group's first ask has this age. If not, sets a timer.
  bool HasAged(AskGroup& group, absl::Duration age);
  void StopTimer(AskGroup& group);
  void Forget(AskGroup& group);
  // Such a group wants no room, but may still preempt.
  static bool IsRefusedHolder(const AskGroup& group) {
    const Cohort* cohort = group.application->cohort;
    return cohort != nullptr && group.suspended_in == &cohort->refused_holders;
  }
  void StopResting(AskGroup& group);

  void FlushStale();
  // Park() but for flushing first.
  void Hide(AskGroup& group, const Obstacle& obstacle);
  void NoteRefusal(SharedSelector& selector);
  void Move(Application& application);
  void Move(Queue& queue);
  void Refresh(Cohort& cohort);
  void RefreshUpFrom(Queue& queue);
  void Join(Application& application);
  void Leave(Application& application);
  void Rebase(Queue& queue);
  void Measure(Queue& queue);

  static Demand DemandInside(const Queue& queue);
  static void StopWaiting(Cohort& cohort);
  ShapeBits Refused(const Barrier& barrier) const;
  void PassThrough(const Gate& gate, Demand& demand) const;
  void Narrow(Gate& gate, const Demand& behind, const AskGroup& group,
              const Obstacle& obstacle);
  void Lower(Barrier& barrier, const Demand& behind,
             const Obstacle& obstacle) const;
  void Open(Gate& gate);
  // Follow it with a Refresh() at or below the queue.
  void OpenGate(Queue& queue);
  void Wake(Waiters& waiters);

  void ReviewServable(const Node& node);
  void ForgetUnservable(AskGroup& group);

  // backfill.cc
  static void KeepBackfill(Cohort& cohort);
  static void PutInBackfill(AskGroup& group);
  static void DropFromBackfill(AskGroup& group);
  void AddClaimBarrier(Cohort& cohort, const AskGroup& group,
                       const Obstacle& obstacle);
  // Takes out of `demand` what the barrier refuses, if it binds all of it.
  void PassThrough(const ClaimBarrier& barrier, Demand& demand) const;
  Demand BehindClaims(const Cohort& cohort, const BackfillEntry* top) const;

  // failures.cc
  Failures& NoRoomIn(Cohort& cohort) const {
    return cohort.no_room.AsOf(clock_.now() + Renumberings());
  }
  Failures& NoVictimsIn(Cohort& cohort) const {
    return cohort.no_victims.AsOf(retries_.changes() + Renumberings());
  }
  LeafReaches& ReachesIn(Queue& leaf) const {
    return leaf.preemption.reaches.AsOf(retries_.changes());
  }
  uint64_t Renumberings() const { return shapes_.bits_version() + kinds_made_; }
  void NoteNoRoomForLikes(const AskGroup& group);
  void Classify(AskGroup& gang);
  // The least estimate that may borrow no more than the group's.
  Seconds ShortestLike(const AskGroup& group) const;

  // search.cc
  // The very first group, if it is a plain one that no gate holds back, and it
  // has never lacked a node or the first node has room for it. Mostly that is
  // so, and the walk then reads no summary. Something must be pending.
  AskGroup* FindFreeFront();
  void NoteWaste(Shape& shape, int64_t steps);

  // Gives a bit to each shape in `wasteful_`.
  void GrantBits();

  Queue& root_;
  const TypeTable& types_;
  ShapeTable& shapes_;
  NodeIndex& nodes_;
  UsageHistoryOrder& history_order_;
  StampClock& clock_;
  const RetryRounds& retries_;
  Journal& journal_;
  uint64_t bases_version_ = 1;
  std::vector<Application*> stale_applications_;
  // By depth. Root is never among them.
  std::vector<std::vector<Queue*>> stale_queues_;
  size_t deepest_stale_ = 0;
  // Shapes that have wasted as much search as granting them a bit costs.
  std::vector<ShapeRef> wasteful_;

  // By their bits. The first stays empty.
  std::array<std::weak_ptr<const GangKind>, 64> gang_kinds_;
  uint64_t kinds_made_ = 0;
  // What Next() last returned, if it passed over nothing that may be overtaken.
  const AskGroup* unrivalled_ = nullptr;

  bool preemption_enabled_ = true;
  // Whether a queue has passed its guarantee, in either direction, during this
  // flush; and when one last had. That changes which claims bind whom, so it
  // wakes the cohorts that the claims of other leaves have refused.
  bool guarantee_crossed_ = false;
  Stamp guarantee_crossed_at_ = 0;
  Waiters refused_by_other_leaves_;
  // Groups that were found servable before this must be looked at again.
  Stamp capacity_changed_at_ = 1;
  absl::flat_hash_set<AskGroup*> unservable_;
  Stamp round_ = 1;
  absl::Time now_ = absl::InfinitePast();
  uint64_t timers_set_ = 0;
  absl::btree_map<std::pair<absl::Time, uint64_t>, AskGroup*> timers_;
  // Groups whose required node is unknown or too small, by its id; and gangs of
  // mixed shapes that found no nodes.
  absl::flat_hash_map<std::string, absl::flat_hash_set<AskGroup*>> pinned_;
  absl::flat_hash_set<AskGroup*> mixed_gangs_;
};

// The searches of a Backlog, which is all that planning may do with it. They
// bring summaries up to date and stamp what they find stuck, which makes later
// searches quicker and changes none of their results. (search.cc)
//
// Each returns the first group in the walk that is not known to be blocked, or
// null. It is found again until it has been acted on or parked.
class BacklogWalk {
 public:
  explicit BacklogWalk(Backlog& backlog) : backlog_(backlog) {}

  // One that may be placed, reserve its required node or preempt.
  AskGroup* Next() const { return Search(Want::kRoom); }
  // One that holds a reservation and may be placed: one that is not planned, or
  // one that is.
  AskGroup* NextHolder() const { return Search(Want::kReservedRoom); }
  AskGroup* NextPlanned() const { return Search(Want::kPlannedRoom); }

  // A cohort's head is its first group that may get a planned reservation. If
  // the cohort has one already, only a higher priority counts. (heads.cc)
  //
  // Visits the heads, by the order of their cohorts, until `visit` returns
  // false.
  void ForEachHead(absl::FunctionRef<bool(AskGroup&)> visit) const;
  // The same for those before `later`, which Next() has just returned. It skips
  // a cohort if each of its groups is within what `later` leaves on its nodes,
  // and within the unclaimed room under its limits in the queues above both.
  void ForEachRival(const AskGroup& later,
                    absl::FunctionRef<Resource()> left_on_nodes,
                    absl::FunctionRef<bool(AskGroup&)> visit) const;
  // The highest priority of a head, as root's children show it.
  std::optional<int32_t> HighestHead() const;
  // A cache, for planning. It lasts until a node or a limit changes.
  bool IsKnownServable(const AskGroup& group) const {
    return group.servable_at >= backlog_.capacity_changed_at_;
  }
  void NoteServable(const AskGroup& group) const {
    group.servable_at = backlog_.clock_.now();
  }

 private:
  AskGroup* Search(Want want) const;

  Backlog& backlog_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_BACKLOG_BACKLOG_H_
