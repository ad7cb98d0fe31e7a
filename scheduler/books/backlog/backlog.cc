#include "scheduler/books/backlog/backlog.h"

#include "scheduler/books/backlog/order.h"

namespace berth {
namespace {

bool RanksBefore(const AskGroup& a, const AskGroup& b) {
  return a.rank() < b.rank();
}

std::pair<const void*, GroupKind> KeyOf(const Allocation& ask, GroupKind kind) {
  if (kind == GroupKind::kHolder || kind == GroupKind::kOwnPredicates)
    return {&ask, kind};
  return {ask.application, kind};
}

// For a group that is no gang. With `own_node`, it may have a node that the
// bits do not tell of.
void AddNeed(const Allocation& ask, Want want, Stamp unfit_at, bool own_node,
             Demand& demand) {
  const Shape& shape = *ask.shape;
  // The bits know nothing of the nodes that the shim has refused.
  const bool exact =
      shape.bit.has_value() && !shape.pinned() && !ask.has_predicate_state;
  if (exact) demand.bits(want).Set(*shape.bit);
  if (exact && !own_node) return;
  demand.PutRough(want, {.pinned = shape.pinned(),
                         .single = true,
                         .witness = shape.number,
                         .unfit_at = unfit_at,
                         .floor = shape.sketch,
                         .piece = shape.sketch});
}

void AddRoomFor(const AskGroup& group, Demand& demand) {
  Shape& shape = *group.first().shape;
  const bool holds = group.reservation != nullptr;
  const bool fresh = group.unfit_at == 0;
  // Only a change of its own node can help a pinned ask that did not fit.
  if (shape.pinned() && !fresh) return;
  AddNeed(group.first(), holds ? Want::kReservedRoom : Want::kRoom,
          group.unfit_at, fresh && (holds || shape.pinned()), demand);
}

RoughNeed NeedOfGang(const AskGroup& group, Stamp unfit_at) {
  const Gang& gang = *group.application->gang;
  return {.witness = group.first().shape->number,
          .unfit_at = unfit_at,
          .floor = Sketch(gang.pending),
          .piece = gang.smallest};
}

void AddRoomForGang(const AskGroup& group, Demand& demand) {
  const Gang& gang = *group.application->gang;
  const bool holds = group.reservation != nullptr;
  RoughNeed need = NeedOfGang(group, group.unfit_at);
  if (!gang.deadline.has_value()) {
    // Room for any one placeholder starts the clock.
    need.floor = gang.smallest;
    need.pinned = gang.pinned > 0;
  } else if (!gang.IsComplete()) {
    return;
  }
  demand.PutRough(holds ? Want::kReservedRoom : Want::kRoom, need);
}

}  // namespace

void Backlog::Add(Allocation& ask, GroupKind kind) {
  if (kind == GroupKind::kSameShape && ask.has_predicate_state)
    kind = GroupKind::kOwnPredicates;
  std::unique_ptr<AskGroup>& group = kind == GroupKind::kGang
                                         ? ask.application->gang->group
                                         : ask.shape->groups[KeyOf(ask, kind)];
  if (group == nullptr) {
    group = std::make_unique<AskGroup>();
    group->application = ask.application;
    group->kind = kind;
  }
  group->asks.emplace_hint(group->asks.end(), ask.rank(), &ask);
  ask.group = group.get();
  if (group->asks.size() > 1 && group->rank() < ask.rank()) return;
  group->head = {ask.rank(), &ask};
  Refresh(*group, Marks::kKeep);
}

void Backlog::Remove(Allocation& ask) {
  AskGroup& group = *std::exchange(ask.group, nullptr);
  if (group.asks.size() == 1) {
    Forget(group);
    if (group.kind == GroupKind::kGang) {
      ask.application->gang->group.reset();
    } else {
      ask.shape->groups.erase(KeyOf(ask, group.kind));
    }
  } else if (&group.first() == &ask) {
    group.head = *group.asks.erase(group.asks.begin());
    Refresh(group, Marks::kKeep);
  } else {
    group.asks.erase(ask.rank());
  }
}

void Backlog::Forget(AskGroup& group) {
  StopTimer(group);
  if (group.suspended_in != nullptr) group.suspended_in->erase(&group);
  StopResting(group);
  group.application->groups.Erase(group);
}

void Backlog::Regroup(Allocation& ask, GroupKind kind) {
  Remove(ask);
  Add(ask, kind);
  Refresh(*ask.application);
}

void Backlog::SingleOut(Allocation& ask, GroupKind kind) {
  AskGroup& alike = *ask.group;
  const bool leaves_others = alike.asks.size() > 1;
  Regroup(ask, kind);
  if (leaves_others) RetryNodes(alike);
}

void Backlog::Refresh(AskGroup& group, Marks marks) {
  Demand demand = DemandOf(group);
  demand.ForEachRough([&](Want want) {
    const RoughNeed* old = group.hook.own.FindRough(want);
    if (marks == Marks::kKeep && old != nullptr)
      demand.FindRough(want)->stuck_at = old->stuck_at;
  });
  group.application->groups.Put(group, demand, RanksBefore);
}

Demand Backlog::DemandOf(AskGroup& group) {
  Demand demand;
  demand.priority = group.rank().priority;
  if (group.kind == GroupKind::kAwaitsPlaceholder ||
      group.suspended_in != nullptr)
    return demand;

  Shape& shape = *group.first().shape;
  const Gang* gang =
      group.kind == GroupKind::kGang ? group.application->gang.get() : nullptr;
  if (gang == nullptr) {
    AddRoomFor(group, demand);
  } else {
    AddRoomForGang(group, demand);
    if (!gang->IsComplete()) return demand;
  }

  const Reservation* reservation = group.reservation;
  if (reservation != nullptr && reservation->waits_until.has_value())
    return demand;
  if (gang == nullptr && shape.pinned()) {
    demand.preempts_for_node = reservation != nullptr;
    if (demand.preempts_for_node) demand.tried_in = group.tried_in;
    return demand;
  }

  if (reservation == nullptr && HasAged(group, kReserveAfter)) {
    demand.exposed = true;
    if (gang != nullptr) {
      demand.PutRough(Want::kReservation,
                      NeedOfGang(group, group.uncovered_at));
    } else {
      AddNeed(group.first(), Want::kReservation, group.uncovered_at,
              /*own_node=*/false, demand);
    }
  }
  if (preemption_enabled_ &&
      (gang != nullptr ? gang->non_preempting == 0 : shape.terms.may_preempt) &&
      HasAged(group, group.application->queue->policy().preemption_delay)) {
    demand.tried_in = group.tried_in;
  }
  return demand;
}

// A timer that is too early does no harm, so one is never put off.
bool Backlog::HasAged(AskGroup& group, absl::Duration age) {
  const absl::Time at = group.rank().created + age;
  if (at <= now_) return true;
  if (!group.timer.has_value() || at < group.timer->first) {
    StopTimer(group);
    group.timer = {at, ++timers_set_};
    timers_.emplace_hint(timers_.end(), *group.timer, &group);
  }
  return false;
}

void Backlog::StopTimer(AskGroup& group) {
  if (group.timer.has_value()) timers_.erase(*group.timer);
  group.timer.reset();
}

void Backlog::AdvanceTo(absl::Time now) {
  now_ = now;
  while (NextDeadline() <= now) {
    AskGroup& group = *timers_.begin()->second;
    StopTimer(group);
    Refresh(group, Marks::kKeep);
    Refresh(*group.application);
  }
}

absl::Time Backlog::NextDeadline() const {
  return timers_.empty() ? absl::InfiniteFuture()
                         : timers_.begin()->first.first;
}

void Backlog::FlushStale() {
  for (Application* application : stale_applications_) Move(*application);
  stale_applications_.clear();
  for (; deepest_stale_ > 0; --deepest_stale_) {
    for (Queue* queue : stale_queues_[deepest_stale_]) Move(*queue);
    stale_queues_[deepest_stale_].clear();
  }
}

void Backlog::Move(Application& application) {
  application.stale = false;
  Queue& queue = *application.queue;
  if (application.cohort != nullptr &&
      (application.groups.empty() ||
       application.cohort->key->second != application.admitted())) {
    Leave(application);
  }
  if (!application.groups.empty()) {
    if (application.cohort == nullptr) {
      if (queue.cohorts.empty() && queue.policy().sort == SortPolicy::kFair)
        queue.ranked_bases = BasesOf(queue);
      auto& [key, cohort] =
          *queue.cohorts
               .try_emplace({application.accounts, application.admitted()})
               .first;
      cohort.queue = &queue;
      cohort.key = &key;
      application.cohort = &cohort;
      application.joined_at = clock_.Advance();
    }
    Rank(application);
    Demand demand = application.groups.summary();
    demand.ClearMarksBefore(application.joined_at);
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

void Backlog::Rejoin(Application& application) {
  for (AskGroup* group : application.groups.Elements())
    Refresh(*group, Marks::kClear);
  Refresh(application);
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
  Demand demand = cohort.applications.summary();
  PassThrough(cohort.gate, demand);
  cohort.queue->pending_cohorts.Put(cohort, demand,
                                    ApplicationOrder{cohort.queue->policy()});
}

Demand Backlog::DemandInside(const Queue& queue) {
  Demand demand = queue.pending_cohorts.summary();
  if (queue.overtaken != nullptr) demand.exposed = false;
  if (const Queue* top = queue.pending_children.root())
    demand.Merge(top->hook.below);
  return demand;
}

void Backlog::RefreshUpFrom(Queue& queue) {
  if (queue.is_root() || std::exchange(queue.stale, true)) return;
  if (queue.depth >= stale_queues_.size())
    stale_queues_.resize(queue.depth + 1);
  stale_queues_[queue.depth].push_back(&queue);
  deepest_stale_ = std::max(deepest_stale_, queue.depth);
}

void Backlog::Move(Queue& queue) {
  queue.stale = false;
  Queue& parent = *queue.parent;
  RefreshUpFrom(parent);
  if (queue.pending_cohorts.empty() && queue.pending_children.empty()) {
    if (queue.hook.linked()) parent.pending_children.Erase(queue);
    OpenGate(queue);
    if (parent.is_root() && parent.pending_children.empty()) OpenGate(parent);
    return;
  }
  Demand demand = DemandInside(queue);
  PassThrough(queue.gate, demand);
  demand.priority = queue.priority = PriorityOf(queue, demand.priority);
  queue.ranked_pending = queue.pending;
  Measure(queue);
  parent.pending_children.Put(queue, demand,
                              QueueOrder{parent.policy(), types_});
}

void Backlog::Measure(Queue& queue) {
  queue.share = ShareOf(queue);
  queue.history_rank = history_order_.RankOf(queue);
}

void Backlog::Rebase(Queue& queue) {
  queue.bases_version = bases_version_;
  if (!queue.pending_children.empty()) {
    const int64_t start = journal_.StartTiming();
    queue.pending_children.Rekey([&](Queue& child) { Measure(child); },
                                 QueueOrder{queue.policy(), types_});
    journal_.StopTiming(Phase::kQueueSort, start);
  }

  if (queue.policy().sort != SortPolicy::kFair || queue.pending_cohorts.empty())
    return;
  Resource bases = BasesOf(queue);
  if (OrderAlike(bases, queue.ranked_bases)) return;
  queue.ranked_bases = std::move(bases);
  const int64_t start = journal_.StartTiming();
  const ApplicationOrder order{queue.policy()};
  queue.pending_cohorts.Rekey(
      [&](Cohort& cohort) { cohort.applications.Rekey(MeasureShares, order); },
      order);
  journal_.StopTiming(Phase::kApplicationSort, start);
}

void Backlog::On(CapacityChanged /*change*/) {
  ++bases_version_;
  OpenGate(root_);
}

void Backlog::On(LeafLimitsChanged change) {
  Queue& leaf = change.leaf;
  // Children that a reload left below it take their bases from it too.
  if (!leaf.children.empty()) ++bases_version_;
  leaf.bases_version = 0;
  OpenGate(leaf);
  RefreshUpFrom(leaf);
  Wake(leaf.waiting_to_start);
}

void Backlog::GrantBits() {
  for (const ShapeRef& shape : wasteful_) {
    shape->waste = 0;
    if (shape->bit.has_value() || !shapes_.GrantBit(*shape)) continue;
    nodes_.Learn(*shape);
    for (const auto& entry : shape->groups) {
      Refresh(*entry.second, Marks::kClear);
      Refresh(*entry.second->application);
    }
  }
  wasteful_.clear();
  Flush();
}

}  // namespace berth
