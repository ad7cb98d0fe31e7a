#include "scheduler/apply/lifecycle.h"

#include "core/check.h"
#include "scheduler/apply/controls.h"
#include "scheduler/apply/placeholders.h"
#include "scheduler/apply/queue_tree.h"

namespace berth {
namespace {

constexpr absl::Duration kCompletingFor = absl::Seconds(30);
constexpr char kIdle[] = "has had no work for 30 seconds";
// The Kubernetes shim fails a gang's pods only if it finds the first word.
constexpr char kGangTimedOut[] =
    "ResourceReservationTimeout: the gang was not placed in time";
// An application that idles and resumes for ever must not grow for ever.
constexpr size_t kStateLogEntries = 100;

std::pair<absl::Time, uint64_t> CompletionOf(const Application& application) {
  return {application.state_since + kCompletingFor, application.arrival};
}

void Enter(const StepContext& step, Application& application,
           ApplicationState state, const char* message) {
  Partition& partition = step.partition;
  if (application.lingers())
    partition.completing.erase(CompletionOf(application));
  partition.recorder.NoteState(application, state, message);
  application.state = state;
  application.closing = false;
  application.state_since = step.now;
  partition.changes.Note(application);
  if (application.lingers())
    partition.completing.emplace(CompletionOf(application), &application);
  const bool running = state == ApplicationState::kRunning;
  if (running && !application.first_running)
    application.first_running = step.now;
  partition.ledger.Recount(application);

  std::vector<StateChange>& log = application.state_log;
  if (log.size() == kStateLogEntries) log.erase(log.begin());
  log.push_back({.time = step.now, .state = state});
  step.Send(ApplicationUpdated{.id = application.id,
                               .state = state,
                               .time = step.now,
                               .message = message});
}

bool HasCommittedWork(const Application& application) {
  if (application.held == 0) return !application.allocated.empty();
  return std::ranges::any_of(
      application.allocations.All(),
      [](const Allocation* one) { return one->placed() && !one->is_held(); });
}

void End(const StepContext& step, Application& application,
         ApplicationState state, const char* message) {
  Enter(step, application, state, message);
  ApplicationView record = OutlineOf(application, step.partition.types);
  record.finished = step.now;
  step.partition.ended.Add(std::move(record));
  Forget(step.partition, application);
}

}  // namespace

void NoteRequest(const StepContext& step, Application& application) {
  if (application.state == ApplicationState::kNew) {
    Enter(step, application, ApplicationState::kAccepted, "has its first ask");
  } else if (application.state == ApplicationState::kCompleting) {
    Enter(step, application, ApplicationState::kRunning, "has work again");
  }
}

void NoteAllocation(const StepContext& step, const Allocation& allocation) {
  Application& application = *allocation.application;
  Gang* gang = application.gang.get();
  if (gang != nullptr && gang->all_or_none() && !gang->was_placed)
    gang->was_placed = gang->held_count == 0 && gang->IsCoveredByPlaced();
  if (allocation.is_placeholder()) {
    if (allocation.departure == Departure::kNone)
      RunGangClock(step, application);
    if (!application.gang->was_placed) return;
  }
  if (application.state == ApplicationState::kAccepted) {
    Enter(step, application, ApplicationState::kRunning, "has an allocation");
  }
}

void NoteRelease(const StepContext& step, Application& application, Lost lost) {
  const Gang* gang = application.gang.get();
  const int64_t placeholders = application.placeholders();
  if (gang != nullptr && placeholders + gang->pending_count == 0) {
    step.partition.gangs.SetDeadline(application, std::nullopt);
  }

  switch (application.state) {
    case ApplicationState::kAccepted:
    case ApplicationState::kRunning:
      if (std::cmp_equal(application.allocations.size(), placeholders) &&
          (placeholders == 0 || lost == Lost::kRealAllocation)) {
        Enter(step, application, ApplicationState::kCompleting,
              "has no work left");
      }
      break;
    case ApplicationState::kCompleting:
      if (application.closing && placeholders == 0) {
        End(step, application, ApplicationState::kCompleted, kIdle);
      }
      break;
    case ApplicationState::kResuming:
      if (placeholders > 0) break;
      Enter(step, application, ApplicationState::kAccepted,
            "goes on without placeholders");
      if (HasCommittedWork(application))
        Enter(step, application, ApplicationState::kRunning,
              "has an allocation");
      break;
    case ApplicationState::kFailing:
      if (!application.allocations.empty()) break;
      if (!application.cancelled) {
        End(step, application, ApplicationState::kFailed, kGangTimedOut);
      } else if (application.closing) {
        End(step, application, ApplicationState::kFailed, kCancelled);
      }
      break;
    default:
      break;
  }
}

void NoteGangNotPlaced(const StepContext& step, Application& application) {
  if (application.state != ApplicationState::kAccepted) return;
  Enter(step, application,
        application.hard_gang ? ApplicationState::kFailing
                              : ApplicationState::kResuming,
        kGangTimedOut);
}

void NoteCancelled(const StepContext& step, Application& application) {
  application.cancelled = true;
  Enter(step, application, ApplicationState::kFailing, kCancelled);
}

void Enroll(Partition& partition, std::unique_ptr<Application> owned) {
  Application& application = *owned;
  application.user_key = RunHistory::KeyOf(application.submitter.user);
  OpenAccounts(application, partition.types);
  application.queue->applications.emplace(application.arrival, &application);
  partition.victim_index.Review(*application.queue);
  partition.applications.emplace(application.id, std::move(owned));
  ++partition.shared.applications;
  if (application.lingers() && !application.closing)
    partition.completing.emplace(CompletionOf(application), &application);
  partition.recorder.NoteApplication(application, 1);
  partition.changes.Note(application);
}

void Forget(Partition& partition, Application& application) {
  BERTH_CHECK(application.allocations.empty());
  if (application.lingers())
    partition.completing.erase(CompletionOf(application));
  if (application.gang != nullptr)
    partition.gangs.SetDeadline(application, std::nullopt);
  LiftControlsOf(partition, application.id);
  partition.topology.Forget(application);
  partition.predicates.Forget(application);
  application.started = false;
  partition.ledger.Recount(application);
  partition.recorder.NoteApplication(application, -1);
  partition.backlog.Flush();
  CloseAccounts(application);
  Queue& queue = *application.queue;
  queue.applications.erase(application.arrival);
  --partition.shared.applications;
  partition.applications.erase(partition.applications.find(application.id));
  partition.victim_index.Review(queue);
  PruneQueue(partition, queue);
}

void FireLifecycleTimers(const StepContext& step) {
  Partition& partition = step.partition;
  while (!partition.completing.empty() &&
         partition.completing.begin()->first.first <= step.now) {
    Application& application = *partition.completing.begin()->second;
    partition.completing.erase(partition.completing.begin());
    application.closing = true;
    partition.changes.Note(application);
    ReleasePlaceholders(step, application);
    NoteRelease(step, application, Lost::kOther);
  }
  while (const auto record = partition.ended.TakeExpired(step.now)) {
    // The shim would take it for news of the application that has the id now.
    if (partition.FindApplication(record->id) != nullptr) continue;
    partition.recorder.NoteExpiry(record->id);
    step.Send(ApplicationUpdated{.id = record->id,
                                 .state = ApplicationState::kExpired,
                                 .time = step.now,
                                 .message = "ended three days ago"});
  }
}

absl::Time NextLifecycleDeadline(const Partition& partition) {
  const absl::Time expiry = partition.ended.NextDeadline();
  if (partition.completing.empty()) return expiry;
  return std::min(expiry, partition.completing.begin()->first.first);
}

}  // namespace berth
