#ifndef BERTH_SCHEDULER_MODEL_ASK_GROUP_H_
#define BERTH_SCHEDULER_MODEL_ASK_GROUP_H_

#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "scheduler/index/summary_tree.h"
#include "scheduler/model/demand.h"
#include "scheduler/model/node_room.h"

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
  // They have one shape, so whatever blocks the first blocks them all.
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
  // When it last found no room, found nothing to reserve, and met a limit below
  // root; and the round in which it last failed to preempt. 0 if not since it
  // last changed.
  Stamp unfit_at = 0;
  Stamp uncovered_at = 0;
  Stamp refused_at = 0;
  Stamp tried_in = 0;
  // When it is next old enough to do more.
  std::optional<std::pair<absl::Time, uint64_t>> timer;
  // Null unless it is suspended.
  SuspendedGroups* suspended_in = nullptr;
  TreeHook<AskGroup, Demand> hook;

  // The Recorder's own: when an event last said that it found no victim.
  absl::Time told_no_victim = absl::InfinitePast();

  const AskRank& rank() const { return head.first; }
  Allocation& first() const { return *head.second; }
};

// Why nodes are reserved.
enum class ReservationReason : uint8_t {
  // The partition has the room, but in fragments.
  kFragments,
  // A later ask was about to take room that this one could use. Asks of higher
  // priority may still use the nodes.
  kOvertaken,
  kRequiredNode,
  // Victims were stopped for it, between queues.
  kPreemption,
};

// The nodes that are kept for one ask or one gang.
struct Reservation {
  // Unique in the partition.
  uint64_t number = 0;
  AskGroup* group = nullptr;
  ReservationReason reason = ReservationReason::kFragments;
  // One for each member, in ask order. A gang may have a node
  // more than once.
  std::vector<Placement> placements;
  // The sum of those placements.
  Resource size;
  // Set if it has preempted: when it stops waiting for the victims. Until then
  // its size is promised to it, at its queues, user, group and nodes.
  std::optional<absl::Time> waits_until;
};

// The reservations under one queue, user or group that end if its limits come
// to refuse them.
struct Holders {
  // By type, then from the largest amount of it down, then by number.
  absl::btree_map<std::tuple<TypeId, int64_t, uint64_t>, Reservation*>
      by_amount;
  // Those of applications that have yet to start, by number.
  absl::btree_map<uint64_t, Reservation*> unstarted;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_ASK_GROUP_H_
