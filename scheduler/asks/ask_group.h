#ifndef BERTH_SCHEDULER_ASKS_ASK_GROUP_H_
#define BERTH_SCHEDULER_ASKS_ASK_GROUP_H_

#include <cstdint>
#include <optional>
#include <tuple>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "scheduler/index/demand.h"
#include "scheduler/index/summary_tree.h"

namespace berth {

struct Allocation;
struct Application;
struct AskGroup;
struct Reservation;

// Groups that the walk passes over until they are brought back.
using Sideline = absl::flat_hash_set<AskGroup*>;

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
enum class Role : uint8_t {
  // They have one shape, so whatever blocks the first blocks them all.
  kAlike,
  // They have one shape and wait for placeholders, so the walk passes them
  // over.
  kUnderstudy,
  // One ask, with its reservation.
  kHolder,
  // One ask that the shim's predicates treat unlike others of its shape.
  kSolo,
  // The pending placeholders of a gang, which act as one.
  kGang,
};

// Pending asks of one application that the walk meets as one, at the place of
// the first. Never empty.
struct AskGroup {
  Application* application = nullptr;
  Role role = Role::kAlike;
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
  // Null unless it is set aside.
  Sideline* sideline = nullptr;
  TreeHook<AskGroup, Demand> hook;

  // The Recorder's own: when an event last said that it found no victim.
  absl::Time told_no_victim = absl::InfinitePast();

  const AskRank& rank() const { return head.first; }
  Allocation& first() const { return *head.second; }
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_ASKS_ASK_GROUP_H_
