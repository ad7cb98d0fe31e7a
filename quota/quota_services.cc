#include "quota/quota_services.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "quota/jobs/job_admission.h"
#include "quota/pools/pool_keeper.h"
#include "quota/usage/usage_reporter.h"
#include "rmproxy/clock.h"
#include "rmproxy/cluster_admin.h"
#include "rmproxy/event_loop.h"
#include "store/redis_store.h"
#include "store/sqlite_store.h"

namespace berth {
namespace {

std::unique_ptr<SharedStore> OpenStore(const StoreSettings& settings,
                                       Database& database) {
  if (settings.redis.has_value()) return MakeRedisStore(*settings.redis);
  return MakeSqliteStore(database, SteadyNow, LastingClockSteps);
}

}  // namespace

// Pools and usage each have a thread and a connection, so that a large report
// delays no token.
struct SharedQuotas::Parts {
  Parts(const ServerSettings& settings, Database& database)
      : token_store(OpenStore(settings.store, database)),
        usage_store(OpenStore(settings.store, database)),
        watchdog(watchdog_loop, settings.store.timeout),
        pools(settings.pools, *token_store, token_loop, watchdog),
        keeper(pools, keeper_loop, settings.token_lease,
               settings.store.redis.has_value() ? kRedisHeartbeat
                                                : absl::InfiniteDuration()),
        usage(settings.usage, *usage_store, usage_loop, watchdog) {}

  EventLoop watchdog_loop{"berth-watchdog"};
  EventLoop token_loop{"berth-tokens"};
  EventLoop keeper_loop{"berth-leases"};
  EventLoop usage_loop{"berth-usage"};
  std::unique_ptr<SharedStore> token_store;
  std::unique_ptr<SharedStore> usage_store;
  Watchdog watchdog;
  TokenPools pools;
  PoolKeeper keeper;
  UsageLedger usage;
};

SharedQuotas::SharedQuotas(const ServerSettings& settings, Database& database)
    : parts_(std::make_unique<Parts>(settings, database)) {}

SharedQuotas::~SharedQuotas() {
  for (EventLoop* loop : {&parts_->keeper_loop, &parts_->token_loop}) {
    loop->Call([] {});
    loop->Stop();
  }
  parts_->usage_loop.Stop();
  parts_->watchdog_loop.Stop();
}

TokenPools& SharedQuotas::pools() { return parts_->pools; }
TokenBroker& SharedQuotas::broker() { return parts_->keeper; }
UsageLedger& SharedQuotas::usage() { return parts_->usage; }
Watchdog& SharedQuotas::watchdog() { return parts_->watchdog; }

struct ClusterQuotas::Parts {
  Parts(const ServerSettings& settings, Database& database,
        AdmissionRecords records, SharedQuotas& shared, ClusterAdmin& cluster)
      : cluster(cluster),
        reporter(
            shared.usage(),
            {.take_samples =
                 [&cluster](bool all) { return cluster.TakeUsageSamples(all); },
             .set_history =
                 [&cluster](const std::string& id, UsageHistory history) {
                   cluster.SetUsageHistory(id, std::move(history));
                 }},
            reporter_loop) {
    admission.emplace(settings.admission, database, std::move(records),
                      ReadRoomOf(cluster), admission_loop, shared.watchdog());
  }

  ClusterAdmin& cluster;
  EventLoop admission_loop{"berth-admission"};
  EventLoop reporter_loop{"berth-reporter"};
  UsageReporter reporter;
  std::optional<JobAdmission> admission;
};

absl::StatusOr<std::unique_ptr<ClusterQuotas>> ClusterQuotas::Start(
    const ServerSettings& settings, Database& database, SharedQuotas& shared,
    ClusterAdmin& cluster) {
  absl::StatusOr<AdmissionRecords> records = LoadAdmissionRecords(database);
  if (!records.ok()) return records.status();
  // The wall clock may have been set back since they were stored.
  const absl::Time now = SteadyNow();
  for (JobRecord& job : records->jobs) {
    job.arrived = std::min(job.arrived, now);
    if (job.charged_until > now + settings.admission.assume_timeout)
      job.charged_until = now + settings.admission.assume_timeout;
  }
  return std::unique_ptr<ClusterQuotas>(
      new ClusterQuotas(std::make_unique<Parts>(
          settings, database, *std::move(records), shared, cluster)));
}

ClusterQuotas::ClusterQuotas(std::unique_ptr<Parts> parts)
    : parts_(std::move(parts)) {}

ClusterQuotas::~ClusterQuotas() {
  parts_->admission_loop.Stop();
  parts_->reporter_loop.Stop();
  // On the scheduler's loop, which then cannot be in the middle of its alarm.
  parts_->cluster.Inspect(
      [&](ClusterContext& /*context*/) { parts_->admission.reset(); });
}

JobAdmission& ClusterQuotas::admission() { return *parts_->admission; }

}  // namespace berth
