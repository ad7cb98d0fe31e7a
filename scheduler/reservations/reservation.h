#ifndef BERTH_SCHEDULER_RESERVATIONS_RESERVATION_H_
#define BERTH_SCHEDULER_RESERVATIONS_RESERVATION_H_

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/time/time.h"
#include "core/resource.h"

namespace berth {

struct AskGroup;
struct Node;

// Why nodes are reserved.
enum class Ground : uint8_t {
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
  Ground ground = Ground::kFragments;
  // One for each placement that it is for, in ask order. A gang may have a node
  // more than once.
  std::vector<Node*> nodes;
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

#endif  // BERTH_SCHEDULER_RESERVATIONS_RESERVATION_H_
