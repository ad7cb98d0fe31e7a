// The half of the Recorder that follows work: applications, asks and
// allocations.

#include "scheduler/books/recorder.h"

#include "scheduler/model/members.h"

namespace berth {
namespace {

constexpr absl::Duration kNoVictimInterval = absl::Seconds(15);

EventKind EventOfState(ApplicationState state) {
  switch (state) {
    case ApplicationState::kNew:
      return EventKind::kApplicationSubmitted;
    case ApplicationState::kAccepted:
      return EventKind::kApplicationAccepted;
    case ApplicationState::kRunning:
      return EventKind::kApplicationRunning;
    case ApplicationState::kCompleting:
      return EventKind::kApplicationCompleting;
    case ApplicationState::kCompleted:
      return EventKind::kApplicationCompleted;
    case ApplicationState::kResuming:
      return EventKind::kApplicationResuming;
    case ApplicationState::kFailing:
      return EventKind::kApplicationFailing;
    case ApplicationState::kFailed:
      return EventKind::kApplicationFailed;
    case ApplicationState::kRejected:
      return EventKind::kApplicationRejected;
    case ApplicationState::kExpired:
      break;
  }
  return EventKind::kApplicationExpired;
}

EventKind EventOfEnding(Ending ending) {
  switch (ending) {
    case Ending::kPreempted:
      return EventKind::kAllocationPreempted;
    case Ending::kTimedOut:
      return EventKind::kAllocationTimedOut;
    case Ending::kReplaced:
      return EventKind::kAllocationReplaced;
    case Ending::kNodeRemoved:
      return EventKind::kAllocationLostNode;
    case Ending::kReleased:
      break;
  }
  return EventKind::kAllocationReleased;
}

absl::string_view AccountName(const Obstacle& limit) {
  if (limit.account == nullptr) return {};
  return limit.account->name;
}

}  // namespace

void Recorder::NoteApplication(Application& application, int sign) {
  const bool comes = sign > 0;
  if (comes) {
    ++journal_.tally.entered[ApplicationState::kNew];
    runs_.Open(application);
  } else {
    runs_.Close(application);
  }
  Add(comes ? EventKind::kApplicationSubmitted : EventKind::kApplicationRemoved,
      {application.id,
       {},
       application.queue->path,
       application.submitter.user});
  NoteMembership(application, sign);
}

void Recorder::NoteQueue(const Application& application, int sign) {
  if (sign < 0) runs_.NoteMove(application);
  NoteMembership(application, sign);
}

void Recorder::NoteMembership(const Application& application, int sign) {
  Queue& queue = *application.queue;
  queue.tally.live[application.state] += sign;
  const bool comes = sign > 0;
  Add(comes ? EventKind::kQueueJoined : EventKind::kQueueLeft,
      {queue.path, application.id});
  const absl::string_view group = ChargedGroup(application);
  if (group.empty()) return;
  Add(comes ? EventKind::kGroupLinked : EventKind::kGroupUnlinked,
      {group, application.id});
}

void Recorder::NoteRejection(absl::string_view id, absl::string_view reason,
                             const Queue* queue) {
  ++journal_.tally.entered[ApplicationState::kNew];
  ++journal_.tally.entered[ApplicationState::kRejected];
  if (queue != nullptr) ++queue->tally.entered[ApplicationState::kRejected];
  Add(EventKind::kApplicationRejected, {id, {}, reason});
}

void Recorder::NoteState(const Application& application, ApplicationState state,
                         absl::string_view reason) {
  QueueTally& tally = application.queue->tally;
  --tally.live[application.state];
  ++tally.live[state];
  ++tally.entered[state];
  ++journal_.tally.entered[state];
  runs_.NoteState(application, state);
  Add(EventOfState(state), {application.id, {}, reason});
}

void Recorder::NoteExpiry(absl::string_view id) {
  Add(EventKind::kApplicationExpired, {id});
}

void Recorder::NoteRelinked(const Application& application,
                            absl::string_view former) {
  const absl::string_view group = ChargedGroup(application);
  if (group == former) return;
  if (!former.empty()) Add(EventKind::kGroupUnlinked, {former, application.id});
  if (!group.empty()) Add(EventKind::kGroupLinked, {group, application.id});
}

void Recorder::NoteAsk(Allocation& ask) {
  if (!journal_.events.enabled()) return;
  Add(EventKind::kAskAdded, {ask.application->id, ask.key}, ask.shape->named);
  // The search never meets an ask that comes behind a closed gate, so this may
  // be the only chance to tell what holds it.
  if (ask.group->kind == GroupKind::kAwaitsPlaceholder) return;
  if (const auto limit =
          CheckQuota(*ask.application, ask.size(), ClaimantOf(ask))) {
    NoteLimit(ask, *limit);
  }
}

void Recorder::NoteObstacle(const AskGroup& group, const Obstacle& obstacle) {
  if (obstacle.queue != nullptr && obstacle.claimer == nullptr &&
      !obstacle.IsOverflow()) {
    NoteLimit(group.first(), obstacle);
  } else if (group.kind != GroupKind::kGang) {
    // One placeholder may be within a quota that its gang is not.
    NoteWithinLimits(group.first());
  }
}

void Recorder::NoteLimit(Allocation& ask, const Obstacle& limit) {
  const bool count = limit.kind == Obstacle::Kind::kApplicationCount;
  SetHold(*ask.application, count ? &limit : nullptr);
  if (count) return;

  const Account* account = limit.account;
  bool& told = account == nullptr ? ask.told.over_queue : ask.told.over_account;
  if (std::exchange(told, true)) return;
  ask.told.within = false;
  Add(account == nullptr || account->kind == AccountKind::kReplay
          ? EventKind::kOverQueueHeadroom
      : account->kind == AccountKind::kUser ? EventKind::kOverUserQuota
                                            : EventKind::kOverGroupQuota,
      {ask.key, ask.application->id, limit.queue->path, AccountName(limit)},
      ask.shape->named);
}

void Recorder::NoteWithinLimits(Allocation& ask) {
  SetHold(*ask.application, nullptr);
  if (std::exchange(ask.told.within, true)) return;
  Add(EventKind::kWithinQuota, {ask.key, ask.application->id},
      ask.shape->named);
}

void Recorder::SetHold(Application& application, const Obstacle* limit) {
  using Hold = Application::Hold;
  const Hold hold = limit == nullptr            ? Hold::kNone
                    : limit->account == nullptr ? Hold::kQueue
                                                : Hold::kAccount;
  const Hold former = std::exchange(application.told_hold, hold);
  if (former == hold) return;
  if (former != Hold::kNone) {
    Add(former == Hold::kQueue ? EventKind::kFreedByQueue
                               : EventKind::kFreedByAccount,
        {application.id});
  }
  if (limit == nullptr) return;
  Add(hold == Hold::kQueue ? EventKind::kHeldByQueue
                           : EventKind::kHeldByAccount,
      {application.id, {}, limit->queue->path, AccountName(*limit)});
}

void Recorder::NoteNoVictim(AskGroup& holder) {
  if (journal_.now < holder.told_no_victim + kNoVictimInterval) return;
  holder.told_no_victim = journal_.now;
  const Allocation& ask = holder.first();
  Add(EventKind::kNoVictim,
      {ask.key, ask.application->id, ask.shape->terms.required_node},
      ask.shape->named);
}

void Recorder::NoteRefusal(const Allocation& ask, const Node& node,
                           absl::string_view reason) {
  Add(EventKind::kRefusedByShim,
      {ask.key, ask.application->id, node.id, reason}, ask.shape->named);
}

void Recorder::NoteTooLarge(const Allocation& ask,
                            const Allocation& placeholder) {
  Add(EventKind::kLargerThanPlaceholder,
      {ask.key, ask.application->id, placeholder.key}, ask.shape->named);
}

void Recorder::NotePlacement(Allocation& allocation) {
  // The shim's clock may be ahead.
  const double wait = std::max(
      absl::ToDoubleSeconds(allocation.placed_at - allocation.created), 0.0);
  allocation.application->queue->tally.waits.Observe(wait);
  runs_.NotePlacement(allocation, wait);
  NoteReplay(allocation);
}

void Recorder::NoteReplay(Allocation& allocation) {
  Application& application = *allocation.application;
  SetHold(application, nullptr);
  ++application.queue->tally.allocated;
  ++journal_.tally.allocated;
  Add(EventKind::kAllocationAdded,
      {application.id, allocation.key, allocation.node->id},
      allocation.shape->named);
}

void Recorder::NoteEnd(const Allocation& allocation, Ending ending) {
  const Application* application = allocation.application;
  if (application == nullptr) return;
  if (!allocation.placed() || allocation.is_held()) {
    Add(ending == Ending::kTimedOut ? EventKind::kAskTimedOut
                                    : EventKind::kAskCancelled,
        {application->id, allocation.key}, allocation.shape->named);
    return;
  }
  ++application->queue->tally.released;
  ++journal_.tally.released;
  runs_.NoteEnd(allocation);
  Add(EventOfEnding(ending),
      {application->id, allocation.key, allocation.node->id},
      allocation.shape->named);
}

void Recorder::NoteCharge(const Allocation& allocation, const Node& node,
                          int sign) {
  const Application* application = allocation.application;
  if (application == nullptr) {
    Add(EventKind::kNodeOccupied, {node.id}, node.occupied);
    return;
  }
  runs_.NoteCharge(allocation, sign);
  const bool comes = sign > 0;
  const Size& size = allocation.shape->named;
  const std::string& path = application->queue->path;
  Add(comes ? EventKind::kNodeCharged : EventKind::kNodeUncharged,
      {node.id, allocation.key, application->id}, size);
  Add(comes ? EventKind::kUserCharged : EventKind::kUserUncharged,
      {application->submitter.user, path}, size);
  const absl::string_view group = ChargedGroup(*application);
  if (group.empty()) return;
  Add(comes ? EventKind::kGroupCharged : EventKind::kGroupUncharged,
      {group, path}, size);
}

void Recorder::NoteReservation(const AskGroup& group,
                               const std::vector<Placement>& placements,
                               int sign) {
  if (!journal_.events.enabled()) return;
  ForEachPlaced(
      group, placements, [&](const Allocation& ask, const Node& node) {
        Add(sign > 0 ? EventKind::kNodeReserved : EventKind::kNodeUnreserved,
            {node.id, ask.key, ask.application->id}, ask.shape->named);
      });
}

void Recorder::NoteTimeLimit(const Allocation& allocation) {
  Add(EventKind::kReachedTimeLimit,
      {allocation.key, allocation.application->id,
       absl::FormatDuration(allocation.run_time.limit)},
      allocation.shape->named);
}

void Recorder::NoteVictim(const Allocation& victim, const Allocation& ask,
                          PreemptionCause cause) {
  ++victim.application->queue->tally.victims[cause];
  runs_.NoteVictim(victim, {.cause = cause,
                            .for_queue = ask.application->queue->path,
                            .for_application = ask.application->id,
                            .for_key = ask.key});
  Add(EventKind::kPreemptedForAsk,
      {victim.key, victim.application->id, ask.key, ask.application->id},
      victim.shape->named);
}

void Recorder::NoteVictims(const std::vector<Allocation*>& victims,
                           const Queue& above_maximum) {
  if (victims.empty()) return;
  Resource total;
  for (const Allocation* victim : victims) total.Add(victim->size());
  Add(EventKind::kQueuePreempts, {above_maximum.path}, total);
  for (const Allocation* victim : victims) {
    ++victim->application->queue->tally.victims[PreemptionCause::kMaximum];
    runs_.NoteVictim(*victim, {.cause = PreemptionCause::kMaximum,
                               .for_queue = above_maximum.path});
    Add(EventKind::kPreemptedForMaximum,
        {victim->key, victim->application->id, above_maximum.path},
        victim->shape->named);
  }
}

}  // namespace berth
