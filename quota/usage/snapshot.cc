#include "quota/usage/snapshot.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/text.h"
#include "quota/kube_quantity.h"

namespace berth {
namespace {

// No usage comes near it, and no sum of such numbers overflows.
constexpr double kLargestPriority = 1e100;
constexpr double kLeastPriority = 0.000001;
constexpr double kLeastCapacity = 0.00001;
constexpr absl::Duration kFirstReportCovers = absl::Seconds(60);

template <typename Report>
std::optional<Report> ParseStored(const std::string& bytes, const char* what,
                                  std::vector<std::string>& faults) {
  if (bytes.empty()) return std::nullopt;
  Report report;
  if (report.ParseFromString(bytes)) return report;
  faults.push_back(absl::StrCat("its ", what, " is not valid protobuf"));
  return std::nullopt;
}

template <typename Report>
void DecodeStored(const std::string& bytes, const char* what,
                  std::optional<Report>& report, ReportDigest& digest,
                  std::vector<std::string>& faults) {
  report = ParseStored<Report>(bytes, what, faults);
  if (!report.has_value()) return;
  if (absl::StatusOr<ReportDigest> read = Digest(*report); read.ok()) {
    digest = *std::move(read);
  } else {
    faults.push_back(
        absl::StrCat("its ", what, " is invalid: ", read.status().message()));
    report.reset();
  }
}

}  // namespace

ClusterUsage::ClusterUsage(ClusterRecord stored) : record(std::move(stored)) {
  DecodeStored(record.report, "usage report", report, current, faults);
  DecodeStored(record.leased, "leased report", leased, leases, faults);
  queue_usage = ParseStored<api::ClusterResourceUsageReport>(
      record.queue_usage, "resource usage report", faults);
  for (const auto& [queue, text] : record.priorities) {
    double priority = 0;
    if (!absl::SimpleAtod(text, &priority)) {
      faults.push_back(absl::StrCat("the priority of ", Quoted(queue), " is ",
                                    Quoted(text)));
      continue;
    }
    priorities[queue] = std::isfinite(priority) && priority > 0
                            ? std::min(priority, kLargestPriority)
                            : 0;
  }
}

const std::string& ClusterUsage::pool() const {
  if (report.has_value()) return report->pool();
  return (queue_usage.has_value()
              ? *queue_usage
              : api::ClusterResourceUsageReport::default_instance())
      .pool();
}

bool ClusterUsage::IsActive(const UsageSettings& settings,
                            absl::Time now) const {
  if (!report.has_value() && !leased.has_value()) return false;
  return (report.has_value() ? current : leases).time + settings.active_for >
         now;
}

absl::btree_map<std::string, PoolUsage> SumByPool(const UsageSnapshot& snapshot,
                                                  const UsageSettings& settings,
                                                  absl::Time now) {
  absl::btree_map<std::string, PoolUsage> pools;
  for (const auto& [id, cluster] : snapshot) {
    PoolUsage& pool = pools[cluster->pool()];
    if (!cluster->IsActive(settings, now)) continue;
    ++pool.clusters;
    for (const auto& [queue, priority] : cluster->priorities)
      pool.queues[queue].history += priority;
    for (const auto& [queue, figures] : cluster->current.queues)
      AddFigures(figures, pool.queues[queue].current);
    for (const auto& [queue, figures] : cluster->leases.queues)
      AddFigures(figures, pool.queues[queue].leased);
  }
  return pools;
}

ResourceFigures WeightsOf(const UsageSnapshot& snapshot,
                          const UsageSettings& settings, absl::Time now,
                          const std::string& pool, const std::string& cluster,
                          ResourceFigures capacity) {
  if (settings.pool_scarcity.contains(pool))
    return settings.pool_scarcity.at(pool);
  if (!settings.scarcity.empty()) return settings.scarcity;
  for (const auto& [id, other] : snapshot) {
    if (id != cluster && other->pool() == pool &&
        other->IsActive(settings, now)) {
      AddFigures(other->current.capacity, capacity);
    }
  }
  const double cores = capacity[kCpu];
  ResourceFigures weights;
  for (const auto& [resource, total] : capacity) {
    if (total >= kLeastCapacity) weights[resource] = cores / total;
  }
  weights[kCpu] = 1;
  return weights;
}

double Weigh(const ResourceFigures& figures, const ResourceFigures& weights) {
  double usage = 0;
  for (const auto& [resource, figure] : figures) {
    if (const auto weight = weights.find(resource); weight != weights.end())
      usage += weight->second * figure;
  }
  return usage;
}

// P' = P × 0.5^(Δ/h) + U × (1 − 0.5^(min(Δ, activeFor)/h))
absl::btree_map<std::string, double> DecayPriorities(
    const ClusterUsage& cluster, const ReportDigest& next,
    const ResourceFigures& weights, const UsageSettings& settings) {
  const auto left_after = [&](absl::Duration time) {
    return std::exp2(-absl::FDivDuration(time, settings.half_life));
  };
  const absl::Duration elapsed =
      cluster.report.has_value()
          ? std::max(next.time - cluster.current.time, absl::ZeroDuration())
          : kFirstReportCovers;
  const double kept = left_after(elapsed);
  const double billed = 1 - left_after(std::min(elapsed, settings.active_for));
  absl::btree_map<std::string, double> priorities;
  for (const auto& [queue, priority] : cluster.priorities) {
    if (priority * kept >= kLeastPriority || next.queues.contains(queue))
      priorities[queue] = priority * kept;
  }
  for (const auto& [queue, figures] : next.queues)
    priorities[queue] += Weigh(figures, weights) * billed;
  return priorities;
}

double EffectivePriority(double history, double factor) {
  return std::max(history, 0.5) * factor;
}

}  // namespace berth
