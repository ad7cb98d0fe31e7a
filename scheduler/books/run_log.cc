#include "scheduler/books/run_log.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "core/limits.h"
#include "scheduler/model/node.h"
#include "scheduler/model/queue.h"

namespace berth {
namespace {

constexpr size_t kMostStates = 100;

RunOutcome OutcomeOf(const Application& application) {
  if (application.cancelled) return RunOutcome::kCancelled;
  switch (application.state) {
    case ApplicationState::kCompleting:
    case ApplicationState::kCompleted:
      return RunOutcome::kCompleted;
    case ApplicationState::kFailing:
    case ApplicationState::kFailed:
      return RunOutcome::kFailed;
    default:
      return RunOutcome::kRemoved;
  }
}

auto LikenessOf(const TaskBatch& tasks) {
  return std::tuple(static_cast<const void*>(tasks.size.get()), tasks.selector,
                    tasks.priority, tasks.gang, tasks.minute(),
                    tasks.length_class());
}

// These move the latest from the sums to the news.
void FileReplay(RunMeter& meter) {
  if (auto work = std::exchange(meter.sums.replay, std::nullopt))
    meter.news->update.replays.push_back(*std::move(work));
}

void FileTask(RunMeter& meter) {
  std::optional<TaskBatch> task = std::exchange(meter.sums.task, std::nullopt);
  if (!task.has_value()) return;
  std::vector<TaskBatch>& tasks = meter.news->update.tasks;
  const auto [place, is_new] =
      meter.news->batches.try_emplace(LikenessOf(*task), tasks.size());
  if (is_new) return tasks.push_back(*std::move(task));
  tasks[place->second].Add(*task);
}

}  // namespace

RunUpdate& RunLog::UpdateOf(const Application& application) {
  std::unique_ptr<RunMeter::News>& news = application.meter->news;
  if (news == nullptr) {
    news = std::make_unique<RunMeter::News>();
    news->update.from = journal_.now;
    application.meter->sums = {.to = journal_.now};
    changed_.emplace(application.arrival, &application);
  }
  return news->update;
}

void RunLog::Open(Application& application) {
  if (!journal_.keeps_runs) return;
  application.meter = std::make_unique<RunMeter>();
  application.meter->accepted = journal_.now;
  UpdateOf(application).first = true;
}

void RunLog::Close(const Application& application) {
  const RunMeter* meter = application.meter.get();
  if (meter == nullptr) return;
  RunUpdate& update = UpdateOf(application);
  update.outcome = OutcomeOf(application);
  if (update.outcome == RunOutcome::kFailed)
    update.reason = "its gang was not placed in time";
  // The time for which it has lingered is no part of it.
  update.ended = std::max(meter->ending_since.value_or(journal_.now),
                          meter->last_end.value_or(absl::InfinitePast()));
  Finish(application);
}

void RunLog::NoteRejection(const ApplicationView& record) {
  if (!journal_.keeps_runs) return;
  Hand({.application = record.id,
        .queue = record.queue,
        .submitter = record.submitter,
        .submitted = record.submitted,
        .accepted = journal_.now,
        .first = true,
        .from = journal_.now,
        .to = journal_.now,
        .outcome = RunOutcome::kRejected,
        .ended = record.submitted,
        .reason = record.rejection});
}

void RunLog::NoteState(const Application& application, ApplicationState state) {
  if (application.meter == nullptr) return;
  std::vector<StateChange>& states = UpdateOf(application).states;
  if (states.size() == kMostStates) states.erase(states.begin());
  states.push_back({.time = journal_.now, .state = state});
  if (state == ApplicationState::kCompleting ||
      state == ApplicationState::kFailing) {
    application.meter->ending_since = journal_.now;
  } else if (state == ApplicationState::kRunning) {
    application.meter->ending_since.reset();
  }
}

void RunLog::NoteMove(const Application& application) {
  if (application.meter == nullptr) return;
  UpdateOf(application);
  Finish(application);
  // The next names the new queue.
  UpdateOf(application);
}

void RunLog::Charge(const Allocation& allocation, int sign) {
  RunMeter& meter = *allocation.application->meter;
  RunMeter::Sums& sums = SumsOf(*allocation.application);
  if (sums.to != journal_.now) {
    const double seconds = absl::ToDoubleSeconds(
        journal_.now - std::exchange(sums.to, journal_.now));
    for (const auto& [type, amount] : meter.running) {
      const auto place = static_cast<size_t>(type);
      if (sums.used.size() <= place) sums.used.resize(place + 1);
      sums.used[place] += seconds * static_cast<double>(amount);
    }
  }
  meter.running.Add(allocation.size(), sign);
}

void RunLog::CountWait(const Allocation& allocation, double seconds) {
  RunMeter::Sums& sums = SumsOf(*allocation.application);
  sums.started = std::min(sums.started, allocation.placed_at);
  if (allocation.is_placeholder()) return;
  ++sums.placements;
  sums.wait_seconds += seconds;
  sums.longest_wait_seconds = std::max(sums.longest_wait_seconds, seconds);
}

void RunLog::NoteReplay(const Allocation& allocation,
                        std::optional<absl::Time> started) {
  RunMeter* meter = allocation.application->meter.get();
  if (meter == nullptr) return;
  RunMeter::Sums& sums = SumsOf(*allocation.application);
  sums.started = std::min(sums.started, started.value_or(journal_.now));
  const Size& size = allocation.shape->named;
  // The time of a replay counts only with a start.
  if (std::optional<ReplayedWork>& last = sums.replay;
      last.has_value() && last->size == size && last->started == started &&
      (!started.has_value() || last->time == journal_.now)) {
    ++last->count;
    return;
  }
  FileReplay(*meter);
  sums.replay = {.size = size,
                 .started = started,
                 .time = journal_.now,
                 .last_end = meter->last_end};
}

void RunLog::NoteEnd(const Allocation& allocation) {
  RunMeter* meter = allocation.application->meter.get();
  if (meter == nullptr) return;
  meter->last_end = journal_.now;
  std::optional<TaskBatch> task = TaskOf(allocation, journal_.now);
  if (!task.has_value()) return;
  std::optional<TaskBatch>& last = SumsOf(*allocation.application).task;
  if (last.has_value() && LikenessOf(*last) == LikenessOf(*task))
    return last->Add(*task);
  FileTask(*meter);
  last = std::move(task);
}

void RunLog::NoteVictim(const Allocation& victim, PreemptedWork work) {
  if (victim.application->meter == nullptr) return;
  work.time = journal_.now;
  work.key = victim.key;
  work.node = victim.node->id;
  work.size = victim.shape->named;
  UpdateOf(*victim.application).preemptions.push_back(std::move(work));
}

void RunLog::Flush(size_t most) {
  for (; most > 0 && !changed_.empty(); --most) {
    auto at = changed_.lower_bound(next_);
    if (at == changed_.end()) at = changed_.begin();
    next_ = at->first + 1;
    Finish(*at->second);
  }
}

void RunLog::Finish(const Application& application) {
  RunMeter& meter = *application.meter;
  FileReplay(meter);
  FileTask(meter);
  const std::unique_ptr<RunMeter::News> news = std::move(meter.news);
  changed_.erase(application.arrival);
  RunUpdate& update = news->update;
  const RunMeter::Sums& sums = meter.sums;
  update.to = sums.to;
  if (sums.started != absl::InfiniteFuture()) update.started = sums.started;
  update.placements = sums.placements;
  update.wait_seconds = sums.wait_seconds;
  update.longest_wait_seconds = sums.longest_wait_seconds;
  update.application = application.id;
  update.queue = application.queue->path;
  update.submitter = application.submitter;
  update.submitted = application.submitted;
  update.accepted = meter.accepted;
  update.running = types_.Named(meter.running);
  update.peak = types_.Named(*application.peak);
  // The peak keeps each type that it has used interned.
  for (const auto& amount : *application.peak) {
    const auto place = static_cast<size_t>(amount.type);
    if (place < sums.used.size() && sums.used[place] > 0)
      update.used[types_.name(amount.type)] = sums.used[place];
  }
  Hand(std::move(update));
}

void RunLog::Hand(RunUpdate update) {
  // Only a whole run may be left out. One whose end was missing would go on
  // being charged.
  if (journal_.run_bytes > limits::kUnwrittenHistoryBytes && update.first &&
      update.outcome.has_value()) {
    ++journal_.dropped_runs;
    return;
  }
  update.partition = partition_;
  update.life = life_;
  journal_.run_bytes += BytesOf(update);
  journal_.runs.push_back(std::move(update));
}

std::optional<TaskBatch> TaskOf(const Allocation& allocation, absl::Time now) {
  if (allocation.is_placeholder() || allocation.was_preempted())
    return std::nullopt;
  const Application& application = *allocation.application;
  // A member's own ask comes only once its gang has the room.
  const bool gang = allocation.has_task_group() &&
                    application.gang != nullptr &&
                    application.gang->all_or_none();
  return TaskBatch{
      .size = allocation.shape->named,
      .selector = allocation.shape->terms.selector,
      .priority = allocation.traits.priority,
      .gang = gang,
      .submitted =
          gang ? application.submitted
               : std::min(allocation.created, allocation.run_time.started),
      .seconds = std::max(
          absl::ToDoubleSeconds(now - allocation.run_time.started), 0.0)};
}

size_t BytesOf(const RunUpdate& update) {
  size_t bytes = 2 * sizeof update + update.application.size() +
                 update.queue.size() + update.submitter.user.size() +
                 update.reason.size() +
                 update.tasks.size() * sizeof(TaskBatch) +
                 update.replays.size() * sizeof(ReplayedWork) +
                 update.preemptions.size() * sizeof(PreemptedWork);
  for (const std::string& group : update.submitter.groups)
    bytes += sizeof(std::string) + group.size();
  return bytes;
}

}  // namespace berth
