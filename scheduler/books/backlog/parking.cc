// The half of the Backlog that hides what is blocked and wakes it again.

#include "scheduler/books/backlog/backlog.h"
#include "scheduler/model/members.h"

namespace berth {
namespace {

// A refusal costs about as much as this many search steps.
constexpr int64_t kRefusalWaste = 8;

bool IsMixedGang(const AskGroup& group) {
  return group.kind == GroupKind::kGang &&
         !group.application->gang->IsUniform();
}

bool AwaitsItsNode(const AskGroup& group) {
  return (group.kind == GroupKind::kSameShape ||
          group.kind == GroupKind::kOwnPredicates) &&
         group.first().shape->pinned();
}

}  // namespace

void Backlog::Park(AskGroup& group, const Obstacle& obstacle) {
  Flush();
  Hide(group, obstacle);
}

std::optional<Obstacle> Backlog::ParkIfOverQuota(AskGroup& group) {
  const Application& application = *group.application;
  // The gate that is to close must be the one that it stands behind.
  if (group.refused_at == 0 ||
      application.cohort->key->second != IsPastCounts(application))
    return std::nullopt;
  const std::optional<Obstacle> obstacle =
      CheckQuota(application, group.first().size(), Claimant::kOrdinary);
  if (obstacle.has_value()) Hide(group, *obstacle);
  return obstacle;
}

void Backlog::Hide(AskGroup& group, const Obstacle& obstacle) {
  Application& application = *group.application;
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
      group.refused_at = clock_.now();
      break;
    case Obstacle::Kind::kHeadroom:
      if (account != nullptr) {
        Narrow(cohort.gate, cohort.applications.summary(), group, obstacle);
        wait_in(account->waiting_for_room);
      } else {
        Narrow(obstacle.queue->gate, DemandInside(*obstacle.queue), group,
               obstacle);
      }
      group.refused_at = clock_.now();
      break;
    case Obstacle::Kind::kClaimedStart:
      wait_in(account != nullptr ? account->waiting_to_start
                                 : obstacle.queue->waiting_to_start);
      [[fallthrough]];
    case Obstacle::Kind::kClaimedHeadroom:
      wait_in(account != nullptr ? account->waiting_for_room
                                 : obstacle.queue->waiting_for_room);
      if (obstacle.claimer->group->application->queue != application.queue)
        wait_in(refused_by_other_leaves_);
      // Which claims bind a holder depends on its turn, unlike for the others.
      if (group.reservation != nullptr)
        return Suspend(group, cohort.refused_holders);
      AddClaimBarrier(cohort, group, obstacle);
      break;
    case Obstacle::Kind::kNoNode:
      group.unfit_at = clock_.now();
      if (SharedSelector* selector = group.first().shape->shared_selector)
        NoteRefusal(*selector);
      if (AwaitsItsNode(group))
        pinned_[group.first().shape->terms.required_node].insert(&group);
      if (IsMixedGang(group)) mixed_gangs_.insert(&group);
      Classify(group);
      NoteNoRoomForLikes(group);
      break;
  }

  // The index does not tell when a required node has room.
  if (group.kind == GroupKind::kGang && application.gang->pinned > 0)
    mixed_gangs_.insert(&group);

  // Sketches are rough. The stamp is what keeps this group from being offered
  // again before something has changed.
  group.first().shape->waste += kRefusalWaste;
  Demand demand = DemandOf(group);
  demand.ForEachRough(
      [&](Want want) { demand.FindRough(want)->stuck_at = clock_.now(); });
  Put(group, demand);
  Refresh(application);
}

// The groups that are parked already learn of the slot when they next fail.
void Backlog::NoteRefusal(SharedSelector& selector) {
  selector.waste += kRefusalWaste;
  if (selector.mask == kAnyNode && selector.waste >= nodes_.CostOfLearning())
    nodes_.Learn(shapes_.selectors().Grant(selector));
}

void Backlog::NoteFailedPreemption(AskGroup& group) {
  group.tried_in = round_;
  Refresh(group, Marks::kKeep);
  Refresh(*group.application);
}

void Backlog::Suspend(AskGroup& group, SuspendedGroups& among) {
  if (group.suspended_in != nullptr) group.suspended_in->erase(&group);
  group.suspended_in = &among;
  among.insert(&group);
  Refresh(group, Marks::kClear);
  Refresh(*group.application);
}

void Backlog::Resume(AskGroup& group) {
  if (SuspendedGroups* among = std::exchange(group.suspended_in, nullptr))
    among->erase(&group);
  Unpark(group);
}

void Backlog::Resume(SuspendedGroups& among) {
  if (among.empty()) return;
  for (AskGroup* group : std::exchange(among, {})) Resume(*group);
}

void Backlog::Narrow(Gate& gate, const Demand& behind, const AskGroup& group,
                     const Obstacle& obstacle) {
  gate.active = true;
  const bool holder = ClaimantOf(group.first()) == Claimant::kHolder;
  Lower(gate.For(holder ? Want::kReservedRoom : Want::kRoom), behind, obstacle);
}

