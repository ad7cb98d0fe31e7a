#ifndef BERTH_SCHEDULER_ASKS_OBSTACLE_H_
#define BERTH_SCHEDULER_ASKS_OBSTACLE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "scheduler/applications/application.h"
#include "scheduler/nodes/node.h"
#include "scheduler/queues/quota.h"

namespace berth {

struct Partition;

// Why an ask cannot be placed now. It says both what to tell the user and what
// to park the ask on, and is valid until the partition next changes.
struct Obstacle {
  enum class Kind {
    // A limit on running applications is reached.
    kApplicationCount,
    // A maximum has too little headroom.
    kHeadroom,
    // The ask fits no node that is open to it.
    kNoNode,
    // Nor is there one for it to reserve.
    kNoNodeToReserve,
  };

  Kind kind = Kind::kNoNode;
  // Where the limit is, and whose it is if not the queue's own.
  Queue* queue = nullptr;
  Account* account = nullptr;
  // For kHeadroom: the type that is short, and how much of it is left.
  TypeId type = {};
  int64_t headroom = 0;

  // Whether it is root's headroom, which is no quota.
  bool IsPartitionFull() const {
    return kind == Kind::kHeadroom && account == nullptr && queue->is_root();
  }
};

inline Footing FootingOf(const Allocation& ask) {
  return ask.group != nullptr && ask.group->reservation != nullptr
             ? Footing::kHolder
             : Footing::kOrdinary;
}

// The first limit that keeps `application` from having `size` more: counts,
// then maximums from the leaf up to below root, then user and group limits.
std::optional<Obstacle> CheckQuota(const Application& application,
                                   const Resource& size, Footing footing);
// The same without the maximums, which preemption can make room under.
std::optional<Obstacle> CheckLimits(const Application& application,
                                    const Resource& size);
std::optional<Obstacle> CheckRootHeadroom(Queue& root, const Resource& size,
                                          Footing footing);

// The node that `ask` would go to whatever the quota, or null: its required
// node, else one that it has reserved, else the first that admits it.
Node* FindNodeFor(Partition& partition, const Allocation& ask);

// The node that `ask` alone would go to now, or the first thing in its way:
// quota, then nodes, and last the partition total. Changes nothing that any
// decision depends on.
std::variant<Node*, Obstacle> TryAsk(Partition& partition,
                                     const Allocation& ask);

}  // namespace berth

#endif  // BERTH_SCHEDULER_ASKS_OBSTACLE_H_
