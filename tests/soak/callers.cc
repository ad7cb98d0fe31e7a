#include "tests/soak/callers.h"

#include <array>
#include <cmath>
#include <utility>

#include "scheduler/books/partition.h"
#include "scheduler/views/explain.h"
#include "scheduler/views/views.h"

namespace berth::soak {
namespace {

constexpr int kWorkloadTokens = 3;

constexpr auto kIgnore = [](const auto& /*result*/) {};

}  // namespace

Callers::Callers(Site& site, absl::Duration pause,
                 std::function<void()> on_reload)
    : site_(site),
      stage_(site.stage),
      pause_(pause),
      on_reload_(std::move(on_reload)),
      repertoire_(stage_, {{&Callers::Reload, 1},
                           {&Callers::Read, 4},
                           {&Callers::ForgetRm, 2},
                           {&Callers::CallPool, 4},
                           {&Callers::CallAdmission, 8, repertoire_.kAlways}}),
      thread_(stage_, "event: an administrator or a workload calls") {
  thread_.Post([this] { Act(); });
}

void Callers::Act() {
  if (!stage_.stormy()) return;
  repertoire_.Perform(*this);
  thread_.PostAfter(stage_.Within(pause_), [this] { Act(); });
}

void Callers::Reload() {
  stage_.Count("sent: administrator's reload");
  AdminQueues queues;
  if (!stage_.OneIn(3)) {
    const std::string text = site_.RandomQueues();
    if (stage_.tracing()) stage_.Trace(text);
    const ConfigReport report = ReadConfig(text);
    Require(report.config != nullptr, report.status().message());
    (stage_.OneIn(2) ? queues.for_all : queues.by_rm["rm0"]) = report.config;
  }
  site_.server->loop.Post([this, queues] {
    if (!site_.server->dispatcher.SetQueues(queues).ok())
      return stage_.Count("outcome: reload refused");
    site_.admin_queues = queues;
    on_reload_();
  });
}

// Reading must neither crash nor change anything.
void Callers::Read() {
  stage_.Count("sent: administrator's read");
  site_.server->loop.Post([this] {
    Dispatcher& dispatcher = site_.server->dispatcher;
    dispatcher.ReadEvents(dispatcher.cluster().journal().events.lowest(), 8,
                          {});
    const std::vector<const Partition*> partitions =
        dispatcher.cluster().Partitions();
    if (partitions.empty()) return;
    const Partition& partition = *stage_.AnyOf(partitions);
    ViewQueue(partition, stage_.AnyOf(QueuePaths(partition)));
    ViewNode(partition, "n0");
    ViewUsers(partition);
    const std::vector<std::string> ids = ApplicationIds(partition);
    if (ids.empty()) return;
    ViewApplication(partition, stage_.AnyOf(ids));
    Explain(partition, stage_.AnyOf(ids), "", stage_.now());
  });
}

// It is refused unless the RM has no stream.
void Callers::ForgetRm() {
  site_.server->loop.Post([this] {
    if (site_.server->dispatcher.ForgetRm(absl::StrCat("rm", stage_.Below(2)))
            .ok()) {
      stage_.Count("outcome: RM forgotten");
      on_reload_();
    }
  });
}

PoolRequest Callers::TokenNumbered(const PoolSettings& pool, int number) const {
  return {.pool = pool.name,
          .project = "a",
          .domain = "d",
          .execution = "run",
          .name = absl::StrCat(number)};
}

void Callers::CallPool() {
  if (site_.settings.pools.empty()) return;
  stage_.Count("sent: workload's token call");
  const PoolSettings& pool = stage_.AnyOf(site_.settings.pools);
  PoolRequest request = TokenNumbered(pool, stage_.Below(kWorkloadTokens));
  if (stage_.OneIn(2)) return site_.server->pools.Release(request, kIgnore);
  if (stage_.OneIn(2)) request.ttl = absl::Seconds(1 + stage_.Below(20));
  site_.server->pools.Allocate(request, kIgnore);
}

void Callers::ReleaseTokens() {
  for (const PoolSettings& pool : site_.settings.pools) {
    for (int i = 0; i < kWorkloadTokens; ++i) {
      site_.server->pools.Release(
          TokenNumbered(pool, i), [](const auto& result) {
            Require(result.ok(), "tokens: a release fails without a fault");
          });
    }
  }
}

AdmissionRecords Callers::Stored() {
  return LoadAdmissionRecords(*site_.database).value();
}

void Callers::PutJob(const std::string& id) {
  JobSpec spec{.name_space = stage_.OneIn(2) ? "ml" : "web",
               .tenant = stage_.OneIn(2) ? "t" : "u",
               .priority = stage_.Below(2),
               .request = {{"cpu", 1000 * (1 + stage_.Below(4))}}};
  if (stage_.OneIn(8)) {
    spec.queue = "root.p.x";
    spec.application = "app0";
  }
  site_.server->admission->PutJob(
      id, spec, [this, id](const absl::StatusOr<AdmissionView>& view) {
        if (!view.ok()) return;
        const std::vector<JobRecord> jobs = Stored().jobs;
        const auto stored = std::ranges::find(jobs, id, &JobRecord::id);
        const JobRecord& told = view->jobs.front().job;
        Require(stored != jobs.end() && stored->spec == told.spec &&
                    stored->state == told.state,
                "jobs: ", id, " is acknowledged and not stored");
      });
}

void Callers::CallAdmission() {
  if (!site_.has_jobs) return;
  stage_.Count("sent: job or quota call");
  JobAdmission& admission = *site_.server->admission;
  const std::string id = absl::StrCat("job", stage_.Below(6));
  switch (stage_.Below(8)) {
    case 0:
      return admission.PutQuota(
          {.name_space = stage_.OneIn(2) ? "ml" : "web",
           .name = "compute",
           .hard = {{"cpu", 1000 * (2 + stage_.Below(6))}},
           .used = {{"cpu", 1000 * stage_.Below(3)}}},
          kIgnore);
    case 1:
      return admission.SetJobState(
          id, stage_.OneIn(2) ? JobState::kRunning : JobState::kSucceeded,
          kIgnore);
    case 2:
      return admission.GetJob(id, absl::Seconds(5), kIgnore);
    case 3:
    case 4:
      return admission.DeleteJob(id, kIgnore);
    default:
      return PutJob(id);
  }
}

void Callers::CheckAdmissions() {
  const AdmissionRecords records = Stored();
  for (const JobRecord& job : records.jobs) {
    if (job.turn == 0 || !admitted_.emplace(job.id, job.arrived).second)
      continue;
    stage_.Count("outcome: job admitted");
    int64_t charged = 0;
    for (const JobRecord& other : records.jobs) {
      if (other.charged_until.has_value() &&
          other.spec.name_space == job.spec.name_space)
        charged += other.spec.request.at("cpu");
    }
    for (const QuotaRecord& quota : records.quotas) {
      Require(quota.name_space != job.spec.name_space ||
                  quota.used.at("cpu") + charged <= quota.hard.at("cpu"),
              "jobs: admitting ", job.id, " overspends its quota");
    }
  }
}

void Callers::FinishJobs() {
  if (!site_.has_jobs) return;
  site_.server->admission->ListJobs(
      std::nullopt, [this](const absl::StatusOr<AdmissionView>& view) {
        Require(view.ok() && view->jobs.size() == Stored().jobs.size(),
                "jobs: the list is not what is stored");
        for (const auto& [job, obstacles] : view->jobs) {
          Require(job.state != JobState::kQueued || !obstacles.empty(),
                  "jobs: ", job.id, " waits for nothing");
          site_.server->admission->DeleteJob(job.id, kIgnore);
        }
      });
}

void Callers::CheckNothingIsLeft() {
  Server& server = *site_.server;
  for (const PoolSettings& pool : site_.settings.pools) {
    const TokenCall count{.key = pool.key};
    Require(site_.store.Apply({count}).front().value().held == 0,
            "zero: ", pool.name, " still has tokens");
  }
  if (site_.has_jobs) {
    Require(Stored().jobs.empty(), "zero: a job is still stored");
    for (const auto& [tenant, tally] : server.admission->Tallies())
      Require(tally.pending == 0, "zero: jobs of ", tenant,
              " still count as pending");
  }
  const UsageLedger::Snapshot snapshot = server.usage.Latest();
  for (const auto& [id, cluster] : *snapshot) {
    for (const auto& [queue, priority] : cluster->priorities)
      Require(std::isfinite(priority) && priority >= 0, "usage: ", queue,
              " has the priority ", priority);
    Require(cluster->faults.empty() &&
                (cluster->current.queues.empty() ||
                 server.dispatcher.cluster().FindPartition(id) == nullptr),
            "zero: ", id, " still reports usage");
  }
}

}  // namespace berth::soak
