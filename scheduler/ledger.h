#ifndef BERTH_SCHEDULER_LEDGER_H_
#define BERTH_SCHEDULER_LEDGER_H_

#include <cstdint>

#include "core/resource.h"
#include "core/type_table.h"
#include "scheduler/applications/application.h"
#include "scheduler/nodes/node.h"
#include "scheduler/reservations/reservation.h"

namespace berth {

struct Partition;

// The one place where a partition's sums change: those of nodes, queues,
// applications, users and groups. It tells the indexes of each change, and the
// shim of none.
//
// It refuses nothing. Callers check limits where limits apply, and always rule
// out overflow.
class Ledger {
 public:
  explicit Ledger(Partition& partition) : partition_(partition) {}

  // Changes how many placements of `ask` are pending. Any reservation of the
  // ask, or of its gang, ends.
  void AddPending(Allocation& ask, int32_t count);
  void RemovePending(Allocation& ask) { AddPending(ask, -ask.remaining); }

  // Turns one pending placement of `ask` into `allocation`, which may be the
  // ask itself, on `node`.
  void Place(Allocation& ask, Allocation& allocation, Node& node);

  // For foreign allocations too.
  void Charge(Allocation& allocation, Node& node);
  void Uncharge(Allocation& allocation);
  // Ends the hold of an allocation that stays.
  void Commit(Allocation& allocation);

  // Charges a real ask that replaces a placeholder elsewhere to `node` alone,
  // or with null takes that back.
  void SetDestination(Allocation& ask, Node* node);

  // For a placed allocation. Set `due` before making it a victim.
  void SetDeparture(Allocation& allocation, Departure departure);

  // With 1, promises a reservation that waits for victims its size; with -1,
  // takes that back.
  void Promise(const Reservation& reservation, int sign);

  // For plans, which undo with -1 all that they did with 1 before anything else
  // happens. These wake nothing.
  void SupposePlaced(const Resource& size, Node& node, int sign);
  void SupposePromised(const Resource& size, Node& node, int sign);
  void SupposePreempted(Allocation& victim, int sign);

  // After a change of state: whether the application counts against limits on
  // running applications.
  void Recount(Application& application);

  // Adds what the application already holds to its accounts, when they have all
  // been opened anew.
  static void CarryOver(const Application& application);

  // How many allocations of applications are charged.
  int64_t allocations() const { return allocations_; }

  void SetCapacity(Node& node, HeldResource capacity);
  void SetReportedOccupied(Node& node, HeldResource occupied);

 private:
  void ChangePending(Allocation& ask, int32_t change);
  // Enters the allocation in, or strikes it from, what depends on its
  // departure.
  void EnterDeparture(Allocation& allocation, int sign);
  void NoteUsage(const Allocation& allocation, Node& node);
  // For an allocation that is charged, and not held.
  void NoteStart(const Allocation& allocation);
  void NoteMoreRoom(Node& node);
  void NoteLessQuota(const Application& application);
  void NoteMoreQuota(Application& application);
  void ReviewGang(const Allocation& placeholder);

  Partition& partition_;
  int64_t allocations_ = 0;
};

// Whether an application in its present state counts as running.
bool CountsAsRunning(const Application& application);

}  // namespace berth

#endif  // BERTH_SCHEDULER_LEDGER_H_
