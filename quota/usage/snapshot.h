#ifndef BERTH_QUOTA_USAGE_SNAPSHOT_H_
#define BERTH_QUOTA_USAGE_SNAPSHOT_H_

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/time/time.h"
#include "quota/settings.h"
#include "quota/usage/reports.h"
#include "store/shared_store.h"

// What the store knows of all clusters, and the arithmetic on it.
namespace berth {

// A cluster's record, decoded. What was corrupt in it is absent.
struct ClusterUsage {
  explicit ClusterUsage(ClusterRecord stored);

  // Both are those of its usage report, or else of its leases.
  const std::string& pool() const;
  bool IsActive(const UsageSettings& settings, absl::Time now) const;

  ClusterRecord record;
  std::optional<api::ClusterUsageReport> report;
  std::optional<api::ClusterLeasedReport> leased;
  std::optional<api::ClusterResourceUsageReport> queue_usage;
  // Of `report` and `leased`; empty without them.
  ReportDigest current;
  ReportDigest leases;
  // Finite and not negative.
  absl::btree_map<std::string, double> priorities;
  // Says what was corrupt.
  std::vector<std::string> faults;
};

// By cluster id.
using UsageSnapshot =
    std::map<std::string, std::shared_ptr<const ClusterUsage>>;

struct QueueUsage {
  double history = 0;
  ResourceFigures current;
  ResourceFigures leased;
};

// Sums over the active clusters of a cluster pool.
struct PoolUsage {
  int64_t clusters = 0;
  absl::btree_map<std::string, QueueUsage> queues;
};

// Of each pool that has a cluster, active or not.
absl::btree_map<std::string, PoolUsage> SumByPool(const UsageSnapshot& snapshot,
                                                  const UsageSettings& settings,
                                                  absl::Time now);

// What one unit of each resource counts in `pool`, if `cluster` has `capacity`.
ResourceFigures WeightsOf(const UsageSnapshot& snapshot,
                          const UsageSettings& settings, absl::Time now,
                          const std::string& pool, const std::string& cluster,
                          ResourceFigures capacity);

double Weigh(const ResourceFigures& figures, const ResourceFigures& weights);

// The priorities of a cluster after its next report.
absl::btree_map<std::string, double> DecayPriorities(
    const ClusterUsage& cluster, const ReportDigest& next,
    const ResourceFigures& weights, const UsageSettings& settings);

double EffectivePriority(double history, double factor);

}  // namespace berth

#endif  // BERTH_QUOTA_USAGE_SNAPSHOT_H_
