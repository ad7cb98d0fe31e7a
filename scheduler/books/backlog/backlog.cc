#include "scheduler/books/backlog/backlog.h"

#include <algorithm>

#include "scheduler/books/backlog/order.h"
#include "scheduler/model/members.h"

namespace berth {
namespace {

bool RanksBefore(const AskGroup& a, const AskGroup& b) {
  return a.rank() < b.rank();
}

Shape::GroupKey KeyOf(const Allocation& ask, GroupKind kind) {
  if (kind == GroupKind::kHolder || kind == GroupKind::kOwnPredicates)
    return {&ask, kind, 0};
  return {ask.application, kind, ask.run_time.expected};
}

Want WantOf(const AskGroup& group) {
  if (group.reservation == nullptr) return Want::kRoom;
  return group.reservation->planned() ? Want::kPlannedRoom
                                      : Want::kReservedRoom;
}

// The amount that is the largest part of `total`.
Resource::Amount LeadOf(const Resource& size, const Resource& total) {
  Resource::Amount lead = {};
  double largest = 0;
  for (const Resource::Amount amount : size) {
    const double part = static_cast<double>(amount.value) /
                        (static_cast<double>(total.Get(amount.type)) + 1);
    if (part > largest) lead = amount;
    largest = std::max(largest, part);
  }
  return lead;
}

// For a group that is no gang.
void AddRoomFor(const AskGroup& group, const Resource& total, Demand& demand) {
  const Allocation& ask = group.first();
  const Shape& shape = *ask.shape;
  const Want want = WantOf(group);
  const bool fresh = group.unfit_at == 0;
  // Only a change of its own node can help a pinned ask that did not fit.
  if (shape.pinned() && !fresh) return;
  // The bits know nothing of the nodes that the shim has refused, nor that a
  // preemptor may have to keep to its own.
  const bool exact = shape.bit.has_value() && !shape.pinned() &&
                     !ask.has_predicate_state && want != Want::kReservedRoom;
  if (exact) demand.bits(want).Set(*shape.bit);
  // Nor do they tell of the node that a holder has just got.
  if (exact && !(fresh && group.reservation != nullptr)) return;
  demand.PutRough(want, {.pinned = shape.pinned() || want != Want::kRoom,
                         .witness = shape.number,
                         .unfit_at = group.unfit_at,
                         .nodes = shape.mask(),
                         .floor = shape.sketch,
                         .piece = {shape.sketch, LeadOf(shape.size, total)}});
}

void AddRoomForGang(const AskGroup& group, Demand& demand) {
  const Gang& gang = *group.application->gang;
  const bool has_clock = gang.deadline.has_value();
  if (has_clock && !gang.IsComplete()) return;
  SelectorMask nodes = 0;
  for (const auto& entry : gang.shapes) nodes |= entry.first->mask();
  demand.PutRough(WantOf(group),
                  {.pinned = gang.pinned > 0 || group.reservation != nullptr,
                   .witness = group.first().shape->number,
                   .unfit_at = group.unfit_at,
                   .nodes = nodes,
                   .kinds = KindOf(group),
                   // Room for any one placeholder starts the clock.
                   .floor = has_clock ? Sketch(gang.pending) : gang.smallest,
                   .piece = LeastSizes(gang.smallest)});
}

// What holds even while the group is passed over.
Extremes ExtremesOf(const AskGroup& group) {
  Extremes extremes{.priority = group.rank().priority};
  extremes.outranks_scavengers = !group.application->queue->policy().scavenger;
  extremes.shortest = extremes.longest =
      static_cast<int32_t>(EstimateOf(group));
  extremes.largest = group.kind == GroupKind::kGang
                         ? Sketch(TotalOf(group))
                         : group.first().shape->sketch;
  if (const Reservation* planned = PlannedFor(group)) {
    extremes.holds = true;
    extremes.holder_priority = extremes.priority;
    extremes.claims = !planned->placements.empty();
    if (extremes.claims) extremes.claimer_priority = extremes.priority;
  }
  return extremes;
}

// Has the priorities inside `queue` read as its siblings see them.
void ShowOutside(const Queue& queue, Extremes& inside) {
  inside.below_guarantee |= !queue.types_below_guarantee.empty();
  inside.outranks_inside |= queue.policy().priority_first &&
                            inside.priority > inside.claimer_priority;
  inside.priority = PriorityOf(queue, inside.priority);
  if (inside.exposed)
    inside.exposed_priority = PriorityOf(queue, inside.exposed_priority);
  if (inside.claims)
    inside.claimer_priority = PriorityOf(queue, inside.claimer_priority);
}

// Returns whether the queue has crossed it since the last time.
bool CompareWithGuarantee(Queue& queue) {
  if (queue.guaranteed->empty() && queue.types_below_guarantee.empty())
    return false;
  TypeSet types;
  for (const auto& amount : *queue.guaranteed) {
    if (IsBelowGuarantee(queue, amount.type)) types.Insert(amount.type);
  }
  const bool below = IsBelowGuarantee(queue);
  const bool crossed =
      below != queue.below_guarantee || types != queue.types_below_guarantee;
  queue.below_guarantee = below;
  queue.types_below_guarantee = types;
  return crossed;
}

Account* ShareAccountOf(const std::vector<Account*>& accounts) {
  const auto found =
      std::ranges::find(accounts, AccountKind::kShare, &Account::kind);
  return found == accounts.end() ? nullptr : *found;
}

void MeasureUserShare(Cohort& cohort) {
  if (const Account* user = ShareAccountOf(cohort.key->first))
    cohort.share = ShareOf(*user);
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
  const bool had_kind = std::exchange(group->gang_kind, nullptr) != nullptr;
  if (group->asks.size() > 1 && group->rank() < ask.rank()) {
    if (had_kind) Refresh(*group, Marks::kKeep);
    return;
  }
  group->head = {ask.rank(), &ask};
  Refresh(*group, Marks::kKeep);
}

void Backlog::Remove(Allocation& ask) {
  AskGroup& group = *std::exchange(ask.group, nullptr);
  const bool had_kind = std::exchange(group.gang_kind, nullptr) != nullptr;
  if (group.asks.size() == 1) {
    Forget(group);
    if (group.kind == GroupKind::kGang) {
      ask.application->gang->group.reset();
    } else {
      ask.shape->groups.erase(KeyOf(ask, group.kind));
    }
  } else if (&group.first() == &ask) {
    auto next = group.asks.erase(group.asks.begin());
    group.head = *next;
    if (++next != group.asks.end()) PrefetchObject(next->second);
    Refresh(group, Marks::kKeep);
  } else {
    group.asks.erase(ask.rank());
    if (had_kind) Refresh(group, Marks::kKeep);
  }
}

void Backlog::Forget(AskGroup& group) {
  StopTimer(group);
  if (group.suspended_in != nullptr) group.suspended_in->erase(&group);
  StopResting(group);
  ForgetUnservable(group);
  DropFromBackfill(group);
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
  Put(group, demand);
}

void Backlog::Put(AskGroup& group, const Demand& demand) {
  Application& application = *group.application;
  application.groups.Put(group, demand, RanksBefore);
  if (application.cohort != nullptr && application.cohort->keeps_backfill)
    PutInBackfill(group);
}

Demand Backlog::DemandOf(AskGroup& group) {
  Demand demand;
  demand.Extremes::operator=(ExtremesOf(group));
  const bool refused = IsRefusedHolder(group);
  if (group.kind == GroupKind::kAwaitsPlaceholder ||
      (group.suspended_in != nullptr && !refused))
    return demand;

  Shape& shape = *group.first().shape;
  const Gang* gang =
      group.kind == GroupKind::kGang ? group.application->gang.get() : nullptr;
  if (!refused && gang == nullptr) AddRoomFor(group, root_.total, demand);
  if (!refused && gang != nullptr) AddRoomForGang(group, demand);
  if (gang != nullptr && !gang->IsComplete()) return demand;

  const Reservation* reservation = group.reservation;
  if (reservation != nullptr && reservation->waits_until.has_value())
    return demand;
  if (gang == nullptr && shape.pinned()) {
    demand.preempts_for_node = reservation != nullptr;
    if (demand.preempts_for_node) demand.tried_in = group.tried_in;
    return demand;
  }

  if (reservation == nullptr && !group.unservable &&
      HasAged(group, kReserveAfter)) {
    demand.exposed = true;
    demand.exposed_priority = demand.priority;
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
  // Moving one may make another stale.
  for (size_t i = 0; i < stale_applications_.size();)
    Move(*stale_applications_[i++]);
  stale_applications_.clear();
  for (; deepest_stale_ > 0; --deepest_stale_) {
    for (Queue* queue : stale_queues_[deepest_stale_]) Move(*queue);
    stale_queues_[deepest_stale_].clear();
  }
  if (!std::exchange(guarantee_crossed_, false)) return;
  guarantee_crossed_at_ = clock_.Advance();
  Wake(refused_by_other_leaves_);
  Flush();
}

void Backlog::Move(Application& application) {
  application.stale = false;
  Queue& queue = *application.queue;
  const bool waits = !application.groups.empty() && !application.on_hold;
  if (application.cohort != nullptr &&
      (!waits ||
       application.cohort->key->second != IsPastCounts(application))) {
    Leave(application);
  }
  if (waits) {
    const bool joins = application.cohort == nullptr;
    if (joins) Join(application);
    Cohort& cohort = *application.cohort;
    const bool older = application.submitted != application.rank.submitted;
    Rank(application);
    if (cohort.keeps_backfill && (joins || older)) {
      for (AskGroup* group : application.groups.Elements())
        PutInBackfill(*group);
    }
    Demand demand = application.groups.summary();
    demand.ClearMarksBefore(application.joined_at);
    cohort.applications.Put(application, demand,
                            ApplicationOrder{queue.policy()});
    Refresh(cohort);
  }
  if (const Account* user = ShareAccountOf(application.accounts)) {
    for (Cohort* cohort : user->cohorts) {
      MeasureUserShare(*cohort);
      Refresh(*cohort);
    }
  }
  RefreshUpFrom(queue);
}

void Backlog::Join(Application& application) {
  Queue& queue = *application.queue;
  if (queue.cohorts.empty() && OrdersByShares(queue.policy()))
    queue.ranked_bases = BasesOf(queue);
  const auto [entry, is_new] = queue.cohorts.try_emplace(
      {application.accounts, IsPastCounts(application)});
  Cohort& cohort = entry->second;
  cohort.queue = &queue;
  cohort.key = &entry->first;
  if (Account* user = is_new ? ShareAccountOf(application.accounts) : nullptr)
    user->cohorts.push_back(&cohort);
  application.cohort = &cohort;
  application.joined_at = clock_.Advance();
}

void Backlog::Withdraw(Application& application) {
  if (application.cohort == nullptr) return;
  Leave(application);
  RefreshUpFrom(*application.queue);
}

void Backlog::Rejoin(Application& application) {
  for (AskGroup* group : application.groups.Elements()) {
    ForgetUnservable(*group);
    Refresh(*group, Marks::kClear);
  }
  Refresh(application);
}

void Backlog::Leave(Application& application) {
  Cohort& cohort = *application.cohort;
  Resume(cohort.refused_holders);
  if (cohort.keeps_backfill) {
    for (AskGroup* group : application.groups.Elements())
      DropFromBackfill(*group);
  }
  application.cohort = nullptr;
  cohort.applications.Erase(application);
  if (!cohort.applications.empty()) {
    Refresh(cohort);
    return;
  }
  Queue& queue = *cohort.queue;
  StopWaiting(cohort);
  if (Account* user = ShareAccountOf(cohort.key->first))
    std::erase(user->cohorts, &cohort);
  queue.pending_cohorts.Erase(cohort);
  queue.cohorts.erase(queue.cohorts.find(*cohort.key));
}

void Backlog::Refresh(Cohort& cohort) {
  Demand demand = cohort.claim_barriers.empty()
                      ? cohort.applications.summary()
                      : BehindClaims(cohort, cohort.backfill.root());
  if (demand.holds && !(cohort.queue->policy().priority_first &&
                        demand.exposed_priority > demand.holder_priority)) {
    demand.exposed = false;
    demand.exposed_priority = Extremes().exposed_priority;
  }
  PassThrough(cohort.gate, demand);
  if (!demand.exposed) demand.largest = {};
  cohort.queue->pending_cohorts.Put(cohort, demand,
                                    ApplicationOrder{cohort.queue->policy()});
}

Demand Backlog::DemandInside(const Queue& queue) {
  Demand demand = queue.pending_cohorts.summary();
  if (!queue.pending_children.empty())
    demand.Merge(queue.pending_children.summary());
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
  guarantee_crossed_ |= CompareWithGuarantee(queue);
  ShowOutside(queue, demand);
  queue.priority = demand.priority;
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

  if (!OrdersByShares(queue.policy()) || queue.pending_cohorts.empty()) return;
  Resource bases = BasesOf(queue);
  if (OrderAlike(bases, queue.ranked_bases)) return;
  queue.ranked_bases = std::move(bases);
  const int64_t start = journal_.StartTiming();
  const ApplicationOrder order{queue.policy()};
  queue.pending_cohorts.Rekey(
      [&](Cohort& cohort) {
        MeasureUserShare(cohort);
        cohort.applications.Rekey(MeasureShares, order);
      },
      order);
  journal_.StopTiming(Phase::kApplicationSort, start);
}

void Backlog::On(CapacityChanged /*change*/) { ++bases_version_; }

void Backlog::On(LeafLimitsChanged change) {
  Queue& leaf = change.leaf;
  // Children that a reload left below it take their bases from it too.
  if (!leaf.children.empty()) ++bases_version_;
  leaf.bases_version = 0;
  OpenGate(leaf);
  RefreshUpFrom(leaf);
  Wake(leaf.waiting_for_room);
  Wake(leaf.waiting_to_start);
  capacity_changed_at_ = clock_.Advance();
  for (AskGroup* group : std::vector(unservable_.begin(), unservable_.end())) {
    if (&CommonAncestor(leaf, *group->application->queue) == &leaf)
      Unpark(*group);
  }
  if (!change.count_toggled) return;
  ForEachQueue(leaf, [&](const Queue& queue) {
    for (const auto& entry : queue.applications) Refresh(*entry.second);
  });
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
