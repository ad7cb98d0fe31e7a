#ifndef BERTH_QUOTA_USAGE_REPORTS_H_
#define BERTH_QUOTA_USAGE_REPORTS_H_

#include <string>

#include "absl/container/btree_map.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "quota/settings.h"
#include "si-proto/usage.pb.h"

// Checks Armada's reports, and reads their figures.
namespace berth {

using QueueFigures = absl::btree_map<std::string, ResourceFigures>;

// What a report comes to. That of leases has no capacity.
struct ReportDigest {
  absl::Time time;
  ResourceFigures capacity;
  QueueFigures queues;
};

// INVALID_ARGUMENT without a cluster id or a time, or for any bad quantity.
absl::StatusOr<ReportDigest> Digest(const api::ClusterUsageReport& report);
absl::StatusOr<ReportDigest> Digest(const api::ClusterLeasedReport& report);

// The by-priority figures of `leased`, as created at `now`.
api::ClusterResourceUsageReport UsageByPriority(
    const api::ClusterLeasedReport& leased, const std::string& pool,
    absl::Time now);

google::protobuf::Timestamp ToTimestamp(absl::Time time);

void AddFigures(const ResourceFigures& figures, ResourceFigures& sum);

}  // namespace berth

#endif  // BERTH_QUOTA_USAGE_REPORTS_H_
