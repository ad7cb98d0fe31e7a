#include "scheduler/apply/placeholders.h"

#include "scheduler/apply/holds.h"
#include "scheduler/apply/lifecycle.h"
#include "scheduler/apply/releases.h"
#include "scheduler/planning/nodes_to_claim.h"

namespace berth {
namespace {

constexpr absl::Duration kDefaultTimeout = absl::Minutes(15);
constexpr absl::Duration kShortestTimeout = absl::Milliseconds(1);
constexpr absl::Duration kGraceForHolds = absl::Milliseconds(100);
constexpr char kTimedOut[] = "the placeholders timed out";

// Replayed placeholders may have held their room since the application began.
absl::Duration TimeoutOf(const Application& application) {
  absl::Duration timeout =
      application.placeholder_timeout.value_or(kDefaultTimeout);
  if (application.gang->was_replayed) timeout -= application.initial_age;
  return std::max(timeout, kShortestTimeout);
}

// The default timeout is for room that is held in vain, and for gangs that
// waiting cannot help.
bool MayWaitOn(const Partition& partition, const Application& application) {
  const Gang& gang = *application.gang;
  return !application.placeholder_timeout.has_value() &&
         gang.group != nullptr && gang.placed_count == 0 &&
         gang.running.empty() && gang.IsComplete() &&
         !IsTooLarge(partition, *gang.group);
}

void TimeOut(const StepContext& step, Application& application) {
  Partition& partition = step.partition;
  const Gang& gang = *application.gang;
  if (application.on_hold && gang.placed_count == 0)
    return partition.gangs.SetDeadline(application, std::nullopt);
  if (MayWaitOn(partition, application))
    return partition.gangs.SetDeadline(application, absl::InfiniteFuture());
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
      if (!ask->is_placeholder() && !ask->placed())
        AskToStop(step, *ask, Termination::kTimeout, kTimedOut);
    }
  }
  ReleasePlaceholders(step, application);
  NoteRelease(step, application, Lost::kOther);
}

}  // namespace

void SetTimeoutTerms(Application& application, const GangTerms& terms,
                     absl::Time now) {
  if (terms.timeout > absl::ZeroDuration())
    application.placeholder_timeout = terms.timeout;
  application.initial_age = now - std::min(terms.created.value_or(now), now);
  application.hard_gang = terms.hard;
}

void RunGangClock(const StepContext& step, Application& application) {
  const absl::Time deadline = step.now + TimeoutOf(application);
  const std::optional<absl::Time> present = application.gang->deadline;
  if (!present.has_value() || deadline < *present)
    step.partition.gangs.SetDeadline(application, deadline);
}

void NoteGangPlaced(const StepContext& step, Application& application) {
  application.gang->was_placed = true;
  application.gang->was_replayed = false;
  step.partition.gangs.SetDeadline(application,
                                   step.now + TimeoutOf(application));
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
  for (Application* waiting : step.partition.gangs.TakeDueForReview(step.now)) {
    if (!MayWaitOn(step.partition, *waiting)) RunGangClock(step, *waiting);
  }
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
  partition.changes.Note(real);
  if (&node != placeholder.node) {
    partition.ledger.SetDestination(real, placement);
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
  const DeviceSet kept =
      real.destination != nullptr ? real.devices : placeholder.devices;
  ++TaskGroupOf(placeholder).tally.replaced;
  BreakOffReplacement(partition, real);
  Delete(step, placeholder, Ending::kReplaced);

  GiveId(partition, real);
  real.placed_at = real.run_time.started = step.now;
  real.replaced_placeholder = true;

  partition.ledger.Charge(real,
                          {&node, node.room.free().Choose(real.size(), kept)});
  partition.recorder.NotePlacement(real);
  SendPlaced(step, real);
  NoteAllocation(step, real);
}

void BreakOffReplacement(Partition& partition, Allocation& ask) {
  std::exchange(ask.partner, nullptr)->partner = nullptr;
  partition.ledger.SetDestination(ask, {});
}

void UndoReplacement(const StepContext& step, Allocation& ask) {
  BreakOffReplacement(step.partition, ask);
  PutBack(step, ask);
}

}  // namespace berth
