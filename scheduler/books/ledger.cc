#include "scheduler/books/ledger.h"

#include "scheduler/books/notifier.h"
#include "scheduler/model/members.h"

namespace berth {
namespace {

// `sign` is 1 to charge and -1 to uncharge, here and below.
void AddToLimits(const Application& application, const Resource& size,
                 int sign) {
  for (Queue* queue = application.queue; queue != nullptr;
       queue = queue->parent)
    queue->allocated.Add(size, sign);
  for (Account* account : application.accounts)
    account->allocated.Add(size, sign);
}

void ChangeUsage(const Allocation& allocation, int sign, Gangs& gangs,
                 const Notifier& notifier) {
  const Resource& size = allocation.size();
  Node& node = *allocation.node;
  node.room.Take(size, allocation.devices, sign);
  Application* application = allocation.application;
  if (application == nullptr) {
    node.occupied.Add(size, sign);
    return;
  }
  node.allocated.Add(size, sign);
  application->allocated.Add(size, sign);
  AddToLimits(*application, size, sign);
  if (allocation.has_task_group()) gangs.NotePlaced(allocation, sign);
  notifier.Notify(AllocationCharged{allocation, sign});
}

// Whether it has no confinement, and is to get none. This is the quick test.
bool IsUnconfined(const Allocation& ask) {
  return ask.shape->plain && !Topology::MayConfine(*ask.application);
}

// An ask's priority and confinement may have changed since it got its shape.
void AdjustShape(Allocation& ask, const Topology& topology) {
  const Shape& shape = *ask.shape;
  const bool same_priority = shape.terms.priority == ask.traits.priority;
  if (same_priority && IsUnconfined(ask)) return;
  Confinement confinement = topology.ConfinementOf(ask);
  if (!same_priority || confinement != shape.terms.confinement)
    ask.shape = shape.table->Adjusted(shape, ask.traits.priority,
                                      std::move(confinement));
}

// Null unless `allocation` is a placeholder of a gang that has pending ones.
AskGroup* GangGroupOf(const Allocation& allocation) {
  return allocation.is_placeholder() ? allocation.application->gang->group.get()
                                     : nullptr;
}

}  // namespace

void Ledger::NoteChange(const Allocation& allocation) {
  changes_.Note(allocation);
  if (allocation.application != nullptr) changes_.Note(*allocation.application);
}

void Ledger::ChangePending(Allocation& ask, int32_t change) {
  NoteChange(ask);
  const AskGroup* group = ask.group != nullptr ? ask.group : GangGroupOf(ask);
  if (group != nullptr && group->reservation != nullptr) {
    reservations_.End(*group->reservation);
  }
  const GroupKind kind = ask.has_task_group() ? gangs_.NotePending(ask, change)
                                              : GroupKind::kSameShape;

  if (ask.remaining == 0) backlog_.Add(ask, kind);
  ask.remaining += change;
  shared_.pending += change;
  if (ask.remaining == 0) backlog_.Remove(ask);
  ask.application->pending.Add(ask.size(), change);
  for (Queue* queue = ask.application->queue; queue != nullptr;
       queue = queue->parent) {
    queue->pending.Add(ask.size(), change);
  }
  notifier_.Notify(PendingChanged{ask, change});
}

void Ledger::AddPending(Allocation& ask, int32_t count) {
  if (ask.remaining == 0) AdjustShape(ask, topology_);
  LimitUnreplayedTypes(*ask.application, ask.size());
  ChangePending(ask, count);
  backlog_.Refresh(*ask.application);
  if (ask.is_placeholder()) ReviewGang(ask);
}

void Ledger::Confine(const Application& application) {
  std::vector<Allocation*> outdated;
  for (AskGroup* group = application.groups.first(); group != nullptr;
       group = SummaryTree<AskGroup, Demand>::Next(*group)) {
    if (group->kind != GroupKind::kGang && IsUnconfined(group->first()))
      continue;
    const Confinement confinement = topology_.ConfinementOf(group->first());
    for (const auto& [rank, ask] : group->asks) {
      if (ask->shape->terms.confinement != confinement) {
        outdated.push_back(ask);
      } else if (group->kind != GroupKind::kGang) {
        break;
      }
    }
  }
  for (Allocation* ask : outdated) {
    const int32_t count = ask->remaining;
    RemovePending(*ask);
    AddPending(*ask, count);
  }
}

void Ledger::ConfineMoved() {
  while (const Application* application = topology_.TakeMoved())
    Confine(*application);
}

void Ledger::Place(Allocation& ask, Allocation& allocation,
                   Placement placement) {
  if (PlannedFor(*ask.group) != nullptr) claims_.NoteHolderStarts();
  ChangePending(ask, -1);
  Charge(allocation, placement);
}

void Ledger::Charge(Allocation& allocation, Placement placement) {
  NoteChange(allocation);
  Node& node = *placement.node;
  allocation.node = &node;
  allocation.devices = placement.devices;
  allocation.slot = static_cast<uint32_t>(node.allocations.size());
  node.allocations.push_back(&allocation);
  ++shared_.placed;
  Application* application = allocation.application;
  if (application != nullptr) {
    Enter(allocation, 1);
    notifier_.Notify(UsageWillChange{*application->queue});
  }
  ChangeUsage(allocation, 1, gangs_, notifier_);
  claims_.NoteWork(allocation, 1);
  if (allocation.is_held()) {
    ++application->held;
  } else {
    NoteStart(allocation);
  }
  notifier_.Notify(RoomTaken{node});
  if (application == nullptr) return;

  ++allocations_;
  notifier_.Notify(UsageChanged{*application->queue});
  notifier_.Notify(QuotaTaken{*application});
  backlog_.Refresh(*application);
  Recount(*application);
  ReviewGang(allocation);
}

void Ledger::NoteStart(const Allocation& allocation) {
  recorder_.NoteCharge(allocation, *allocation.node, 1);
  if (Application* application = allocation.application) {
    application->peak.RaiseTo(application->allocated);
    application->started = true;
  }
}

void Ledger::Commit(Allocation& allocation) {
  NoteChange(allocation);
  Application& application = *allocation.application;
  NoteStart(allocation);
  --application.held;
  // Idle first, so that real asks never seem to be without a placeholder.
  allocation.held = Held::kNo;
  if (allocation.departure == Departure::kNone) Enter(allocation, 1);
  if (allocation.is_placeholder()) {
    if (allocation.departure == Departure::kNone)
      gangs_.NoteHeld(allocation, -1);
    backlog_.Refresh(application);
  }
  notifier_.Notify(NodeChanged{*allocation.node});
}

void Ledger::Uncharge(Allocation& allocation) {
  NoteChange(allocation);
  Application* application = allocation.application;
  if (application != nullptr) {
    Enter(allocation, -1);
    notifier_.Notify(UsageWillChange{*application->queue});
  }
  ChangeUsage(allocation, -1, gangs_, notifier_);
  claims_.NoteWork(allocation, -1);
  claims_.NoteEnd();
  Node& node = *std::exchange(allocation.node, nullptr);
  allocation.devices = 0;
  allocation.devices_guessed = false;
  node.allocations.back()->slot = allocation.slot;
  node.allocations[allocation.slot] = node.allocations.back();
  node.allocations.pop_back();
  --shared_.placed;
  if (allocation.is_held()) {
    --application->held;
    // It may be held back by a count again.
    if (!application->admitted()) notifier_.Notify(QuotaTaken{*application});
    Recount(*application);
  } else {
    recorder_.NoteCharge(allocation, node, -1);
  }
  if (application != nullptr) {
    --allocations_;
    notifier_.Notify(UsageChanged{*application->queue});
    notifier_.Notify(QuotaFreed{*application});
    ReviewGang(allocation);
  }
  notifier_.Notify(RoomFreed{node});
}

void Ledger::SetDestination(Allocation& ask, Placement placement) {
  NoteChange(ask);
  if (Node* former = ask.destination) {
    std::erase(former->incoming, &ask);
    former->allocated.Subtract(ask.size());
    former->room.Take(ask.size(), ask.devices, -1);
    notifier_.Notify(RoomFreed{*former});
  }
  ask.destination = placement.node;
  ask.devices = placement.devices;
  ask.devices_guessed = false;
  Node* node = placement.node;
  if (node == nullptr) return;
  node->incoming.push_back(&ask);
  node->allocated.Add(ask.size());
  node->room.Take(ask.size(), ask.devices);
  notifier_.Notify(RoomTaken{*node});
}

void Ledger::SetDevices(Allocation& allocation, DeviceSet devices) {
  NoteChange(allocation);
  Node& node = allocation.placed() ? *allocation.node : *allocation.destination;
  const auto count = [&](int sign) {
    node.room.Take(allocation.size(), allocation.devices, sign);
    if (allocation.departure == Departure::kPreempted)
      node.room.ExpectBack(allocation.size(), allocation.devices, sign);
    if (allocation.placed()) claims_.NoteWork(allocation, sign);
  };
  count(-1);
  allocation.devices = devices;
  count(1);
  notifier_.Notify(RoomFreed{node});
}

void Ledger::CountVictim(const Allocation& victim, int sign) {
  const bool leaves = victim.departure == Departure::kPreempted;
  if (leaves) {
    victim.node->room.ExpectBack(victim.size(), victim.devices, sign);
  } else {
    victim.node->overdue += sign;
  }
  for (Queue* queue = victim.application->queue; queue != nullptr;
       queue = queue->parent) {
    queue->preempting.Add(victim.size(), sign);
    if (leaves) queue->leaving.Add(victim.size(), sign);
  }
  victim.application->victims += sign;
  if (!leaves) return;
  for (Account* account : victim.application->accounts)
    account->leaving.Add(victim.size(), sign);
}

void Ledger::Enter(Allocation& allocation, int sign) {
  if (allocation.is_victim()) CountVictim(allocation, sign);
  notifier_.Notify(AllocationEntered{allocation, sign});
}

void Ledger::SetDeparture(Allocation& allocation, Departure departure) {
  NoteChange(allocation);
  Enter(allocation, -1);
  allocation.departure = departure;
  Enter(allocation, 1);
  notifier_.Notify(NodeChanged{*allocation.node});
  notifier_.Notify(UsageChanged{*allocation.application->queue});
  if (departure == Departure::kPreempted) {
    notifier_.Notify(QuotaFreed{*allocation.application});
    reservations_.RetryHolders(*allocation.node);
  } else if (departure == Departure::kOverdue) {
    notifier_.Notify(QuotaTaken{*allocation.application});
  }
}

void Ledger::SetAllowPreemptSelf(Allocation& allocation, bool allow) {
  if (allocation.traits.allow_preempt_self == allow) return;
  NoteChange(allocation);
  Enter(allocation, -1);
  allocation.traits.allow_preempt_self = allow;
  Enter(allocation, 1);
  notifier_.Notify(NodeChanged{*allocation.node});
}

void Ledger::SetPriority(Allocation& allocation, int32_t priority) {
  if (allocation.traits.priority == priority) return;
  const int32_t pending = allocation.remaining;
  if (pending > 0) RemovePending(allocation);
  if (allocation.placed()) Enter(allocation, -1);
  allocation.traits.priority = priority;
  if (pending > 0) AddPending(allocation, pending);
  if (!allocation.placed()) return;
  Enter(allocation, 1);
  notifier_.Notify(NodeChanged{*allocation.node});
}

void Ledger::CountInQueues(Application& application, int sign) {
  notifier_.Notify(UsageWillChange{*application.queue});
  for (Allocation* one : application.allocations.All()) {
    if (!one->placed()) continue;
    Enter(*one, sign);
    claims_.NoteWork(*one, sign);
    notifier_.Notify(NodeChanged{*one->node});
  }
  AddToLimits(application, application.allocated, sign);
  SetCounted(application, sign > 0 && CountsAsRunning(application));
  notifier_.Notify(UsageChanged{*application.queue});
  if (sign > 0) return notifier_.Notify(QuotaTaken{application});
  claims_.NoteEnd();
  notifier_.Notify(QuotaFreed{application});
}

void Ledger::Requeue(Application& application,
                     absl::FunctionRef<void()> change) {
  changes_.Note(application);
  std::vector<std::pair<Allocation*, int32_t>> asks;
  for (Allocation* one : application.allocations.All()) {
    if (!one->pending()) continue;
    asks.emplace_back(one, one->remaining);
    RemovePending(*one);
  }
  CountInQueues(application, -1);
  backlog_.Flush();
  change();
  CountInQueues(application, 1);
  backlog_.Refresh(application);
  for (const auto& [ask, count] : asks) AddPending(*ask, count);
}

void Ledger::ExpectToStop(Allocation& allocation, absl::Time now) {
  claims_.NoteWork(allocation, -1);
  allocation.run_time.stopping_since = RoundUp(now);
  claims_.NoteWork(allocation, 1);
  // Claims may now count on its room, and so leave others more.
  if (allocation.node->claim != nullptr)
    notifier_.Notify(NodeReservationsChanged{*allocation.node});
  notifier_.Notify(QuotaFreed{*allocation.application});
}

void Ledger::Promise(const Reservation& reservation, int sign) {
  Application& application = *reservation.group->application;
  ForEachPlacement(*reservation.group, reservation.placements,
                   [&](const Allocation& ask, Placement placement) {
                     placement.node->room.Promise(ask.size(), placement.devices,
                                                  sign);
                     notifier_.Notify(NodeChanged{*placement.node});
                   });
  for (Queue* queue = application.queue; queue != nullptr;
       queue = queue->parent) {
    queue->promised.Add(reservation.size, sign);
  }
  for (Account* account : application.accounts)
    account->promised.Add(reservation.size, sign);
  application.promises += sign;

  if (sign > 0) {
    backlog_.Refresh(application);
    notifier_.Notify(QuotaTaken{application});
  } else {
    notifier_.Notify(QuotaFreed{application});
    reservations_.RetryHolders(*reservation.placements.front().node);
    // Without its promise, the application may be held back by a count again.
    if (!application.admitted()) notifier_.Notify(QuotaTaken{application});
  }
  Recount(application);
}

void Ledger::ReviewGang(const Allocation& member) {
  const Gang* gang = member.application->gang.get();
  if (gang == nullptr || gang->group == nullptr || !member.has_task_group())
    return;
  AskGroup* group = gang->group.get();
  if (group->reservation != nullptr && !gang->IsComplete())
    reservations_.End(*group->reservation);
  backlog_.Unpark(*group);
}

void Ledger::Recount(Application& application) {
  SetCounted(application, CountsAsRunning(application));
}

void Ledger::SetCounted(Application& application, bool counted) {
  if (std::exchange(application.counted, counted) == counted) return;
  const int change = counted ? 1 : -1;
  for (Queue* queue = application.queue; queue != nullptr;
       queue = queue->parent) {
    queue->running += change;
  }
  for (Account* account : application.accounts) account->running += change;
  notifier_.Notify(RunningChanged{application});
  if (counted) notifier_.Notify(QuotaTaken{application});
}

void Ledger::CarryOver(const Application& application) {
  Resource promised;
  if (application.promises > 0) {
    for (const AskGroup* group : application.groups.Elements()) {
      const Reservation* reservation = group->reservation;
      if (reservation != nullptr && reservation->waits_until.has_value())
        promised.Add(reservation->size);
    }
  }
  Resource leaving;
  if (application.victims > 0) {
    for (const Allocation* one : application.allocations.All()) {
      if (one->departure == Departure::kPreempted) leaving.Add(one->size());
    }
  }
  for (Account* account : application.accounts) {
    account->allocated.Add(application.allocated);
    account->leaving.Add(leaving);
    account->promised.Add(promised);
    account->running += application.counted ? 1 : 0;
  }
}

void Ledger::SetCapacity(Node& node, HeldResource capacity) {
  if (*capacity == *node.capacity) return;
  node.room.Take(*node.capacity, /*on=*/0);
  node.room.Take(*capacity, /*on=*/0, -1);
  root_.total.Subtract(*node.capacity);
  root_.total.Add(*capacity);
  node.capacity = std::move(capacity);
  notifier_.Notify(CapacityChanged{});
}

void Ledger::SetLayout(Node& node, DeviceLayout layout) {
  node.devices = std::move(layout);
  node.room.SetLayout(node.devices);
}

void Ledger::SetReportedOccupied(Node& node, HeldResource occupied) {
  node.room.Take(*node.reported_occupied, /*on=*/0, -1);
  node.room.Take(*occupied, /*on=*/0);
  node.occupied.Subtract(*node.reported_occupied);
  node.occupied.Add(*occupied);
  node.reported_occupied = std::move(occupied);
}

}  // namespace berth
