#ifndef BERTH_SCHEDULER_MODEL_RESERVATION_H_
#define BERTH_SCHEDULER_MODEL_RESERVATION_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/time/time.h"
#include "scheduler/model/ask_group.h"
#include "scheduler/model/change_log.h"
#include "scheduler/model/node.h"
#include "scheduler/model/run_time.h"
#include "scheduler/model/usage_timeline.h"

namespace berth {

struct Account;
struct Queue;

// A queue's own maximum and count or, with an account, those of a user or group
// in that queue. quota.h answers questions about it.
struct Limit {
  Queue* queue = nullptr;
  Account* account = nullptr;

  bool operator==(const Limit&) const = default;
};

enum class ReservationReason : uint8_t {
  // It is the first that is blocked in its cohort. It stands in a line, and
  // when its turn comes it claims amounts from a time on.
  kPlanned,
  // It keeps its size free on that node.
  kRequiredNode,
  // Victims were stopped for it, between queues.
  kPreemption,
};

// A planned reservation's place in any line.
struct Turn {
  // Taken from a scavenger's priority, to put it below all others.
  static constexpr int64_t kScavenger = int64_t{1} << 32;

  // As root's children show it. The higher goes first.
  int64_t priority = 0;
  // The reservation's own.
  uint64_t number = 0;

  bool operator<(const Turn& other) const {
    return std::tie(other.priority, number) < std::tie(priority, other.number);
  }
};

// What a planned reservation claims besides its nodes, and from when.
struct Booking {
  // It claims its size under each of these.
  std::vector<Limit> limits;
  // Its claims on nodes go by the ends that were expected at this time.
  Seconds made_at = 0;
  // When it fits, if work ends as expected.
  Seconds start = 0;
  // Its first start plus its patience. Unset until it has claimed something.
  std::optional<Seconds> deadline;
  // The claims begin here. Work that ends by then may borrow the room.
  Seconds horizon = 0;
  // When to book again, where 0 is at once; or sooner, once Claims::ends() has
  // reached the second.
  Seconds review_at = 0;
  uint64_t review_after_ends = 0;
  // Whether it had its turn on the nodes, but those before it left it none.
  bool crowded_out = false;

  // Whether placed work is expected to have left its node by the horizon.
  bool CountsOn(const RunTime& work) const {
    return ExpectationOf(work).EndAfter(made_at) <= horizon;
  }
  bool operator==(const Booking&) const = default;
};

// What is kept for one ask or one gang.
struct Reservation {
  // Unique in the partition.
  uint64_t number = 0;
  AskGroup* group = nullptr;
  ReservationReason reason = ReservationReason::kPlanned;
  // One for each member, in ask order. A gang may have a node more than once.
  // Empty for a planned one that claims no nodes.
  std::vector<Placement> placements;
  // The sum of its members.
  Resource size;
  // Set if it has preempted: when it stops waiting for the victims. Until then
  // its nodes are closed, and its size is promised to it, at its queues, user,
  // group and nodes.
  std::optional<absl::Time> waits_until;

  // The rest is for planned ones.

  Turn turn;
  Seconds since = 0;
  // The limit in whose line it stands. Unset in the line for nodes.
  std::optional<Limit> line;
  Booking booking;
  // NodeIndex keeps this: what the claimed nodes have free, in node order.
  SummaryTree<NodeClaim, Supply> nodes;

  RecordHook record;

  bool planned() const { return reason == ReservationReason::kPlanned; }
};

using Line = absl::btree_map<Turn, Reservation*>;

// The reservations under one queue, user or group.
struct Holders {
  // Those for a required node, which end if the limit comes to refuse them: by
  // type, then from the largest amount of it down, then by number; and those of
  // applications that have yet to start, by number.
  absl::btree_map<std::tuple<TypeId, int64_t, uint64_t>, Reservation*>
      by_amount;
  absl::btree_map<uint64_t, Reservation*> unstarted;

  // The planned ones that wait for room here, that claim some, and whose
  // applications have yet to start.
  Line waiting;
  Line claiming;
  Line starting;
  // Made when a claim needs it, and dropped when keeping it up has cost more
  // than making it again would.
  std::unique_ptr<UsageTimeline> timeline;
  int64_t timeline_cost = 0;
  int64_t changes_since_use = 0;
};

// Null unless the group has a planned reservation.
inline const Reservation* PlannedFor(const AskGroup& group) {
  return group.reservation != nullptr && group.reservation->planned()
             ? group.reservation
             : nullptr;
}

inline bool HasReservedNodes(const AskGroup& group) {
  return group.reservation != nullptr && !group.reservation->placements.empty();
}

// Whether it takes asks that have not reserved it: it does not drain, and no
// ask waits for victims on it.
bool IsOpen(const Node& node);
// What an open node offers to work that may borrow from its claim: its free
// room, less what is kept for the asks that require it. Never negative.
Room LendableRoom(const Node& node);
// What it offers to all work: that, less what its claim needs.
Room SpareRoom(const Node& node);

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_RESERVATION_H_
