

#include <variant>

#include "absl/strings/str_format.h"
#include "core/text.h"
#include "scheduler/apply/decide.h"
#include "scheduler/apply/holds.h"
#include "scheduler/apply/lifecycle.h"
#include "scheduler/apply/placeholders.h"
#include "scheduler/apply/predicates/predicate_calls.h"
#include "scheduler/apply/releases.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/placement.h"
#include "scheduler/planning/preemption/laws.h"

namespace berth {
namespace {

Allocation& PlaceOne(const StepContext& step, Allocation& ask,
                     Placement placement) {
  Allocation& allocation = TakeRoom(step, ask, placement, Held::kNo);
  step.partition.recorder.NotePlacement(allocation);
  SendPlaced(step, allocation);
  return allocation;
}

void Apply(const StepContext& step, const PlaceAsk& decision) {
  AskGroup& group = *decision.ask->group;
  const bool leaves_others = group.asks.size() > 1;
  NoteAllocation(step, PlaceOne(step, *decision.ask, decision.placement));
  if (!leaves_others) return;
  if (const auto obstacle = step.partition.backlog.ParkIfOverQuota(group))
    step.partition.recorder.NoteObstacle(group, *obstacle);
}

void Apply(const StepContext& step, const PlaceGang& decision) {
  Application& application = *decision.ask->application;
  const Gang& gang = *application.gang;
  NoteGangPlaced(step, application);
  Allocation* last = nullptr;
  for (const Placement& placement : decision.placements)
    last = &PlaceOne(step, gang.group->first(), placement);
  NoteAllocation(step, *last);
}

void Apply(const StepContext& step, const StartGangClock& decision) {
  RunGangClock(step, *decision.application);
}

void Apply(const StepContext& step, const StartReplacement& decision) {
  BeginReplacement(step, *decision.ask, *decision.placeholder,
                   decision.placement);
}

void Apply(const StepContext& step, const DropPlaceholders& decision) {
  step.partition.recorder.NoteTooLarge(*decision.ask,
                                       *decision.placeholders.front());
  for (Allocation* placeholder : decision.placeholders) {
    AskToStop(step, *placeholder, Termination::kTimeout,
              "too small for the real ask");
  }
}

void Apply(const StepContext& step, const ReserveRequiredNode& decision) {
  Reservations& reservations = step.partition.reservations;
  reservations.ClearForPinned(*decision.placement.node);
  reservations.Make(*decision.ask, ReservationReason::kRequiredNode,
                    {decision.placement});
}

void Apply(const StepContext& step, const JoinLine& decision) {
  step.partition.reservations.Join(*decision.ask, decision.line);
}

void Apply(const StepContext& step, const Book& decision) {
  step.partition.reservations.Book(*decision.ask->group->reservation,
                                   decision.placements, decision.booking);
}

void Apply(const StepContext& step, const Unreserve& decision) {
  for (const Allocation* ask : decision.asks)
    step.partition.reservations.End(*ask->group->reservation);
}

void Apply(const StepContext& step, const Preempt& decision) {
  Allocation& ask = *decision.ask;
  const bool pinned = IsPinned(*ask.group);
  const Queue& leaf = *ask.application->queue;
  const auto whom = std::make_shared<const std::string>(absl::StrFormat(
      "preempted to make room for ask %s of application %s in queue %s",
      Quoted(ask.key), Quoted(ask.application->id), leaf.path));
  for (Allocation* victim : decision.victims) {
    step.partition.recorder.NoteVictim(
        *victim, ask,
        pinned ? PreemptionCause::kRequiredNode
               : CauseBetween(leaf, *victim->application->queue));
    AskToYield(step, *victim, whom);
  }
  step.partition.reservations.Make(
      ask,
      pinned ? ReservationReason::kRequiredNode
             : ReservationReason::kPreemption,
      decision.placements, step.now + step.partition.options.victim_wait);
}

void Apply(const StepContext& step, const EndWaits& /*decision*/) {
  step.partition.reservations.EndWaits(absl::InfiniteFuture());
}

bool Start(const StepContext& step, PlaceAsk& decision) {
  Allocation& ask = *decision.ask;
  if (step.partition.predicates.enabled()) {
    const Readiness readiness = CheckReadiness(step, ask, {decision.placement});
    if (readiness != Readiness::kNow) return readiness != Readiness::kStall;
  }
  // The token is first, since the shim acts on its own yes at once.
  if (NeedsToken(ask)) {
    step.partition.tokens.Request(
        TakeRoom(step, ask, decision.placement, Held::kForToken), step.now);
  } else if (step.partition.predicates.enabled()) {
    Propose(step, {&TakeRoom(step, ask, decision.placement, Held::kForShim)});
  } else {
    CarryOut(step, decision);
  }
  return true;
}

bool Start(const StepContext& step, PlaceGang& decision) {
  if (!step.partition.predicates.enabled()) {
    CarryOut(step, decision);
    return true;
  }
  const Readiness readiness =
      CheckReadiness(step, *decision.ask, decision.placements);
  if (readiness != Readiness::kNow) return readiness != Readiness::kStall;
  const Gang& gang = *decision.ask->application->gang;
  std::vector<Allocation*> members;
  members.reserve(decision.placements.size());
  for (const Placement& placement : decision.placements)
    members.push_back(
        &TakeRoom(step, gang.group->first(), placement, Held::kForShim));
  Propose(step, members);
  return true;
}

bool Start(const StepContext& step, StartGangClock& decision) {
  if (!step.partition.predicates.enabled() ||
      !AskBeforeStartingClock(step, decision.alone))
    CarryOut(step, decision);
  return true;
}

// The placeholder holds the room while a token is awaited.
bool Start(const StepContext& step, StartReplacement& decision) {
  Partition& partition = step.partition;
  Allocation& ask = *decision.ask;
  if (step.partition.predicates.enabled() && AskBeforeReplacing(step, decision))
    return true;
  if (!NeedsToken(ask) || ask.has_token) {
    CarryOut(step, decision);
  } else if (partition.tokens.MayRequest(ask)) {
    partition.tokens.Request(ask, step.now);
    partition.gangs.DelayReplacement(ask);
  } else {
    partition.tokens.Wait(ask, step.now);
  }
  return true;
}

bool Start(const StepContext& step, ReserveRequiredNode& decision) {
  CarryOut(step, decision);
  if (step.partition.predicates.enabled())
    AskAfterReserving(step, *decision.ask);
  return true;
}

bool Start(const StepContext& step, Book& decision) {
  const bool moves =
      decision.placements != decision.ask->group->reservation->placements;
  CarryOut(step, decision);
  if (moves && step.partition.predicates.enabled())
    AskAfterReserving(step, *decision.ask);
  return true;
}

bool Start(const StepContext& step, Preempt& decision) {
  if (step.partition.predicates.enabled()) {
    if (!MayAskAboutPreempting(step.partition)) return false;
    if (AskBeforePreempting(step, decision)) return true;
  }
  CarryOut(step, decision);
  return true;
}

template <typename Other>
bool Start(const StepContext& step, Other& decision) {
  CarryOut(step, decision);
  return true;
}

// A pending ask keeps no token: it starts its replacement now, or asks again.
void ContinueReplacement(const StepContext& step, Allocation& ask) {
  Partition& partition = step.partition;
  if (ask.group->kind != GroupKind::kAwaitsPlaceholder)
    return partition.tokens.Return(ask);
  partition.gangs.ResumeReplacement(ask);
  if (ask.has_token && !TaskGroupOf(ask).idle.empty() &&
      !partition.predicates.AwaitsAnswer(ask)) {
    const std::optional<Decision> plan = PlanReplacement(partition, ask);
    const auto* start =
        plan.has_value() ? std::get_if<StartReplacement>(&*plan) : nullptr;
    if (start != nullptr && !(step.partition.predicates.enabled() &&
                              AskBeforeReplacing(step, *start)))
      return CarryOut(step, *plan);
  }
  partition.tokens.Return(ask);
}

void AfterTokenRequest(const StepContext& step, Allocation& ask) {
  if (ask.pending()) return ContinueReplacement(step, ask);
  if (!ask.has_token) return CancelHold(step, ask);
  if (step.partition.predicates.enabled()) {
    ask.held = Held::kForShim;
    step.partition.changes.Note(ask);
    return Propose(step, {&ask});
  }
  Commit(step, ask);
  SendPlaced(step, ask);
  NoteAllocation(step, ask);
}

}  // namespace

void CarryOut(const StepContext& step, const Decision& decision) {
  std::visit([&](const auto& one) { Apply(step, one); }, decision);
}

bool StartOn(const StepContext& step, Decision& decision) {
  return std::visit([&](auto& one) { return Start(step, one); }, decision);
}

void HandleTokenAnswer(const StepContext& step, const TokenAnswer& answer) {
  if (Allocation* ask = step.partition.tokens.TakeAnswer(answer))
    AfterTokenRequest(step, *ask);
}

void FireTokenTimers(const StepContext& step) {
  TokenRequests& tokens = step.partition.tokens;
  while (Allocation* ask = tokens.TakeOverdue(step.now))
    AfterTokenRequest(step, *ask);
  tokens.Wake(step.now);
}

}  // namespace berth
