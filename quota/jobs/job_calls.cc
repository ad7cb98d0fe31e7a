// The calls of JobAdmission: what each checks, changes and shows.
#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/text.h"
#include "quota/jobs/job_admission.h"
#include "quota/jobs/job_request.h"
#include "quota/names.h"

namespace berth {
namespace {

constexpr size_t kMostJobs = 100'000;
constexpr size_t kMostQuotas = 100'000;

absl::Status UnknownJob(const std::string& id) {
  return absl::NotFoundError(absl::StrCat("there is no job ", Quoted(id)));
}

absl::Status AtLimit(size_t limit, absl::string_view things) {
  return absl::FailedPreconditionError(absl::StrCat(
      "the limit of ", limit, " ", things, " is reached; delete some"));
}

absl::Status CheckJob(const std::string& id, const JobSpec& spec) {
  absl::Status fault = CheckRequiredName("the job's id", id);
  fault.Update(CheckRequiredName("namespace", spec.name_space));
  fault.Update(CheckRequiredName("tenant", spec.tenant));
  fault.Update(CheckRequiredName("partition", spec.partition));
  if (!spec.queue.empty()) fault.Update(CheckRequiredName("queue", spec.queue));
  if (!spec.application.empty())
    fault.Update(CheckRequiredName("applicationId", spec.application));
  return fault;
}

// Whether `spec` says again what `job` was enqueued with. A queued job that was
// stored without its count of pods takes that as a change, and so gains it.
bool Repeats(const JobRecord& job, JobSpec spec) {
  if (job.state != JobState::kQueued && !job.spec.request.contains(kPods))
    spec.request.erase(kPods);
  return job.spec == spec;
}

JobView ViewJob(const JobRecord& job, FitCheck& check) {
  return {job, job.state == JobState::kQueued ? check.Obstacles(job)
                                              : JobObstacles()};
}

}  // namespace

void JobAdmission::PutQuota(QuotaRecord quota, Done<AdmissionView> done) {
  absl::Status fault = CheckRequiredName("the namespace", quota.name_space);
  fault.Update(CheckRequiredName("the quota's name", quota.name));
  if (!fault.ok()) return done(fault);
  const auto change = [this, quota] {
    const JobBook::QuotaKey key = {quota.name_space, quota.name};
    const QuotaRecord* former = book_.FindQuota(key);
    if (former == nullptr && book_.quotas().size() >= kMostQuotas)
      return AtLimit(kMostQuotas, "quotas");

    book_.SetQuota(key, quota);
    return absl::OkStatus();
  };
  batcher_.Submit(
      {change, [quota = std::move(quota)](
                   FitCheck&) { return AdmissionView{.quotas = {quota}}; }},
      std::move(done));
}

void JobAdmission::GetQuota(const JobBook::QuotaKey& key,
                            Done<AdmissionView> done) {
  batcher_.Submit({.show = [this, key](FitCheck&) { return ShowQuota(key); }},
                  std::move(done));
}

void JobAdmission::DeleteQuota(const JobBook::QuotaKey& key,
                               Done<AdmissionView> done) {
  const auto change = [this, key] {
    if (book_.FindQuota(key) == nullptr) return ShowQuota(key).status();
    book_.SetQuota(key, std::nullopt);

    return absl::OkStatus();
  };
  batcher_.Submit({change}, std::move(done));
}

void JobAdmission::ListQuotas(Done<AdmissionView> done) {
  const auto show = [this](FitCheck&) {
    AdmissionView view;
    for (const auto& [key, quota] : book_.quotas())
      view.quotas.push_back(quota);
    return view;
  };
  batcher_.Submit({.show = show}, std::move(done));
}

absl::StatusOr<AdmissionView> JobAdmission::ShowQuota(
    const JobBook::QuotaKey& key) const {
  if (const QuotaRecord* quota = book_.FindQuota(key))
    return AdmissionView{.quotas = {*quota}};
  return absl::NotFoundError(absl::StrCat(
      "namespace ", Quoted(key.first), " has no quota ", Quoted(key.second)));
}

void JobAdmission::PutJob(const std::string& id, JobSpec spec,
                          Done<AdmissionView> done) {
  if (spec.tenant.empty()) spec.tenant = spec.name_space;
  if (spec.partition.empty()) spec.partition = "default";
  absl::AsciiStrToLower(&spec.queue);
  if (absl::Status fault = CheckJob(id, spec); !fault.ok()) return done(fault);
  batcher_.Submit(
      {.change = [this, id,
                  spec = std::move(spec)] { return Enqueue(id, spec); },
       .show = [this, id](FitCheck& check) { return ShowJob(id, check); }},
      std::move(done));
}

absl::Status JobAdmission::Enqueue(const std::string& id, const JobSpec& spec) {
  const JobRecord* former = book_.FindJob(id);
  if (former == nullptr) {
    if (book_.jobs().size() >= kMostJobs) return AtLimit(kMostJobs, "jobs");
  } else if (Repeats(*former, spec)) {
    return absl::OkStatus();
  } else if (former->state != JobState::kQueued) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the job ", Quoted(id), " is ", JobStateName(former->state),
        " and can no longer change; delete it, or use another id"));
  }
  if (!spec.queue.empty()) {
    const InPartition queue = {spec.partition, spec.queue};
    if (absl::Status fault =
            read_room_({.queues = {queue}}).paths[queue].status();
        !fault.ok())
      return fault;
  }
  JobRecord job{.id = id,
                .spec = spec,
                .arrival = book_.last_arrival() + 1,
                .arrived = now_};
  if (former != nullptr) {
    job.arrival = former->arrival;
    job.arrived = former->arrived;
  }
  book_.SetJob(id, std::move(job));
  return absl::OkStatus();
}

