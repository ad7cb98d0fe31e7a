#include "scheduler/apply/placeholders.h"

#include "scheduler/apply/holds.h"
#include "scheduler/apply/lifecycle.h"
#include "scheduler/apply/releases.h"

namespace berth {
namespace {

constexpr absl::Duration kDefaultTimeout = absl::Minutes(15);
constexpr absl::Duration kShortestTimeout = absl::Milliseconds(1);
constexpr absl::Duration kGraceForHolds = absl::Milliseconds(100);
constexpr char kTimedOut[] = "the placeholders timed out";

void TimeOut(const StepContext& step, Application& application) {
  Partition& partition = step.partition;
  const Gang& gang = *application.gang;
  // An answer that is on its way may yet place the gang, or make it Running.
  if (gang.held_count > 0 ||
      (application.held > 0 &&
       application.state == ApplicationState::kAccepted)) {
    partition.gangs.SetDeadline(application, step.now + kGraceForHolds);
    return;
  }
  // Work has been stopped for it, which must not be in vain.
  const Reservation* reservation =
      gang.group == nullptr ? nullptr : gang.group->reservation;
  if (reservation != nullptr && reservation->waits_until.has_value()) {
    partition.gangs.SetDeadline(application, reservation->waits_until);
    return;
  }

  partition.gangs.SetDeadline(application, std::nullopt);
  if (gang.all_or_none() && !gang.was_placed)
    NoteGangNotPlaced(step, application);
  if (application.state == ApplicationState::kFailing) {
    for (Allocation* ask : application.allocations.All()) {
      if (!ask->is_placeholder())
        AskToStop(step, *ask, Termination::kTimeout, kTimedOut);
    }
  }
  ReleasePlaceholders(step, application);
  NoteRelease(step, application, Lost::kOther);
}

}  // namespace

absl::Duration PlaceholderTimeout(const GangTerms& terms, absl::Time now) {
  absl::Duration timeout =
      terms.timeout > absl::ZeroDuration() ? terms.timeout : kDefaultTimeout;
  if (terms.created.has_value() && *terms.created < now)
    timeout -= now - *terms.created;
  return std::max(timeout, kShortestTimeout);
}

void RestartGangClock(const StepContext& step, Application& application) {
  step.partition.gangs.SetDeadline(application,
                                   step.now + application.placeholder_timeout);
}

void ReleasePlaceholders(const StepContext& step, Application& application) {
  for (Allocation* allocation : application.allocations.All()) {
    if (allocation->is_placeholder() &&
        allocation->departure == Departure::kNone) {
      AskToStop(step, *allocation, Termination::kTimeout, kTimedOut);
    }
  }
}

void FireGangTimers(const StepContext& step) {
  while (Application* application = step.partition.gangs.FindOverdue(step.now))
    TimeOut(step, *application);
}

void BeginReplacement(const StepContext& step, Allocation& ask,
                      Allocation& placeholder, Placement placement) {
  Partition& partition = step.partition;
  Node& node = *placement.node;
  Allocation& real = SplitOff(partition, ask);
  partition.ledger.AddPending(ask, -1);
  partition.predicates.Forget(real);
  DropIfSpent(ask, real);
  real.partner = &placeholder;
  placeholder.partner = &real;
  if (&node != placeholder.node) {
    partition.ledger.SetDestination(real, &node);
    if (real.shape->pinned()) partition.reservations.ClearForPinned(node);
  }
  AskToStop(step, placeholder, Termination::kPlaceholderReplaced,
            "replaced by a real ask");
}

void FinishReplacement(const StepContext& step, Allocation& placeholder) {
  Partition& partition = step.partition;
  Allocation& real = *placeholder.partner;
  Node& node =
      real.destination != nullptr ? *real.destination : *placeholder.node;
  ++TaskGroupOf(placeholder).tally.replaced;
  BreakOffReplacement(partition, real);
  Delete(step, placeholder, Ending::kReplaced);

  GiveId(partition, real);
  real.placed_at = real.run_time.started = step.now;
  real.replaced_placeholder = true;
  partition.ledger.Charge(real, {&node});
  partition.recorder.NotePlacement(real);
  SendPlaced(step, real);
  NoteAllocation(step, real);
}

void BreakOffReplacement(Partition& partition, Allocation& ask) {
  std::exchange(ask.partner, nullptr)->partner = nullptr;
  partition.ledger.SetDestination(ask, nullptr);
}

void UndoReplacement(const StepContext& step, Allocation& ask) {
  BreakOffReplacement(step.partition, ask);
  PutBack(step, ask);
}

}  // namespace berth
