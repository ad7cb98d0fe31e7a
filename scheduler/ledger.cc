#include "scheduler/ledger.h"

#include <utility>

namespace berth {
namespace {

// `sign` is 1 to charge and -1 to uncharge.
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
  for (Account* account : application->accounts) {
    account->allocated.Add(size, sign);
  }
}

}  // namespace

void Ledger::ChangePending(Allocation& ask, int32_t change) {
  if (ask.remaining == 0) backlog_.Add(ask);
  ask.remaining += change;
  if (ask.remaining == 0) backlog_.Remove(ask);

  ask.application->pending.Add(ask.size(), change);
  for (Queue* queue = ask.application->queue; queue != nullptr;
       queue = queue->parent) {
    queue->pending.Add(ask.size(), change);
  }
}

void Ledger::AddPending(Allocation& ask, int32_t count) {
  ChangePending(ask, count);
  backlog_.Refresh(*ask.application);
}

void Ledger::RemovePending(Allocation& ask) {
  ChangePending(ask, -ask.remaining);
  backlog_.Refresh(*ask.application);
}

void Ledger::Place(Allocation& ask, Allocation& allocation, Node& node) {
  ChangePending(ask, -1);
  Charge(allocation, node);
}

void Ledger::Charge(Allocation& allocation, Node& node) {
  allocation.node = &node;
  allocation.slot = static_cast<uint32_t>(node.allocations.size());
  node.allocations.push_back(&allocation);
  ChangeUsage(allocation, 1);
  nodes_.NoteLessRoom(node);

  if (Application* application = allocation.application) {
    application->peak.RaiseTo(application->allocated);
    application->started = true;
    ++allocations_;
    backlog_.Refresh(*application);
  }
}

void Ledger::Uncharge(Allocation& allocation) {
  ChangeUsage(allocation, -1);
  Node& node = *std::exchange(allocation.node, nullptr);
  node.allocations.back()->slot = allocation.slot;
  node.allocations[allocation.slot] = node.allocations.back();
  node.allocations.pop_back();
  nodes_.NoteMoreRoom(node);

  if (Application* application = allocation.application) {
    --allocations_;
    for (Queue* queue = application->queue; queue != nullptr;
         queue = queue->parent) {
      backlog_.OpenGate(*queue);
    }
    backlog_.Refresh(*application);
    for (Account* account : application->accounts) {
      backlog_.Wake(account->waiting_for_room);
    }
  }
}

void Ledger::SetCounted(Application& application, bool counted) {
  if (std::exchange(application.counted, counted) == counted) return;
  const int change = counted ? 1 : -1;
  for (Queue* queue = application.queue; queue != nullptr;
       queue = queue->parent) {
    queue->running += change;
    if (!counted) backlog_.Wake(queue->waiting_to_start);
  }
  for (Account* account : application.accounts) {
    account->running += change;
    if (!counted) backlog_.Wake(account->waiting_to_start);
  }
}

void Ledger::CarryOver(const Application& application) {
  for (Account* account : application.accounts) {
    account->allocated.Add(application.allocated);
    account->running += application.counted ? 1 : 0;
  }
}

void Ledger::SetCapacity(Node& node, HeldResource capacity, Queue& root) {
  if (*capacity != *node.capacity) {
    for (Resource* sum : {&node.free, &root.total}) {
      sum->Subtract(*node.capacity);
      sum->Add(*capacity);
    }
    node.capacity = std::move(capacity);
    backlog_.NoteNewTotal(root);
  }
  nodes_.Reweigh(node);
}

void Ledger::SetReportedOccupied(Node& node, HeldResource occupied) {
  node.free.Add(*node.reported_occupied);
  node.free.Subtract(*occupied);
  node.occupied.Subtract(*node.reported_occupied);
  node.occupied.Add(*occupied);
  node.reported_occupied = std::move(occupied);
  nodes_.NoteMoreRoom(node);
}

}  // namespace berth
