#include "scheduler/timers.h"

#include <algorithm>
#include <vector>

#include "scheduler/applications/admission.h"
#include "scheduler/applications/lifecycle.h"
#include "scheduler/asks/allocation_entries.h"
#include "scheduler/asks/releases.h"
#include "scheduler/asks/unschedulable.h"
#include "scheduler/gangs/timeout.h"
#include "scheduler/holds/pursue.h"
#include "scheduler/preemption/above_maximum.h"

namespace berth {

namespace {

absl::Time NextRound(const Partition& partition) {
  const bool wanted = partition.backlog.AwaitsRound(partition.root) ||
                      partition.gangs.has_stranded();
  return wanted ? partition.retries.NextRound() : absl::InfiniteFuture();
}

void FirePreemptionTimers(const Step& step) {
  Partition& partition = step.partition;
  while (Allocation* victim = partition.lenders.FindOverdue(step.now)) {
    partition.ledger.SetDeparture(*victim, Departure::kOverdue);
  }
  partition.reservations.EndWaits(step.now);
  for (Queue* queue : partition.overruns.TakeDue(step.now)) {
    const std::vector<Allocation*> victims = PlanAboveMaximum(*queue);
    partition.recorder.NoteVictims(victims, *queue);
    for (Allocation* victim : victims) {
      Recall(step, *victim, Termination::kPreempted,
             "preempted because its queue is above its maximum");
    }
  }
}

}  // namespace

void FireTimers(const Step& step) {
  Partition& partition = step.partition;
  while (const auto failure = partition.user_look_ups.FindOverdue(step.now))
    HandleUserResolved(step, *failure);
  RejectOverdueReplays(step);
  FireTokenTimers(step);
  partition.vettings.FireTimer(step.now);
  partition.doubts.Expire(step.now);
  FirePreemptionTimers(step);
  FireGangTimers(step);
  FireLifecycleTimers(step);

  partition.backlog.AdvanceTo(step.now);
  partition.backlog.Flush();
  if (NextRound(partition) <= step.now) {
    partition.retries.StartRound(step.now);
    partition.backlog.StartRound();
    partition.gangs.RetryStranded();
  }
  if (partition.report_unschedulable_at <= step.now) {
    partition.report_unschedulable_at = absl::InfiniteFuture();
    ReportUnschedulable(step);
  }
}

absl::Time NextDeadline(const Partition& partition) {
  return std::min(
      {NextLifecycleDeadline(partition),
       partition.waiting_replays.NextDeadline(),
       partition.user_look_ups.NextDeadline(), partition.lenders.NextDeadline(),
       partition.reservations.NextDeadline(), partition.overruns.NextDeadline(),
       partition.gangs.NextDeadline(), partition.backlog.NextDeadline(),
       partition.tokens.NextDeadline(), partition.vettings.NextDeadline(),
       partition.report_unschedulable_at, NextRound(partition)});
}

}  // namespace berth
