#ifndef BERTH_SCHEDULER_MODEL_ASK_GROUP_H_
#define BERTH_SCHEDULER_MODEL_ASK_GROUP_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "scheduler/index/summary_tree.h"
#include "scheduler/model/demand.h"
#include "scheduler/model/failures.h"
#include "scheduler/model/node_room.h"
#include "scheduler/model/run_time.h"

namespace berth {

struct Allocation;
struct Application;
struct AskGroup;
struct Reservation;

// Groups that wait for something outside the partition. The walk passes them
// over until they are resumed.
using SuspendedGroups = absl::flat_hash_set<AskGroup*>;

// An ask's place in its application: higher priority, then older, then order
// of arrival.
struct AskRank {
  int32_t priority = 0;
  absl::Time created;
  uint64_t arrival = 0;

  bool operator<(const AskRank& other) const {
    return std::tie(other.priority, created, arrival) <
           std::tie(priority, other.created, other.arrival);
  }
  bool operator==(const AskRank&) const = default;
};

// Why asks stand together.
enum class GroupKind : uint8_t {
  // They have one shape and one estimate, so whatever blocks the first blocks
  // them all.
  kSameShape,
  // They have one shape and wait for placeholders, so the walk passes them
  // over.
  kAwaitsPlaceholder,
  // One ask, with its reservation.
  kHolder,
  // One ask that the shim's predicates treat unlike others of its shape.
  kOwnPredicates,
  // The pending placeholders of a gang, which act as one.
  kGang,
};

// A group's place in the order of backfill: higher priority, then shorter, then
// as in the walk of a fifo leaf.
struct BackfillEntry {
  AskGroup* group = nullptr;
  // The first is negated.
  std::tuple<int64_t, Seconds, absl::Time, uint64_t, AskRank> key;
  TreeHook<BackfillEntry, Demand> hook;
};

// Pending asks of one application that the walk meets as one, at the place of
// the first. Never empty.
struct AskGroup {
  Application* application = nullptr;
  GroupKind kind = GroupKind::kSameShape;
  absl::btree_map<AskRank, Allocation*> asks;
  // The first of them, at hand.
  std::pair<AskRank, Allocation*> head;
  // Only of a holder or a gang. Reservations keeps it.
  Reservation* reservation = nullptr;

  // The Backlog keeps these.
  // When it last found no room and met a limit, and the round in which it last
  // failed to preempt. 0 if not since it last changed.
  Stamp unfit_at = 0;
  Stamp refused_at = 0;
  Stamp tried_in = 0;
  // When it was last found to fit its limits and the open nodes, were those
  // empty; and whether it is known not to.
  mutable Stamp servable_at = 0;
  bool unservable = false;
  // Of a gang that has failed, until its members change.
  std::shared_ptr<const GangKind> gang_kind;
  // When it is next old enough to do more.
  std::optional<std::pair<absl::Time, uint64_t>> timer;
  // Null unless it is suspended.
  SuspendedGroups* suspended_in = nullptr;
  TreeHook<AskGroup, Demand> hook;
  // While its cohort keeps that order.
  std::unique_ptr<BackfillEntry> backfill;

  // The Recorder's own: when an event last said that it found no victim.
  absl::Time told_no_victim = absl::InfinitePast();

  const AskRank& rank() const { return head.first; }
  Allocation& first() const { return *head.second; }
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_ASK_GROUP_H_
