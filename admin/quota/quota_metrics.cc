#include "admin/monitoring/exposition.h"
#include "admin/quota/quota_routes.h"
#include "quota/jobs/job_admission.h"
#include "quota/pools/token_pools.h"
#include "quota/quota_services.h"
#include "quota/usage/usage_ledger.h"

namespace berth {
namespace {

void AddPoolMetrics(TokenPools& pools, Exposition& out) {
  for (const PoolStatus& pool : pools.Statuses()) {
    const MetricLabels labels = {{"pool", pool.settings.name}};
    out.Gauge({"berth_pool_quota", "Tokens that may be held at once."}, labels,
              pool.settings.quota);
    out.Gauge({"berth_pool_held", "Tokens held, by all who share the store."},
              labels, pool.held);
    out.Gauge({"berth_pool_waiting",
               "Tokens refused in the last minute, and not granted or released "
               "since."},
              labels, pool.waiting);
    out.Counter({"berth_pool_leases_expired_total",
                 "Tokens dropped because their lease ran out."},
                labels, pool.expired);
  }
}

void AddAdmissionMetrics(JobAdmission& admission, Exposition& out) {
  for (const auto& [tenant, tally] : admission.Tallies()) {
    const MetricLabels labels = {{"tenant", tenant}};
    out.Gauge({"berth_admission_pending_jobs", "Jobs that are queued."}, labels,
              tally.pending);
    out.Distribution({"berth_admission_wait_seconds",
                      "Time from a job's arrival until its admission."},
                     labels, tally.waits);
    out.Counter({"berth_admission_charges_expired_total",
                 "Charges that ended before their job ran."},
                labels, tally.charges_expired);
  }
}

void AddHistoryMetrics(UsageLedger& ledger, Exposition& out) {
  for (const auto& [name, pool] :
       SumByPool(*ledger.Latest(), ledger.settings(), ledger.Now())) {
    out.Gauge(
        {"berth_usage_active_clusters", "Clusters that have reported lately."},
        {{"pool", name}}, pool.clusters);
    for (const auto& [queue, usage] : pool.queues) {
      out.Gauge({"berth_usage_queue_priority",
                 "A queue's decayed usage over the active clusters."},
                {{"pool", name}, {"queue", queue}}, usage.history);
    }
  }
}

}  // namespace

void AddQuotaMetrics(SharedQuotas& shared, JobAdmission& admission,
                     Exposition& out) {
  AddPoolMetrics(shared.pools(), out);
  AddAdmissionMetrics(admission, out);
  AddHistoryMetrics(shared.usage(), out);
  out.Counter({"berth_store_errors_total",
               "Calls that the store failed, and corrupt values found in it."},
              {}, shared.watchdog().errors());
}

}  // namespace berth
