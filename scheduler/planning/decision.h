#ifndef BERTH_SCHEDULER_PLANNING_DECISION_H_
#define BERTH_SCHEDULER_PLANNING_DECISION_H_

// What the scheduler can decide. The pointers are valid until the partition
// next changes. Where an ask stands for a gang, it is the gang's first
// placeholder, and there is a placement for each member.

#include <optional>
#include <variant>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "scheduler/model/quota.h"

namespace berth {

struct Partition;

struct PlaceAsk {
  Allocation* ask;
  Placement placement;
  bool operator==(const PlaceAsk&) const = default;
};

struct PlaceGang {
  Allocation* ask;
  std::vector<Placement> placements;
  bool operator==(const PlaceGang&) const = default;
};

struct StartGangClock {
  Application* application;
  // The placeholder that could be placed alone.
  PlaceAsk alone;
  bool operator==(const StartGangClock&) const = default;
};

struct StartReplacement {
  Allocation* ask;
  Allocation* placeholder;
  Placement placement;
  bool operator==(const StartReplacement&) const = default;
};

// Placeholders that are too small for a real ask, oldest first.
struct DropPlaceholders {
  Allocation* ask;
  std::vector<Allocation*> placeholders;
  bool operator==(const DropPlaceholders&) const = default;
};

struct ReserveRequiredNode {
  Allocation* ask;
  Placement placement;
  bool operator==(const ReserveRequiredNode&) const = default;
};

// Gets a planned reservation, or moves it to another line: that of a limit, or
// else that for nodes.
struct JoinLine {
  Allocation* ask;
  std::optional<Limit> line;
  bool operator==(const JoinLine&) const = default;
};

// What a planned reservation is to claim from now on.
struct Book {
  Allocation* ask;
  std::vector<Placement> placements;
  Booking booking;
  bool operator==(const Book&) const = default;
};

// Holders that have left their quota or could never start, in order of arrival.
struct Unreserve {
  std::vector<Allocation*> asks;
  bool operator==(const Unreserve&) const = default;
};

// There are no victims if those of other asks leave enough.
struct Preempt {
  Allocation* ask;
  std::vector<Placement> placements;
  std::vector<Allocation*> victims;
  bool operator==(const Preempt&) const = default;
};

// No victim is expected to stop any more, so the asks that wait for some give
// up their nodes.
struct EndWaits {
  bool operator==(const EndWaits&) const = default;
};

using Decision =
    std::variant<PlaceAsk, PlaceGang, StartGangClock, StartReplacement,
                 DropPlaceholders, ReserveRequiredNode, JoinLine, Book,
                 Unreserve, Preempt, EndWaits>;

// What planning has found to be in the way, so that the walk need not try again
// before something changes. None of these is seen by the shim.

// A limit, or the nodes.
struct Blocked {
  AskGroup* group;
  Obstacle obstacle;
};
struct AwaitsPredicates {
  Allocation* ask;
};
struct AwaitsPool {
  Allocation* ask;
};
// It would not fit its limits and the open nodes even if those were empty.
struct Unservable {
  AskGroup* group;
};

// It may preempt, but there is no plan within the laws.
struct NoVictims {
  AskGroup* group;
};
// A real ask cannot take the place of a placeholder yet.
struct ReplacementDelayed {
  Allocation* ask;
  // Otherwise it waits for an answer.
  bool lacks_node;
};

using Setback = std::variant<Blocked, AwaitsPredicates, AwaitsPool, Unservable,
                             NoVictims, ReplacementDelayed>;

// What came of looking at one ask or gang. The setbacks are to be noted first.
struct Plan {
  absl::InlinedVector<Setback, 2> setbacks;
  std::optional<Decision> decision;
};

// Looks at whatever is next in the order of docs/scheduling.md. Nothing if the
// partition is at rest. Calling it changes no decision, though it may
// change which setbacks are met on the way. The timers that are due must have
// fired. (planner.cc)
std::optional<Plan> PlanNext(const Partition& partition);

}  // namespace berth

#endif  // BERTH_SCHEDULER_PLANNING_DECISION_H_
