#include "scheduler/ledger.h"

#include <utility>

#include "scheduler/asks/members.h"
#include "scheduler/partition.h"

namespace berth {

namespace {

// `sign` is 1 to charge and -1 to uncharge, here and below.
void ChangeUsage(const Allocation& allocation, int sign) {
  const Resource& size = allocation.size();
  Node& node = *allocation.node;
  node.free.Subtract(size, sign);
  Application* application = allocation.application;
  if (application == nullptr) {
    node.occupied.Add(size, sign);
    return;
  }
  node.allocated.Add(size, sign);
  application->allocated.Add(size, sign);
  for (Queue* queue = application->queue; queue != nullptr;
       queue = queue->parent) {
    queue->allocated.Add(size, sign);
  }
  for (Account* account : application->accounts)
    account->allocated.Add(size, sign);
  if (allocation.is_placeholder()) Gangs::NotePlaced(allocation, sign);
}

void ChangeVictims(const Allocation& victim, int sign) {
  const bool leaves = victim.departure == Departure::kPreempted;
  if (leaves) {
    victim.node->leaving.Add(victim.size(), sign);
  } else {
    victim.node->overdue += sign;
  }
  for (Queue* queue = victim.application->queue; queue != nullptr;
       queue = queue->parent) {
    queue->preempting.Add(victim.size(), sign);
    if (leaves) queue->leaving.Add(victim.size(), sign);
  }
}

// Null unless `allocation` is a placeholder of a gang that has pending ones.
AskGroup* GangGroupOf(const Allocation& allocation) {
  return allocation.is_placeholder() ? allocation.application->gang->group.get()
                                     : nullptr;
}

}  // namespace

bool CountsAsRunning(const Application& application) {
  switch (application.state) {
    case ApplicationState::kAccepted:
    case ApplicationState::kRunning:
    case ApplicationState::kResuming:
    case ApplicationState::kFailing:
      return application.admitted();
    default:
      return false;
  }
}

void Ledger::ChangePending(Allocation& ask, int32_t change) {
  const AskGroup* group = ask.group != nullptr ? ask.group : GangGroupOf(ask);
  if (group != nullptr && group->reservation != nullptr) {
    partition_.reservations.End(*group->reservation);
  }
  const Role role = ask.has_task_group()
                        ? partition_.gangs.NotePending(ask, change)
                        : Role::kAlike;

  if (ask.remaining == 0) partition_.backlog.Add(ask, role);
  ask.remaining += change;
  partition_.shared.pending += change;
  if (ask.remaining == 0) partition_.backlog.Remove(ask);
  ask.application->pending.Add(ask.size(), change);
  for (Queue* queue = ask.application->queue; queue != nullptr;
       queue = queue->parent) {
    queue->pending.Add(ask.size(), change);
  }
}

void Ledger::AddPending(Allocation& ask, int32_t count) {
  LimitUnreplayedTypes(*ask.application, ask.size());
  ChangePending(ask, count);
  partition_.backlog.Refresh(*ask.application);
  ReviewGang(ask);
}

void Ledger::Place(Allocation& ask, Allocation& allocation, Node& node) {
  ChangePending(ask, -1);
  Charge(allocation, node);
}

void Ledger::Charge(Allocation& allocation, Node& node) {
  allocation.node = &node;
  allocation.slot = static_cast<uint32_t>(node.allocations.size());
  node.allocations.push_back(&allocation);
  ++partition_.shared.placed;
  Application* application = allocation.application;
  if (application != nullptr) {
    EnterDeparture(allocation, 1);
    partition_.meter.NoteChange(*application->queue, partition_.journal.now);
  }
  ChangeUsage(allocation, 1);
  if (allocation.is_held()) {
    ++application->held;
  } else {
    NoteStart(allocation);
  }
  partition_.node_index.NoteLessRoom(node);
  NoteUsage(allocation, node);
  if (application == nullptr) return;

  ++allocations_;
  partition_.backlog.Refresh(*application);
  NoteLessQuota(*application);
  Recount(*application);
  ReviewGang(allocation);
}

void Ledger::NoteStart(const Allocation& allocation) {
  partition_.recorder.NoteCharge(allocation, *allocation.node, 1);
  if (Application* application = allocation.application) {
    application->peak.RaiseTo(application->allocated);
    application->started = true;
  }
}

void Ledger::Commit(Allocation& allocation) {
  Application& application = *allocation.application;
  NoteStart(allocation);
  --application.held;
  // Idle first, so that real asks never seem to be without a placeholder.
  allocation.held = Held::kNo;
  if (allocation.departure == Departure::kNone) EnterDeparture(allocation, 1);
  if (allocation.is_placeholder()) {
    if (allocation.departure == Departure::kNone)
      partition_.gangs.NoteHeld(allocation, -1);
    partition_.backlog.Refresh(application);
  }
  partition_.retries.NoteChange();
  partition_.prospects.NoteChange(*allocation.node);
}

void Ledger::Uncharge(Allocation& allocation) {
  Application* application = allocation.application;
  if (application != nullptr) {
    EnterDeparture(allocation, -1);
    partition_.meter.NoteChange(*application->queue, partition_.journal.now);
  }
  ChangeUsage(allocation, -1);
  Node& node = *std::exchange(allocation.node, nullptr);
  node.allocations.back()->slot = allocation.slot;
  node.allocations[allocation.slot] = node.allocations.back();
  node.allocations.pop_back();
  --partition_.shared.placed;
  if (allocation.is_held()) {
    --application->held;
    // It may be held back by a count again.
    if (!application->admitted()) NoteLessQuota(*application);
    Recount(*application);
  } else {
    partition_.recorder.NoteCharge(allocation, node, -1);
  }
  NoteUsage(allocation, node);
  if (application != nullptr) {
    --allocations_;
    NoteMoreQuota(*application);
    ReviewGang(allocation);
  }
  NoteMoreRoom(node);
}

void Ledger::SetDestination(Allocation& ask, Node* node) {
  if (Node* former = std::exchange(ask.destination, node)) {
    std::erase(former->incoming, &ask);
    former->allocated.Subtract(ask.size());
    former->free.Add(ask.size());
    NoteMoreRoom(*former);
  }
  if (node == nullptr) return;
  node->incoming.push_back(&ask);
  node->allocated.Add(ask.size());
  node->free.Subtract(ask.size());
  partition_.node_index.NoteLessRoom(*node);
  partition_.prospects.NoteChange(*node);
  partition_.retries.NoteChange();
}

void Ledger::EnterDeparture(Allocation& allocation, int sign) {
  if (allocation.is_victim()) ChangeVictims(allocation, sign);
  if (allocation.departure == Departure::kNone && allocation.is_placeholder()) {
    if (allocation.is_held()) {
      partition_.gangs.NoteHeld(allocation, sign);
    } else {
      partition_.gangs.NoteIdle(allocation, sign);
    }
  }
  partition_.lenders.Enter(allocation, sign);
}

void Ledger::SetDeparture(Allocation& allocation, Departure departure) {
  EnterDeparture(allocation, -1);
  allocation.departure = departure;
  EnterDeparture(allocation, 1);
  NoteUsage(allocation, *allocation.node);
  if (departure == Departure::kPreempted) {
    NoteMoreQuota(*allocation.application);
    partition_.reservations.RouseHolders(*allocation.node);
  } else if (departure == Departure::kOverdue) {
    NoteLessQuota(*allocation.application);
  }
}

void Ledger::Promise(const Reservation& reservation, int sign) {
  Application& application = *reservation.group->application;
  ForEachChosen(*reservation.group, reservation.nodes,
                [&](const Allocation& ask, Node& node) {
                  SupposePromised(ask.size(), node, sign);
                });
  for (Queue* queue = application.queue; queue != nullptr;
       queue = queue->parent) {
    queue->promised.Add(reservation.size, sign);
  }
  for (Account* account : application.accounts)
    account->promised.Add(reservation.size, sign);
  application.promises += sign;

  if (sign > 0) {
    partition_.backlog.Refresh(application);
    NoteLessQuota(application);
  } else {
    NoteMoreQuota(application);
    partition_.reservations.RouseHolders(*reservation.nodes.front());
    // Without its promise, the application may be held back by a count again.
    if (!application.admitted()) NoteLessQuota(application);
  }
  Recount(application);
}

void Ledger::SupposePlaced(const Resource& size, Node& node, int sign) {
  node.free.Subtract(size, sign);
  if (sign > 0) {
    partition_.node_index.NoteLessRoom(node);
  } else {
    partition_.node_index.NoteRoomRestored(node);
  }
}

void Ledger::SupposePromised(const Resource& size, Node& node, int sign) {
  node.promised.Add(size, sign);
  partition_.prospects.NoteChange(node);
}

void Ledger::SupposePreempted(Allocation& victim, int sign) {
  victim.departure = Departure::kPreempted;
  ChangeVictims(victim, sign);
  if (sign < 0) victim.departure = Departure::kNone;
  partition_.prospects.NoteChange(*victim.node);
  partition_.prospects.NoteUsage(*victim.application->queue);
}

void Ledger::NoteUsage(const Allocation& allocation, Node& node) {
  partition_.retries.NoteChange();
  partition_.prospects.NoteChange(node);
  if (allocation.application == nullptr) return;
  Queue& leaf = *allocation.application->queue;
  partition_.lenders.Review(leaf);
  partition_.prospects.NoteUsage(leaf);
  partition_.overruns.NoteUsage(leaf);
}

void Ledger::NoteMoreRoom(Node& node) {
  partition_.node_index.NoteMoreRoom(node);
  partition_.prospects.NoteChange(node);
  partition_.retries.NoteChange();
  partition_.reservations.RouseHolders(node);
}

void Ledger::NoteLessQuota(const Application& application) {
  Reservations& reservations = partition_.reservations;
  if (reservations.size() == 0) return;
  for (Queue* queue = application.queue; queue != nullptr;
       queue = queue->parent) {
    reservations.NoteTighter(*queue);
  }
  for (Account* account : application.accounts)
    reservations.NoteTighter(*account);
}

void Ledger::NoteMoreQuota(Application& application) {
  Backlog& backlog = partition_.backlog;
  for (Queue* queue = application.queue; queue != nullptr;
       queue = queue->parent) {
    backlog.OpenGate(*queue);
  }
  backlog.Refresh(application);
  for (Account* account : application.accounts)
    backlog.Wake(account->waiting_for_room);
}

void Ledger::ReviewGang(const Allocation& placeholder) {
  AskGroup* group = GangGroupOf(placeholder);
  if (group == nullptr) return;
  if (group->reservation != nullptr &&
      !placeholder.application->gang->IsComplete()) {
    partition_.reservations.End(*group->reservation);
  }
  partition_.backlog.Rouse(*group);
}

void Ledger::Recount(Application& application) {
  const bool counted = CountsAsRunning(application);
  if (std::exchange(application.counted, counted) == counted) return;
  const int change = counted ? 1 : -1;
  for (Queue* queue = application.queue; queue != nullptr;
       queue = queue->parent) {
    queue->running += change;
    if (!counted) partition_.backlog.Wake(queue->waiting_to_start);
  }
  for (Account* account : application.accounts) {
    account->running += change;
    if (!counted) partition_.backlog.Wake(account->waiting_to_start);
  }
  if (counted) NoteLessQuota(application);
  partition_.retries.NoteChange();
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
  for (Account* account : application.accounts) {
    account->allocated.Add(application.allocated);
    account->promised.Add(promised);
    account->running += application.counted ? 1 : 0;
  }
}

void Ledger::SetCapacity(Node& node, HeldResource capacity) {
  if (*capacity != *node.capacity) {
    for (Resource* sum : {&node.free, &partition_.root.total}) {
      sum->Subtract(*node.capacity);
      sum->Add(*capacity);
    }
    node.capacity = std::move(capacity);
    partition_.backlog.NoteNewTotal(partition_.root);
  }
}

void Ledger::SetReportedOccupied(Node& node, HeldResource occupied) {
  node.free.Add(*node.reported_occupied);
  node.free.Subtract(*occupied);
  node.occupied.Subtract(*node.reported_occupied);
  node.occupied.Add(*occupied);
  node.reported_occupied = std::move(occupied);
}

}  // namespace berth
