#ifndef BERTH_SCHEDULER_ASKS_BACKLOG_H_
#define BERTH_SCHEDULER_ASKS_BACKLOG_H_

#include <cstdint>
#include <vector>

#include "core/type_table.h"
#include "scheduler/applications/application.h"
#include "scheduler/asks/obstacle.h"
#include "scheduler/asks/shape.h"
#include "scheduler/nodes/node_index.h"
#include "scheduler/queues/queue.h"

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
  Backlog(const TypeTable& types, ShapeTable& shapes, NodeIndex& nodes,
          StampClock& clock)
      : types_(types), shapes_(shapes), nodes_(nodes), clock_(clock) {}

  // Follow these, and any change to an application's usage or submission time,
  // with Refresh() before another application changes.
  void Add(Allocation& ask);
  void Remove(Allocation& ask);

  // Moves the application and each queue above it to its place.
  void Refresh(Application& application);

  // The first ask in the walk that is not known to be blocked, or null. Either
  // place it or Park() it before asking again.
  Allocation* Next(Queue& root);

  // Hides `ask`, and whatever else `obstacle` plainly blocks, until a change
  // that could remove the obstacle.
  void Park(Allocation& ask, const Obstacle& obstacle);

  // After usage fell, or the maximum changed, at `queue`. Follow it with a
  // Refresh() at or below the queue.
  void OpenGate(Queue& queue);
  void Wake(Waiters& waiters);

  // After the partition total changed. Shares follow when a search needs them.
  void NoteNewTotal(Queue& root);
  // After the limits of one leaf changed.
  void NoteNewLimits(Queue& leaf);

  // Takes the application out of its queue's order, until the next Refresh().
  // Policies and accounts may change only while all applications are out.
  void Withdraw(Application& application);

 private:
  class Search;

  void Refresh(AskGroup& group, Stamp stuck_at);
  void Refresh(Cohort& cohort);
  void RefreshUpFrom(Queue& queue);
  void Leave(Application& application);
  void Rebase(Queue& queue);

  ShapeBits Refused(const Gate& gate) const;
  Demand Through(const Gate& gate, Demand demand) const;
  void Narrow(Gate& gate, const Demand& behind, const Obstacle& obstacle);
  void Open(Gate& gate);

  // Gives a bit to each shape in `wasteful_`.
  void GrantBits();

  const TypeTable& types_;
  ShapeTable& shapes_;
  NodeIndex& nodes_;
  StampClock& clock_;
  uint64_t bases_version_ = 1;
  // Shapes that have wasted as much search as granting them a bit costs.
  std::vector<ShapeRef> wasteful_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_ASKS_BACKLOG_H_
