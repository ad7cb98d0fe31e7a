// The cycle of JobAdmission. Its calls are in job_calls.cc.
#include "quota/jobs/job_admission.h"

#include <utility>

#include "quota/jobs/round.h"
#include "rmproxy/clock.h"

namespace berth {
namespace {

// A busy scheduler changes all the time, and is read at most this often.
constexpr absl::Duration kRoomPause = absl::Milliseconds(20);
constexpr absl::Duration kCommitAgainAfter = absl::Seconds(1);
// Past this, the metrics of tenants without jobs are dropped.
constexpr size_t kMostIdleTallies = 10'000;

}  // namespace

JobAdmission::JobAdmission(AdmissionSettings settings, Database& database,
                           AdmissionRecords records, RoomReader read_room,
                           Executor& worker, Watchdog& watchdog)
    : settings_(settings),
      database_(database),
      read_room_(std::move(read_room)),
      worker_(worker),
      batcher_(worker, watchdog,
               [this](const auto& requests) { return Run(requests); }),
      on_room_change_(std::make_shared<const std::function<void()>>([this] {
        worker_.Post([this] {
          watching_ = false;
          RunBy(now_ + kRoomPause);
        });
      })),
      book_(std::move(records)) {
  for (const auto& [arrival, job] : book_.queued())
    ++tallies_[job->spec.tenant].pending;
  worker_.Post([this] { Run({}); });
}

absl::btree_map<std::string, TenantTally> JobAdmission::Tallies() {
  const std::lock_guard lock(tallies_mutex_);
  return tallies_;
}

JobAdmission::Results JobAdmission::Run(const std::vector<Request>& requests) {
  now_ = worker_.Now();
  next_run_ = absl::InfiniteFuture();
  Expire();
  Results results(requests.size(), AdmissionView());
  for (size_t i = 0; i < requests.size(); ++i) {
    if (!requests[i].change) continue;
    if (absl::Status refusal = requests[i].change(); !refusal.ok())
      results[i] = refusal;
  }
  Admit();
  const absl::Status fault = Commit();

  FitCheck check = NewCheck();
  for (size_t i = 0; i < requests.size(); ++i) {
    if (requests[i].change && !fault.ok()) results[i] = fault;
    if (results[i].ok() && requests[i].show)
      results[i] = requests[i].show(check);
  }
  AnswerWaiters(check);
  if (!fault.ok()) {
    RunBy(now_ + kCommitAgainAfter);
  } else if (!book_.deadlines().empty()) {
    RunBy(book_.deadlines().begin()->first);
  }
  return results;
}

void JobAdmission::Expire() {
  while (!book_.deadlines().empty() &&
         book_.deadlines().begin()->first <= now_) {
    JobRecord job = *book_.FindJob(book_.deadlines().begin()->second);
    if (job.finished.has_value()) {
      book_.SetJob(job.id, std::nullopt);
    } else {
      job.charged_until.reset();
      book_.SetJob(job.id, job);
    }
  }
}

void JobAdmission::ReadRoom() {
  if (book_.wanted_queues().empty()) return;
  RoomQuery query;
  for (const auto& [queue, jobs] : book_.wanted_queues())
    query.queues.insert(queue);
  for (const auto& [rank, job] : book_.charged_to_queues()) {
    const JobSpec& spec = job->spec;
    query.queues.emplace(spec.partition, spec.queue);
    if (!spec.application.empty())
      query.applications.emplace(spec.partition, spec.application);
  }
  if (!std::exchange(watching_, true)) query.on_change = on_room_change_;
  room_ = read_room_(query);
}

// A job is at first charged in full. What its application already has shows in
// the next reading, which may leave room for more.
void JobAdmission::Admit() {
  for (bool again = true; again;) {
    ReadRoom();
    FitCheck check = NewCheck();
    again = AdmitInTurns(book_, check, now_, settings_.assume_timeout);
  }
}

absl::Status JobAdmission::Commit() {
  const auto [before, after] = book_.Changes();
  if (before.jobs.size() + before.quotas.size() + after.jobs.size() +
          after.quotas.size() >
      0) {
    absl::Status fault =
        ReplaceAdmissionRecords(database_, before, after, LastingClockSteps());
    log_.Note(fault, now_);
    if (!fault.ok()) {
      book_.Undo();

      return fault;
    }
    Tally(before, after);
    for (const JobRecord& job : before.jobs) {
      if (waiters_.contains(job.id)) waiters_due_.emplace(now_, job.id);
    }
  }
  book_.Commit();
  return absl::OkStatus();
}

void JobAdmission::Tally(const AdmissionRecords& before,
                         const AdmissionRecords& after) {
  const std::lock_guard lock(tallies_mutex_);
  for (const JobRecord& job : before.jobs) {
    TenantTally& tally = tallies_[job.spec.tenant];
    if (job.state == JobState::kQueued) --tally.pending;
    if (job.charged_until.has_value() && *job.charged_until <= now_)
      ++tally.charges_expired;
  }
  for (const JobRecord& job : after.jobs) {
    TenantTally& tally = tallies_[job.spec.tenant];
    if (job.state == JobState::kQueued) ++tally.pending;
    if (job.turn > tallied_turn_)
      tally.waits.Observe(absl::ToDoubleSeconds(now_ - job.arrived));
  }
  tallied_turn_ = book_.last_turn();
  if (tallies_.size() > book_.tenants().size() + kMostIdleTallies) {
    absl::erase_if(tallies_, [&](const auto& entry) {
      return !book_.tenants().contains(entry.first);
    });
  }
}

FitCheck JobAdmission::NewCheck() const {
  const absl::Duration after = settings_.starvation_after;
  return {book_, room_,
          after > absl::ZeroDuration() ? now_ - after : absl::InfinitePast()};
}

void JobAdmission::AnswerWaiters(FitCheck& check) {
  while (!waiters_due_.empty() && waiters_due_.begin()->first <= now_) {
    const auto entry = waiters_.find(waiters_due_.begin()->second);
    waiters_due_.erase(waiters_due_.begin());
    if (entry == waiters_.end()) continue;
    auto& [id, waiters] = *entry;
    const JobRecord* job = book_.FindJob(id);
    const bool queued = job != nullptr && job->state == JobState::kQueued;
    while (!waiters.empty() && (!queued || waiters.begin()->first <= now_)) {
      waiters.extract(waiters.begin()).mapped()(ShowJob(id, check));
    }
    if (waiters.empty()) waiters_.erase(entry);
  }
  if (!waiters_due_.empty()) RunBy(waiters_due_.begin()->first);
}

void JobAdmission::RunBy(absl::Time time) {
  if (time >= next_run_) return;
  next_run_ = time;
  worker_.SetTimer(time, [this] { Run({}); });
}

}  // namespace berth