void JobAdmission::GetJob(const std::string& id, absl::Duration wait,
                          Done<AdmissionView> done) {
  const Request read = {
      .show = [this, id](FitCheck& check) { return ShowJob(id, check); }};
  if (wait <= absl::ZeroDuration())
    return batcher_.Submit(read, std::move(done));
  batcher_.Submit(
      read, [this, id, deadline = worker_.Now() + wait,
             done = std::move(done)](absl::StatusOr<AdmissionView> view) {
        if (!view.ok() || view->jobs.front().job.state != JobState::kQueued)
          return done(std::move(view));
        // Only the worker gives a view, and before it runs anything else.
        waiters_[id].emplace(deadline, done);
        waiters_due_.emplace(deadline, id);
        RunBy(deadline);
      });
}

void JobAdmission::FindQueuedJob(const std::string& name,
                                 Done<AdmissionView> done) {
  const auto show = [this, name](FitCheck& check) {
    AdmissionView view;
    const JobRecord* found = nullptr;
    for (const auto& [arrival, job] : book_.queued()) {
      if (job->id == name ||
          (found == nullptr && job->spec.application == name))
        found = job;
    }
    if (found != nullptr) view.jobs.push_back(ViewJob(*found, check));
    return view;
  };
  batcher_.Submit({.show = show}, std::move(done));
}

absl::StatusOr<AdmissionView> JobAdmission::ShowJob(const std::string& id,
                                                    FitCheck& check) const {
  const JobRecord* job = book_.FindJob(id);
  if (job == nullptr) return UnknownJob(id);
  return AdmissionView{.jobs = {ViewJob(*job, check)}};
}

void JobAdmission::SetJobState(const std::string& id, JobState state,
                               Done<AdmissionView> done) {
  if (state < JobState::kRunning) {
    return done(absl::InvalidArgumentError(
        "state must be RUNNING, SUCCEEDED or FAILED"));
  }
  batcher_.Submit(
      {.change = [this, id, state] { return Advance(id, state); },
       .show = [this, id](FitCheck& check) { return ShowJob(id, check); }},
      std::move(done));
}

absl::Status JobAdmission::Advance(const std::string& id, JobState state) {
  const JobRecord* former = book_.FindJob(id);
  if (former == nullptr) return UnknownJob(id);
  if (former->state == state) return absl::OkStatus();
  if (former->finished.has_value() ||
      (former->state == JobState::kQueued && state == JobState::kRunning)) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the job ", Quoted(id), " is ", JobStateName(former->state),
        " and cannot become ", JobStateName(state)));
  }

  JobRecord job = *former;
  job.state = state;
  job.charged_until.reset();
  if (state != JobState::kRunning) job.finished = now_;
  book_.SetJob(id, std::move(job));
  return absl::OkStatus();
}

void JobAdmission::DeleteJob(const std::string& id, Done<AdmissionView> done) {
  const auto change = [this, id] {
    const JobRecord* job = book_.FindJob(id);
    if (job == nullptr) return UnknownJob(id);

    book_.SetJob(id, std::nullopt);
    return absl::OkStatus();
  };
  batcher_.Submit({change}, std::move(done));
}

void JobAdmission::ListJobs(std::optional<std::string> tenant,
                            Done<AdmissionView> done) {
  const auto show = [this, tenant = std::move(tenant)](FitCheck& check) {
    std::vector<const JobRecord*> jobs;
    for (const auto& [id, job] : book_.jobs()) {
      if (!tenant.has_value() || job.spec.tenant == *tenant)
        jobs.push_back(&job);
    }
    std::ranges::sort(jobs, {}, [](const JobRecord* job) {
      return std::tuple(job->turn == 0, job->turn, RankOf(*job));
    });
    AdmissionView view;
    view.jobs.reserve(jobs.size());
    for (const JobRecord* job : jobs) view.jobs.push_back(ViewJob(*job, check));
    return view;
  };
  batcher_.Submit({.show = show}, std::move(done));
}

}  // namespace berth
