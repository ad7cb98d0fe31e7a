#ifndef BERTH_SCHEDULER_LEDGER_H_
#define BERTH_SCHEDULER_LEDGER_H_

#include "core/type_table.h"
#include "scheduler/applications/application.h"
#include "scheduler/asks/allocation.h"
#include "scheduler/asks/backlog.h"
#include "scheduler/nodes/node.h"
#include "scheduler/nodes/node_index.h"
#include "scheduler/queues/queue.h"

namespace berth {

// The one place where a partition's sums change: those of nodes, queues,
// applications, users and groups. It tells the indexes of each change, and the
// shim of none.
//
// It refuses nothing. Callers check limits where limits apply, and always rule
// out overflow.
class Ledger {
 public:
  Ledger(Backlog& backlog, NodeIndex& nodes)
      : backlog_(backlog), nodes_(nodes) {}

  // Makes `count` placements of `ask` pending, or none any more.
  void AddPending(Allocation& ask, int32_t count);
  void RemovePending(Allocation& ask);

  // Turns one pending placement of `ask` into `allocation`, which may be the
  // ask itself, on `node`.
  void Place(Allocation& ask, Allocation& allocation, Node& node);

  // For foreign allocations too.
  void Charge(Allocation& allocation, Node& node);
  void Uncharge(Allocation& allocation);

  // Whether the application counts against limits on running applications.
  void SetCounted(Application& application, bool counted);

  // Adds what the application already holds to its accounts, when they have
  // all been opened anew.
  static void CarryOver(const Application& application);

  // How many allocations of applications are charged.
  int64_t allocations() const { return allocations_; }

  void SetCapacity(Node& node, HeldResource capacity, Queue& root);
  void SetReportedOccupied(Node& node, HeldResource occupied);

 private:
  void ChangePending(Allocation& ask, int32_t change);

  Backlog& backlog_;
  NodeIndex& nodes_;
  int64_t allocations_ = 0;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_LEDGER_H_
