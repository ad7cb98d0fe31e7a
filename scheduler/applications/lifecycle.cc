#include "scheduler/applications/lifecycle.h"

#include <algorithm>
#include <utility>

#include "core/check.h"
#include "scheduler/queues/queue_tree.h"

namespace berth {
namespace {

constexpr absl::Duration kCompletingFor = absl::Seconds(30);
// An application that idles and resumes for ever must not grow for ever.
constexpr size_t kStateLogEntries = 100;

std::pair<absl::Time, uint64_t> CompletionOf(const Application& application) {
  return {application.state_since + kCompletingFor, application.arrival};
}

void Enter(const Step& step, Application& application, ApplicationState state,
           const char* message) {
  Partition& partition = step.partition;
  if (application.state == ApplicationState::kCompleting) {
    partition.completing.erase(CompletionOf(application));
  }
  application.state = state;
  application.state_since = step.now;
  if (state == ApplicationState::kCompleting) {
    partition.completing.emplace(CompletionOf(application), &application);
  }
  const bool running = state == ApplicationState::kRunning;
  if (running && !application.first_running)
    application.first_running = step.now;
  partition.ledger.SetCounted(application, running && application.started);

  std::vector<StateChange>& log = application.state_log;
  if (log.size() == kStateLogEntries) log.erase(log.begin());
  log.push_back({.time = step.now, .state = state});
  step.Send(ApplicationUpdated{.id = application.id,
                               .state = state,
                               .time = step.now,
                               .message = message});
}

void End(const Step& step, Application& application, ApplicationState state,
         const char* message) {
  Enter(step, application, state, message);
  ApplicationView record = *ViewApplication(step.partition, application.id);
  record.finished = step.now;
  step.partition.ended.Add(std::move(record));
  Forget(step.partition, application);
}

}  // namespace

void NoteRequest(const Step& step, Application& application) {
  if (application.state == ApplicationState::kNew) {
    Enter(step, application, ApplicationState::kAccepted, "has its first ask");
  } else if (application.state == ApplicationState::kCompleting) {
    Enter(step, application, ApplicationState::kRunning, "has work again");
  }
}

void NoteAllocation(const Step& step, Application& application) {
  if (application.state == ApplicationState::kAccepted) {
    Enter(step, application, ApplicationState::kRunning, "has an allocation");
  } else if (application.state == ApplicationState::kRunning) {
    step.partition.ledger.SetCounted(application, true);
  }
}

void NoteRelease(const Step& step, Application& application) {
  if (application.allocations.empty() &&
      (application.state == ApplicationState::kAccepted ||
       application.state == ApplicationState::kRunning)) {
    Enter(step, application, ApplicationState::kCompleting, "has no work left");
  }
}

void Forget(Partition& partition, Application& application) {
  BERTH_CHECK(application.allocations.empty());
  if (application.state == ApplicationState::kCompleting) {
    partition.completing.erase(CompletionOf(application));
  }
  partition.ledger.SetCounted(application, false);
  CloseAccounts(application);
  Queue& queue = *application.queue;
  queue.applications.erase(application.arrival);
  partition.applications.erase(partition.applications.find(application.id));
  PruneQueue(queue);
}

void FireLifecycleTimers(const Step& step) {
  Partition& partition = step.partition;
  while (!partition.completing.empty() &&
         partition.completing.begin()->first.first <= step.now) {
    End(step, *partition.completing.begin()->second,
        ApplicationState::kCompleted, "has had no work for 30 seconds");
  }
  while (const auto record = partition.ended.TakeExpired(step.now)) {
    // The shim would take it for news of the application that has the id now.
    if (partition.FindApplication(record->id) != nullptr) continue;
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
