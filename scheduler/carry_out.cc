#include "scheduler/carry_out.h"

#include <utility>

#include "scheduler/applications/lifecycle.h"
#include "scheduler/asks/allocation_entries.h"
#include "scheduler/asks/members.h"
#include "scheduler/asks/releases.h"
#include "scheduler/gangs/replacement.h"
#include "scheduler/gangs/timeout.h"
#include "scheduler/holds/holds.h"

namespace berth {

namespace {

Allocation& PlaceOne(const Step& step, Allocation& ask, Node& node) {
  Allocation& allocation = TakeRoom(step, ask, node, Held::kNo);
  step.partition.recorder.NotePlacement(allocation);
  SendPlaced(step, allocation);
  return allocation;
}

void Apply(const Step& step, const PlaceAsk& decision) {
  AskGroup& group = *decision.ask->group;
  const bool leaves_others = group.asks.size() > 1;
  NoteAllocation(step, PlaceOne(step, *decision.ask, *decision.node));
  if (!leaves_others) return;
  if (const auto obstacle = step.partition.backlog.ParkIfOverQuota(group))
    step.partition.recorder.NoteObstacle(group, *obstacle);
}

void Apply(const Step& step, const PlaceGang& decision) {
  Application& application = *decision.ask->application;
  Gang& gang = *application.gang;
  gang.was_placed = true;
  Allocation* last = nullptr;
  for (Node* node : decision.nodes)
    last = &PlaceOne(step, gang.group->first(), *node);
  RestartGangClock(step, application);
  NoteAllocation(step, *last);
}

void Apply(const Step& step, const StartGangClock& decision) {
  RestartGangClock(step, *decision.application);
}

void Apply(const Step& step, const StartReplacement& decision) {
  BeginReplacement(step, *decision.ask, *decision.placeholder, *decision.node);
}

void Apply(const Step& step, const DropPlaceholders& decision) {
  for (Allocation* placeholder : decision.placeholders) {
    Recall(step, *placeholder, Termination::kTimeout,
           "too small for the real ask");
  }
}

void Apply(const Step& step, const Reserve& decision) {
  Reservations& reservations = step.partition.reservations;
  if (decision.ground == Ground::kRequiredNode)
    reservations.ClearForPinned(*decision.nodes.front());
  reservations.Make(*decision.ask, decision.ground, decision.nodes);
}

void Apply(const Step& step, const Unreserve& decision) {
  for (const Allocation* ask : decision.asks)
    step.partition.reservations.End(*ask->group->reservation);
}

void Apply(const Step& step, const Preempt& decision) {
  Allocation& ask = *decision.ask;
  const bool pinned = IsPinned(*ask.group);
  for (Allocation* victim : decision.victims) {
    step.partition.recorder.NoteVictim(
        *victim, ask,
        pinned ? PreemptionCause::kRequiredNode : PreemptionCause::kGuarantee);
    Recall(step, *victim, Termination::kPreempted,
           pinned ? "preempted for an ask that requires its node"
                  : "preempted for a queue below its guarantee");
  }
  step.partition.reservations.Make(
      ask, pinned ? Ground::kRequiredNode : Ground::kPreemption, decision.nodes,
      step.now + step.partition.options.victim_wait);
}

void Apply(const Step& step, const EndWaits& /*decision*/) {
  step.partition.reservations.EndWaits(absl::InfiniteFuture());
}

}  // namespace

void CarryOut(const Step& step, const Decision& decision) {
  std::visit([&](const auto& one) { Apply(step, one); }, decision);
}

}  // namespace berth
