#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "admin/quota/body.h"
#include "admin/quota/quota_routes.h"
#include "admin/quota/report_json.h"
#include "admin/quota/workload_route.h"
#include "core/text.h"
#include "quota/usage/usage_ledger.h"
#include "rmproxy/cluster_admin.h"
#include "scheduler/views/views.h"

namespace berth {
namespace {

using Snapshot = UsageLedger::Snapshot;
// By cluster pool, and then by name in reports.
using PoolFactors =
    absl::btree_map<std::string, absl::btree_map<std::string, double>>;

// Answers a report with what its cluster has come to.
std::function<HttpResponse(const Snapshot&)> RenderPriorities(
    const std::string& cluster) {
  return [cluster](const Snapshot& snapshot) {
    JsonObject json;
    json.Always("clusterId", cluster);
    // A deletion may have been in the same commit.
    if (snapshot->contains(cluster))
      json.Always("priorities", snapshot->at(cluster)->priorities);
    return JsonResponse(json);
  };
}

absl::StatusOr<HttpResponse> PostReport(UsageLedger& ledger, const Call& call) {
  api::ClusterUsageReport report;
  if (absl::Status fault = ParseReportJson(call.request.body, report);
      !fault.ok())
    return fault;
  return WhenDone<Snapshot>(
      [&](auto done) { ledger.Report(report, std::move(done)); },
      RenderPriorities(report.cluster_id()));
}

absl::StatusOr<HttpResponse> PostLeases(UsageLedger& ledger, const Call& call) {
  api::ClusterLeasedReport report;
  absl::Status fault = CheckParameters(call, {"pool"});
  fault.Update(ParseReportJson(call.request.body, report));
  const std::string pool = call.Parameter("pool").value_or("");
  if (Printable(pool) != pool)
    fault.Update(absl::InvalidArgumentError("pool must be printable UTF-8"));
  if (!fault.ok()) return fault;
  return WhenDone<Snapshot>(
      [&](auto done) { ledger.ReportLeases(report, pool, std::move(done)); },
      RenderPriorities(report.cluster_id()));
}

JsonObject ClusterUsageJson(const std::string& id, const ClusterUsage& cluster,
                            bool active) {
  JsonObject json;
  json.Always("clusterId", id);
  json.Always("pool", cluster.pool());
  json.Always("active", active);
  json.Always("priorities", cluster.priorities);
  std::vector<std::string> faults = cluster.faults;
  const auto add = [&](const char* name, const auto& report) {
    if (!report.has_value()) return;
    if (absl::StatusOr<boost::json::value> value = ReportJson(*report);
        value.ok()) {
      json.Add(name, *std::move(value));
    } else {
      faults.emplace_back(value.status().message());
    }
  };
  add("usageReport", cluster.report);
  add("leasedReport", cluster.leased);
  add("resourceUsageReport", cluster.queue_usage);
  json.Set("faults", faults);
  return json;
}

HttpResponse ListClusterUsage(UsageLedger& ledger) {
  return WhenDone<Snapshot>(
      [&](auto done) { ledger.Read(std::move(done)); },
      [&ledger](const Snapshot& snapshot) {
        JsonList list;
        for (const auto& [id, cluster] : *snapshot) {
          list.Add(ClusterUsageJson(
              id, *cluster,
              cluster->IsActive(ledger.settings(), ledger.Now())));
        }
        return JsonResponse(std::move(list));
      });
}

// Of partitions that disagree, the earliest registered counts.
PoolFactors ReadFactors(ClusterAdmin& cluster, const UsageSettings& settings) {
  PoolFactors factors;
  cluster.Inspect([&](ClusterContext& context) {
    for (const Partition* partition : context.Partitions()) {
      factors[settings.PoolOf(IdentityOf(*partition).name)].merge(
          ViewUsageFactors(*partition));
    }
  });
  return factors;
}

JsonObject QueueUsageJson(const std::string& pool, const std::string& queue,
                          const QueueUsage& usage, double factor) {
  JsonObject json;
  json.Always("pool", pool);
  json.Always("queue", queue);
  json.Always("history", usage.history);
  json.Always("factor", factor);
  json.Always("effectivePriority", EffectivePriority(usage.history, factor));
  json.Always("current", usage.current);
  json.Always("leased", usage.leased);
  return json;
}

absl::StatusOr<HttpResponse> ListQueueUsage(UsageLedger& ledger,
                                            ClusterAdmin& cluster,
                                            const Call& call) {
  if (absl::Status fault = CheckParameters(call, {"pool"}); !fault.ok())
    return fault;
  const auto render = [&ledger, &cluster, wanted = call.Parameter("pool")](
                          const Snapshot& snapshot) {
    auto pools = SumByPool(*snapshot, ledger.settings(), ledger.Now());
    PoolFactors factors = ReadFactors(cluster, ledger.settings());
    for (const auto& [pool, queues] : factors) {
      for (const auto& [queue, factor] : queues) pools[pool].queues[queue];
    }
    JsonList list;
    for (const auto& [name, pool] : pools) {
      if (wanted.value_or(name) != name) continue;
      for (const auto& [queue, usage] : pool.queues) {
        list.Add(
            QueueUsageJson(name, queue, usage,
                           factors[name].try_emplace(queue, 1).first->second));
      }
    }
    return JsonResponse(std::move(list));
  };
  return WhenDone<Snapshot>([&](auto done) { ledger.Read(std::move(done)); },
                            render);
}

HttpResponse ForgetCluster(UsageLedger& ledger, const std::string& id) {
  return WhenDone<Snapshot>(
      [&](auto done) { ledger.Forget(id, std::move(done)); },
      [id](const Snapshot& /*snapshot*/) { return DeletedResponse(id); });
}

}  // namespace

void AddUsageHistoryRoutes(Router& router, UsageLedger& ledger,
                           ClusterAdmin& cluster) {
  AddWorkloadRoute(router, "POST", "/usage/reports",
                   [&](const Call& call) { return PostReport(ledger, call); });
  AddWorkloadRoute(router, "POST", "/usage/leases",
                   [&](const Call& call) { return PostLeases(ledger, call); });
  AddWorkloadRoute(router, "GET", "/usage/clusters", [&](const Call& /*call*/) {
    return ListClusterUsage(ledger);
  });
  AddWorkloadRoute(router, "GET", "/usage/queues", [&](const Call& call) {
    return ListQueueUsage(ledger, cluster, call);
  });
  AddWorkloadRoute(router, "DELETE", "/usage/clusters/{id}",
                   [&](const Call& call) {
                     return ForgetCluster(ledger, call.path.at("id"));
                   });
}

}  // namespace berth
