#include "scheduler/asks/backlog.h"

#include <algorithm>
#include <memory>

#include "core/check.h"
#include "scheduler/asks/order.h"

namespace berth {
namespace {

// A refusal costs about as much as this many search steps.
constexpr int64_t kRefusalWaste = 8;

bool RanksBefore(const AskGroup& a, const AskGroup& b) {
  return a.rank() < b.rank();
}

Demand DemandInside(const Queue& queue) {
  Demand demand = queue.pending_cohorts.summary();
  demand.Merge(queue.pending_children.summary());
  return demand;
}

void StopWaiting(Cohort& cohort) {
  for (Waiters* waiters : cohort.waits_in) waiters->erase(&cohort);
  cohort.waits_in.clear();
}

}  // namespace

void Backlog::Add(Allocation& ask) {
  std::unique_ptr<AskGroup>& group = ask.shape->groups[ask.application];
  Stamp stuck_at = 0;
  if (group == nullptr) {
    group = std::make_unique<AskGroup>();
    group->application = ask.application;
    group->shape = &*ask.shape;
  } else {
    stuck_at = group->hook.own.stuck_at;
  }
  group->asks.emplace_hint(group->asks.end(), ask.rank(), &ask);
  Refresh(*group, stuck_at);
}

void Backlog::Remove(Allocation& ask) {
  const auto found = ask.shape->groups.find(ask.application);
  AskGroup& group = *found->second;
  if (&group.first() == &ask) {
    group.asks.erase(group.asks.begin());
  } else {
    group.asks.erase(ask.rank());
  }
  if (group.asks.empty()) {
    ask.application->groups.Erase(group);
    ask.shape->groups.erase(found);
  } else {
    Refresh(group, group.hook.own.stuck_at);
  }
}

void Backlog::Refresh(AskGroup& group, Stamp stuck_at) {
  Demand demand{.priority = group.rank().priority};
  if (group.shape->bit.has_value()) {
    demand.bits[*group.shape->bit] = true;
  } else {
    demand.floor = group.shape->sketch;
    demand.witness = group.shape;
    demand.stuck_at = stuck_at;
  }
  group.application->groups.Put(group, demand, RanksBefore);
}

void Backlog::Refresh(Application& application) {
  Queue& queue = *application.queue;
  if (application.cohort != nullptr &&
      (application.groups.empty() ||
       application.cohort->key->second != application.started)) {
    Leave(application);
  }
  if (!application.groups.empty()) {
    if (application.cohort == nullptr) {
      auto& [key, cohort] =
          *queue.cohorts
               .try_emplace({application.accounts, application.started})
               .first;
      cohort.queue = &queue;
      cohort.key = &key;
      application.cohort = &cohort;
      application.joined_at = clock_.Advance();
    }
    application.rank = RankOf(application);
    Demand demand = application.groups.summary();
    if (demand.stuck_at < application.joined_at) demand.stuck_at = 0;
    application.cohort->applications.Put(application, demand,
                                         ApplicationOrder{queue.policy()});
    Refresh(*application.cohort);
  }
  RefreshUpFrom(queue);
}

void Backlog::Withdraw(Application& application) {
  if (application.cohort == nullptr) return;
  Leave(application);
  RefreshUpFrom(*application.queue);
}

void Backlog::Leave(Application& application) {
  Cohort& cohort = *std::exchange(application.cohort, nullptr);
  cohort.applications.Erase(application);
  if (!cohort.applications.empty()) {
    Refresh(cohort);
    return;
  }
  Queue& queue = *cohort.queue;
  StopWaiting(cohort);
  queue.pending_cohorts.Erase(cohort);
  queue.cohorts.erase(queue.cohorts.find(*cohort.key));
}

void Backlog::Refresh(Cohort& cohort) {
  cohort.queue->pending_cohorts.Put(
      cohort, Through(cohort.gate, cohort.applications.summary()),
      ApplicationOrder{cohort.queue->policy()});
}

void Backlog::RefreshUpFrom(Queue& queue) {
  for (Queue* at = &queue; at != nullptr; at = at->parent) {
    if (at->pending_cohorts.empty() && at->pending_children.empty()) {
      if (at->hook.linked()) at->parent->pending_children.Erase(*at);
      OpenGate(*at);
    } else if (!at->is_root()) {
      Demand demand = Through(at->gate, DemandInside(*at));
      demand.priority = at->priority = PriorityOf(*at, demand.priority);
      at->share = ShareOf(*at);
      at->parent->pending_children.Put(
          *at, demand, QueueOrder{at->parent->policy(), types_});
    }
  }
}

void Backlog::Rebase(Queue& queue) {
  queue.bases_version = bases_version_;
  for (Queue* child : queue.pending_children.Elements()) {
    child->share = ShareOf(*child);
  }
  queue.pending_children.Sort(QueueOrder{queue.policy(), types_});

  if (queue.policy().sort != SortPolicy::kFair) return;
  const ApplicationOrder order{queue.policy()};
  for (Cohort* cohort : queue.pending_cohorts.Elements()) {
    for (Application* application : cohort->applications.Elements()) {
      application->rank = RankOf(*application);
    }
    cohort->applications.Sort(order);
  }
  queue.pending_cohorts.Sort(order);
}

void Backlog::NoteNewTotal(Queue& root) {
  ++bases_version_;
  OpenGate(root);
}

void Backlog::NoteNewLimits(Queue& leaf) {
  // Children that a reload left below it take their bases from it too.
  if (!leaf.children.empty()) ++bases_version_;
  leaf.bases_version = 0;
  OpenGate(leaf);
  RefreshUpFrom(leaf);
  Wake(leaf.waiting_to_start);
}

void Backlog::Park(Allocation& ask, const Obstacle& obstacle) {
  Application& application = *ask.application;
  Cohort& cohort = *application.cohort;
  const auto wait_in = [&](Waiters& waiters) {
    if (waiters.insert(&cohort).second) cohort.waits_in.push_back(&waiters);
  };
  Account* account = obstacle.account;
  switch (obstacle.kind) {
    case Obstacle::Kind::kApplicationCount:
      cohort.gate.active = cohort.gate.shut = true;
      wait_in(account != nullptr ? account->waiting_to_start
                                 : obstacle.queue->waiting_to_start);
      break;
    case Obstacle::Kind::kHeadroom:
      if (account != nullptr) {
        Narrow(cohort.gate, cohort.applications.summary(), obstacle);
        wait_in(account->waiting_for_room);
      } else {
        Narrow(obstacle.queue->gate, DemandInside(*obstacle.queue), obstacle);
      }
      break;
    case Obstacle::Kind::kNoNode:
      // Bits are exact, so a shape that has one is offered only if it fits.
      BERTH_CHECK(!ask.shape->bit.has_value());
      break;
  }
  // Sketches are rough. The stamp is what keeps this group from being offered
  // again before something has changed.
  ask.shape->waste += kRefusalWaste;
  Refresh(*ask.shape->groups.at(&application), clock_.now());
  Refresh(application);
}

void Backlog::OpenGate(Queue& queue) {
  if (queue.gate.active) Open(queue.gate);
}

void Backlog::Wake(Waiters& waiters) {
  if (waiters.empty()) return;
  // Waking changes no order, so the order of waking cannot show.
  for (Cohort* cohort : std::exchange(waiters, {})) {
    StopWaiting(*cohort);
    Open(cohort->gate);
    Refresh(*cohort);
    RefreshUpFrom(*cohort->queue);
  }
}

void Backlog::Open(Gate& gate) { gate = Gate{.opened_at = clock_.Advance()}; }

ShapeBits Backlog::Refused(const Gate& gate) const {
  return gate.bits_version == shapes_.bits_version() ? gate.refused
                                                     : ShapeBits();
}

Demand Backlog::Through(const Gate& gate, Demand demand) const {
  if (demand.stuck_at < gate.opened_at) demand.stuck_at = 0;
  if (!gate.active) return demand;
  if (gate.shut) return Demand{.priority = demand.priority};

  demand.bits &= ~Refused(gate);
  if (demand.floor.FitsIn(gate.room)) return demand;
  return Demand{.bits = demand.bits, .priority = demand.priority};
}

void Backlog::Narrow(Gate& gate, const Demand& behind,
                     const Obstacle& obstacle) {
  gate.active = true;
  Sketch room = Sketch::Unbounded();
  room.Set(obstacle.type, obstacle.headroom);
  gate.room.LowerTo(room);

  gate.refused = Refused(gate);
  gate.bits_version = shapes_.bits_version();
  for (size_t bit = 0; bit < shapes_.bits_used(); ++bit) {
    if (behind.bits[bit] && shapes_.bit_holders()[bit]->size.Get(
                                obstacle.type) > obstacle.headroom) {
      gate.refused[bit] = true;
    }
  }
}

void Backlog::GrantBits() {
  for (const ShapeRef& shape : wasteful_) {
    shape->waste = 0;
    if (shape->bit.has_value() || !shapes_.GrantBit(*shape)) continue;
    nodes_.Learn(*shape);
    for (const auto& entry : shape->groups) {
      Refresh(*entry.second, 0);
      Refresh(*entry.second->application);
    }
  }
  wasteful_.clear();
}

}  // namespace berth
