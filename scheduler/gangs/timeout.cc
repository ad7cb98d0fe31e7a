#include "scheduler/gangs/timeout.h"

#include <algorithm>

#include "scheduler/applications/lifecycle.h"
#include "scheduler/asks/releases.h"

namespace berth {

namespace {

constexpr absl::Duration kDefaultTimeout = absl::Minutes(15);
constexpr absl::Duration kShortestTimeout = absl::Milliseconds(1);
constexpr absl::Duration kGraceForHolds = absl::Milliseconds(100);
constexpr char kTimedOut[] = "the placeholders timed out";

void TimeOut(const Step& step, Application& application) {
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
        Recall(step, *ask, Termination::kTimeout, kTimedOut);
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

void RestartGangClock(const Step& step, Application& application) {
  step.partition.gangs.SetDeadline(application,
                                   step.now + application.placeholder_timeout);
}

void ReleasePlaceholders(const Step& step, Application& application) {
  for (Allocation* allocation : application.allocations.All()) {
    if (allocation->is_placeholder() &&
        allocation->departure == Departure::kNone) {
      Recall(step, *allocation, Termination::kTimeout, kTimedOut);
    }
  }
}

void FireGangTimers(const Step& step) {
  while (Application* application = step.partition.gangs.FindOverdue(step.now))
    TimeOut(step, *application);
}

}  // namespace berth
