#include "scheduler/apply/decide.h"

#include "scheduler/apply/controls.h"
#include "scheduler/apply/entries.h"
#include "scheduler/apply/lifecycle.h"
#include "scheduler/apply/placeholders.h"
#include "scheduler/apply/releases.h"
#include "scheduler/apply/run_times.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/preemption/preemption.h"

namespace berth {
namespace {

void Note(Partition& partition, const Blocked& setback, absl::Time now) {
  partition.recorder.NoteObstacle(*setback.group, setback.obstacle);
  partition.backlog.Park(*setback.group, setback.obstacle);
  partition.predicates.NoteNoNode(setback.group->first(), now);
}

void Note(Partition& partition, const AwaitsPredicates& setback,
          absl::Time /*now*/) {
  partition.predicates.Suspend(*setback.ask);
}

void Note(Partition& partition, const AwaitsPool& setback, absl::Time now) {
  partition.tokens.Wait(*setback.ask, now);
}

void Note(Partition& partition, const Unservable& setback, absl::Time now) {
  partition.backlog.NoteUnservable(*setback.group);
  partition.predicates.NoteNoNode(setback.group->first(), now);
}

void Note(Partition& partition, const NoVictims& setback, absl::Time now) {
  AskGroup& group = *setback.group;
  if (IsPinned(group)) partition.recorder.NoteNoVictim(group);
  if (group.tried_in != 0) partition.retries.NoteRetry(now);
  partition.backlog.NoteFailedPreemption(group);
  partition.backlog.NoteNoVictimsInLeaf(
      group, CostOfSurvey(partition),
      [&](Reach& reach) { SurveyReach(partition, group, reach); });
  // The shim may judge each ask differently.
  if (!partition.predicates.enabled())
    partition.backlog.NoteNoVictimsForLikes(
        group, partition.claims.Check(group, TotalOf(group)).has_value());
  partition.predicates.NoteNoNode(group.first(), now);
}

void Note(Partition& partition, const ReplacementDelayed& setback,
          absl::Time now) {
  partition.gangs.DelayReplacement(*setback.ask);
  if (setback.lacks_node) partition.predicates.NoteNoNode(*setback.ask, now);
}

// Returns whether there was one.
bool MakeOneDecision(const StepContext& step, int64_t& steps) {
  if (step.partition.predicates.is_saturated()) return false;
  Journal& journal = step.partition.journal;
  const int64_t start = journal.StartSample(Phase::kPlacement);
  std::optional<Decision> decision =
      NextDecision(step.partition, step.now, steps);
  if (!decision.has_value() || !StartOn(step, *decision)) return false;
  step.partition.ledger.ConfineMoved();
  if (std::holds_alternative<PlaceAsk>(*decision) ||
      std::holds_alternative<PlaceGang>(*decision)) {
    journal.StopTiming(Phase::kPlacement, start);
  }
  return true;
}

absl::Time NextRound(const Partition& partition) {
  const bool wanted =
      partition.backlog.AwaitsRound() || partition.gangs.has_delayed();
  return wanted ? partition.retries.NextRound() : absl::InfiniteFuture();
}

void FirePreemptionTimers(const StepContext& step) {
  Partition& partition = step.partition;
  while (Allocation* victim = partition.victim_index.FindOverdue(step.now)) {
    partition.ledger.SetDeparture(*victim, Departure::kOverdue);
  }
  partition.reservations.EndWaits(step.now);
  while (const auto number = partition.victim_cache.TakeDue(step.now)) {
    Node* node = partition.node_index.NodeNumbered(*number);
    if (node == nullptr) continue;
    partition.notifier.Notify(NodeChanged{*node});
    // A queue that stayed above its maximum may now have a victim.
    for (const Allocation* allocation : node->allocations) {
      if (allocation->application != nullptr)
        partition.over_quota.On(UsageChanged{*allocation->application->queue});
    }
  }
  for (Queue* queue : partition.over_quota.TakeDue(step.now)) {
    const std::vector<Allocation*> victims =
        PlanAboveMaximum(partition, *queue);
    partition.recorder.NoteVictims(victims, *queue);
    for (Allocation* victim : victims) {
      AskToStop(step, *victim, Termination::kPreempted,
                "preempted because its queue is above its maximum");
    }
  }
}

void FireTimers(const StepContext& step) {
  Partition& partition = step.partition;
  while (const auto failure = partition.user_look_ups.FindOverdue(step.now))
    HandleUserResolved(step, *failure);
  RejectOverdueReplays(step);
  FireTokenTimers(step);
  partition.predicates.FireTimers(step.now);
  // First, so that nothing is preempted that must stop anyway.
  FireTimeLimits(step);
  FirePreemptionTimers(step);
  FireGangTimers(step);
  FireLifecycleTimers(step);
  if (partition.prune_controls_at <= step.now) PruneControls(partition);

  partition.ledger.ConfineMoved();
  partition.backlog.AdvanceTo(step.now);
  partition.backlog.Flush();
  if (NextRound(partition) <= step.now) {
    partition.retries.StartRound(step.now);
    partition.backlog.StartRound();
    partition.gangs.RetryDelayed();
  }
  if (partition.report_unschedulable_at <= step.now) {
    partition.report_unschedulable_at = absl::InfiniteFuture();
    ReportUnschedulable(step);
  }
}

}  // namespace

std::optional<Decision> NextDecision(Partition& partition, absl::Time now,
                                     int64_t& steps) {
  while (steps > 0) {
    std::optional<Plan> plan = PlanNext(partition);
    if (!plan.has_value()) break;
    // A step takes about as long as assessing one node's victims, or passing
    // over 64 nodes.
    steps -= 1 + partition.victim_cache.TakeEffort() +
             partition.node_index.TakeEffort() / 64;
    for (const Setback& setback : plan->setbacks)
      std::visit([&](const auto& one) { Note(partition, one, now); }, setback);
    if (plan->decision.has_value()) return std::move(plan->decision);
  }
  return std::nullopt;
}

bool Decide(const StepContext& step, int64_t steps) {
  // A decision may itself make a round of retries due.
  do {
    FireTimers(step);
    while (MakeOneDecision(step, steps)) {
    }
    step.partition.backlog.Flush();
  } while (steps > 0 && NextDeadline(step.partition) <= step.now);
  return steps > 0;
}

absl::Time NextDeadline(const Partition& partition) {
  return std::min(
      {NextLifecycleDeadline(partition),
       partition.waiting_replays.NextDeadline(),
       partition.user_look_ups.NextDeadline(),
       partition.victim_index.NextDeadline(),
       partition.victim_cache.NextDeadline(),
       partition.time_limits.NextDeadline(),
       partition.reservations.NextDeadline(), partition.claims.NextDeadline(),
       partition.over_quota.NextDeadline(), partition.gangs.NextDeadline(),
       partition.backlog.NextDeadline(), partition.tokens.NextDeadline(),
       partition.predicates.NextDeadline(), partition.report_unschedulable_at,
       partition.prune_controls_at, NextRound(partition)});
}

}  // namespace berth
