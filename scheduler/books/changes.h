#ifndef BERTH_SCHEDULER_BOOKS_CHANGES_H_
#define BERTH_SCHEDULER_BOOKS_CHANGES_H_

// The changes that an index may hear of. An index has a public On() for each
// one that concerns it, and a place in the Notifier; whoever makes a change
// need not know who listens. Each is sent after the change, unless it says
// otherwise.

#include "scheduler/model/node.h"
#include "scheduler/model/queue.h"

namespace berth {

// Anything about a node or the work on it. An index that takes this also hears
// of the more specific ones below, where it has no On() for them.
struct NodeChanged {
  Node& node;
};
struct RoomTaken : NodeChanged {};
struct RoomFreed : NodeChanged {};
// It is new, or has another capacity, other attributes or another drain state.
struct NodeUpdated : NodeChanged {};
struct NodeReservationsChanged : NodeChanged {};
// Before it is deleted.
struct NodeRemoved : NodeChanged {};

// The sum of the nodes' capacities.
struct CapacityChanged {};

// An application's allocation has been charged or has a new departure, with a
// `sign` of 1; or that is about to end, with -1.
struct AllocationEntered {
  Allocation& allocation;
  int sign;
};

// That many more placements of an ask are pending, or fewer.
struct PendingChanged {
  const Allocation& ask;
  int32_t change;
};

// An application's allocation counts on its node from now on, with a `sign` of
// 1, or for the last time.
struct AllocationCharged {
  const Allocation& allocation;
  int sign;
};

// Of the leaf's own applications, and so of all queues above it. The first is
// sent before the change.
struct UsageWillChange {
  const Queue& leaf;
};
struct UsageChanged {
  Queue& leaf;
};
// An application's tags have changed the maximum or guarantee of its leaf.
struct LeafLimitsChanged {
  Queue& leaf;
  // Whether it has begun or ceased to limit running applications.
  bool count_toggled = false;
};

// The limits on the application's path allow less than before, or more.
struct QuotaTaken {
  const Application& application;
};
struct QuotaFreed {
  Application& application;
};
// It has begun or ceased to count as running.
struct RunningChanged {
  const Application& application;
};

// A Trial has changed a node, or has changed it back. Caches must follow, but
// nothing that waits is to be woken.
struct TrialChanged {
  Node& node;
  // Whether the node has more free room than just before.
  bool room_restored = false;
  // The application that has one victim more or less, if any.
  const Application* application = nullptr;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_CHANGES_H_
