#ifndef BERTH_SCHEDULER_ASKS_OBSTACLE_H_
#define BERTH_SCHEDULER_ASKS_OBSTACLE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "core/type_table.h"
#include "scheduler/applications/application.h"
#include "scheduler/asks/allocation.h"
#include "scheduler/nodes/node_index.h"

namespace berth {

// Why an ask cannot be placed now. It says both what to tell the user and what
// to park the ask on, and is valid until the partition next changes.
struct Obstacle {
  enum class Kind {
    // A limit on running applications is reached.
    kApplicationCount,
    // A maximum has too little headroom.
    kHeadroom,
    // The ask fits no schedulable node.
    kNoNode,
  };

  Kind kind = Kind::kNoNode;
  // Where the limit is, and whose it is if not the queue's own.
  Queue* queue = nullptr;
  Account* account = nullptr;
  // For kHeadroom: the type that is short, and how much of it is left.
  TypeId type = {};
  int64_t headroom = 0;
};

// The node that `ask` would go to now, or the first thing in its way: counts,
// then maximums from the leaf up, user and group limits, nodes, and last the
// partition total. Changes nothing that any decision depends on.
std::variant<Node*, Obstacle> TryAsk(const Allocation& ask, NodeIndex& nodes);

std::string Describe(const Obstacle& obstacle, const Allocation& ask,
                     const TypeTable& types);

}  // namespace berth

#endif  // BERTH_SCHEDULER_ASKS_OBSTACLE_H_