void Backlog::Lower(Barrier& barrier, const Demand& behind,
                    const Obstacle& obstacle) const {
  Sketch room = Sketch::Unbounded();
  room.Set(obstacle.type, obstacle.headroom);
  barrier.room.LowerTo(room);

  barrier.refused = Refused(barrier);
  barrier.bits_version = shapes_.bits_version();
  behind.AllBits().ForEach([&](size_t bit) {
    const Shape* shape = shapes_.bit_holders()[bit];
    if (shape != nullptr && shape->size.Get(obstacle.type) > obstacle.headroom)
      barrier.refused.Set(bit);
  });
}

ShapeBits Backlog::Refused(const Barrier& barrier) const {
  return barrier.bits_version == shapes_.bits_version() ? barrier.refused
                                                        : ShapeBits();
}

// Only a shut gate hides preemptors: a maximum may be what they preempt for.
void Backlog::PassThrough(const Gate& gate, Demand& demand) const {
  demand.ClearMarksBefore(gate.opened_at);
  if (!gate.active) return;
  if (gate.shut) {
    const Extremes extremes = demand;
    demand = Demand();
    demand.Extremes::operator=(extremes);
    demand.exposed = false;
    demand.exposed_priority = Extremes().exposed_priority;
    return;
  }
  for (const Want want : {Want::kRoom, Want::kReservedRoom, Want::kPlannedRoom})
    demand.bits(want) &= ~Refused(gate.For(want));
  demand.ForEachRough([&](Want want) {
    if (!demand.FindRough(want)->floor.FitsIn(gate.For(want).room))
      demand.DropRough(want);
  });
}

void Backlog::Open(Gate& gate) { gate = Gate{.opened_at = clock_.Advance()}; }

void Backlog::OpenGate(Queue& queue) {
  if (queue.gate.active) Open(queue.gate);
}

void Backlog::StopWaiting(Cohort& cohort) {
  for (Waiters* waiters : cohort.waits_in) waiters->erase(&cohort);
  cohort.waits_in.clear();
}

// Waking changes no order, so the order of waking cannot show, here or below.
void Backlog::Wake(Waiters& waiters) {
  if (waiters.empty()) return;
  for (Cohort* cohort : std::exchange(waiters, {})) {
    StopWaiting(*cohort);
    Open(cohort->gate);
    cohort->claim_barriers.clear();
    Resume(cohort->refused_holders);
    Refresh(*cohort);
    RefreshUpFrom(*cohort->queue);
  }
}

void Backlog::On(QuotaFreed change) {
  Application& application = change.application;
  for (Queue* queue = application.queue; queue != nullptr;
       queue = queue->parent) {
    OpenGate(*queue);
    Wake(queue->waiting_for_room);
  }
  Refresh(application);
  for (Account* account : application.accounts) Wake(account->waiting_for_room);
}

void Backlog::On(RunningChanged change) {
  const Application& application = change.application;
  if (application.counted) return;
  for (Queue* queue = application.queue; queue != nullptr;
       queue = queue->parent)
    Wake(queue->waiting_to_start);
  for (Account* account : application.accounts) Wake(account->waiting_to_start);
}

void Backlog::Unpark(AskGroup& group) {
  if (IsRefusedHolder(group))
    std::exchange(group.suspended_in, nullptr)->erase(&group);
  ForgetUnservable(group);
  group.refused_at = group.tried_in = 0;
  RetryNodes(group);
}

void Backlog::RetryNodes(AskGroup& group) {
  StopResting(group);
  group.unfit_at = 0;
  Refresh(group, Marks::kClear);
  Refresh(*group.application);
}

void Backlog::StopResting(AskGroup& group) {
  if (group.kind == GroupKind::kGang) {
    mixed_gangs_.erase(&group);
  } else if (group.unfit_at != 0 && AwaitsItsNode(group)) {
    const auto found = pinned_.find(group.first().shape->terms.required_node);
    found->second.erase(&group);
    if (found->second.empty()) pinned_.erase(found);
  }
}

void Backlog::NoteUnservable(AskGroup& group) {
  group.unservable = true;
  unservable_.insert(&group);
  Refresh(group, Marks::kKeep);
  Refresh(*group.application);
}

void Backlog::ForgetUnservable(AskGroup& group) {
  group.servable_at = 0;
  if (std::exchange(group.unservable, false)) unservable_.erase(&group);
}

void Backlog::ReviewServable(const Node& node) {
  capacity_changed_at_ = clock_.Advance();
  absl::erase_if(unservable_, [&](AskGroup* group) {
    // Members of mixed shapes may fall into place when a node goes, too.
    if (!IsMixedGang(*group) && !CoversAnyMember(node, *group)) return false;
    group->unservable = false;
    Refresh(*group, Marks::kKeep);
    Refresh(*group->application);
    return true;
  });
}

void Backlog::On(NodeUpdated change) {
  ReviewServable(change.node);
  const auto found = pinned_.find(change.node.id);
  if (found == pinned_.end()) return;
  for (AskGroup* group :
       std::vector(found->second.begin(), found->second.end()))
    RetryNodes(*group);
}

bool Backlog::AwaitsRound() const {
  return !mixed_gangs_.empty() ||
         root_.pending_children.summary().tried_in != kNever;
}

void Backlog::StartRound() {
  ++round_;
  for (AskGroup* group : std::vector(mixed_gangs_.begin(), mixed_gangs_.end()))
    RetryNodes(*group);
}

}  // namespace berth
