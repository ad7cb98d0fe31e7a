#ifndef BERTH_SCHEDULER_BOOKS_LEDGER_H_
#define BERTH_SCHEDULER_BOOKS_LEDGER_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "scheduler/books/gangs.h"
#include "scheduler/model/rm_shared.h"

namespace berth {

class Notifier;
class Topology;

// The one place where a partition's sums change: those of nodes, queues,
// applications, users and groups. It keeps pending asks in the backlog, tells
// the indexes of each change through the Notifier, and the shim of none.
//
// It refuses nothing. Callers check limits where limits apply, and always rule
// out overflow.
class Ledger {
 public:
  Ledger(Queue& root, RmShared& shared, Backlog& backlog, Gangs& gangs,
         Claims& claims, Reservations& reservations, Topology& topology,
         Recorder& recorder, const Notifier& notifier, ChangeLog& changes)
      : root_(root),
        shared_(shared),
        backlog_(backlog),
        gangs_(gangs),
        claims_(claims),
        reservations_(reservations),
        topology_(topology),
        recorder_(recorder),
        notifier_(notifier),
        changes_(changes) {}

  // Changes how many placements of `ask` are pending. Any reservation of the
  // ask, or of its gang, ends. One that was not pending gets the confinement
  // that is due now.
  void AddPending(Allocation& ask, int32_t count);
  void RemovePending(Allocation& ask) { AddPending(ask, -ask.remaining); }
  // Brings the confinements of pending asks up to date: those of one
  // application, or of all whose members have come or gone. It regroups asks,
  // so call it between decisions.
  void Confine(const Application& application);
  void ConfineMoved();

  // Turns one pending placement of `ask` into `allocation`, which may be the
  // ask itself.
  void Place(Allocation& ask, Allocation& allocation, Placement placement);

  // For foreign allocations too.
  void Charge(Allocation& allocation, Placement placement);
  void Uncharge(Allocation& allocation);
  // Ends the hold of an allocation that stays.
  void Commit(Allocation& allocation);

  // Charges a real ask that replaces a placeholder elsewhere to that node
  // alone, or without a node takes that back.
  void SetDestination(Allocation& ask, Placement placement);
  // Moves one that is placed, or has a destination, to other devices.
  void SetDevices(Allocation& allocation, DeviceSet devices);

  // For a placed allocation. Set `due` before making it a victim.
  void SetDeparture(Allocation& allocation, Departure departure);
  // Before that, if its room is to come free: plans expect it to end soon.
  void ExpectToStop(Allocation& allocation, absl::Time now);

  // For a placed allocation of an application.
  void SetAllowPreemptSelf(Allocation& allocation, bool allow);

  // For any ask or allocation of an application. A pending one loses its
  // reservation.
  void SetPriority(Allocation& allocation, int32_t priority);
  // Takes the application's work out of the sums of its queues and accounts,
  // calls `change`, which may give it others, and puts the work into those. Its
  // reservations end.
  void Requeue(Application& application, absl::FunctionRef<void()> change);

  // With 1, promises a reservation that waits for victims its size; with -1,
  // takes that back.
  void Promise(const Reservation& reservation, int sign);

  // The sums of victims alone, with no notice to any index. For a Trial.
  static void CountVictim(const Allocation& victim, int sign);

  // After a change of state: whether the application counts against limits on
  // running applications.
  void Recount(Application& application);

  // Adds what the application already holds to its accounts, when they have all
  // been opened anew.
  static void CarryOver(const Application& application);

  // How many allocations of applications are charged.
  int64_t allocations() const { return allocations_; }

  void SetCapacity(Node& node, HeldResource capacity);
  // While no work or reservation is on any of its devices.
  static void SetLayout(Node& node, DeviceLayout layout);
  void SetReportedOccupied(Node& node, HeldResource occupied);

 private:
  void ChangePending(Allocation& ask, int32_t change);
  // With -1 before its departure or node changes, and with 1 after.
  void Enter(Allocation& allocation, int sign);
  // For an allocation that is charged, and not held.
  void NoteStart(const Allocation& allocation);
  void ReviewGang(const Allocation& member);
  void SetCounted(Application& application, bool counted);
  // Its placed work, in its queues and accounts.
  void CountInQueues(Application& application, int sign);
  // For the next commit: it, and with it its application.
  void NoteChange(const Allocation& allocation);

  Queue& root_;
  RmShared& shared_;
  Backlog& backlog_;
  Gangs& gangs_;
  Claims& claims_;
  Reservations& reservations_;
  Topology& topology_;
  Recorder& recorder_;
  const Notifier& notifier_;
  ChangeLog& changes_;
  int64_t allocations_ = 0;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_LEDGER_H_
