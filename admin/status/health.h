#ifndef BERTH_ADMIN_STATUS_HEALTH_H_
#define BERTH_ADMIN_STATUS_HEALTH_H_

#include <mutex>

#include "absl/time/time.h"
#include "admin/json/json.h"
#include "rmproxy/cluster_admin.h"

namespace berth {

// Answers the health check. The audit behind it takes the loop's time, so it
// runs only on demand, and at most once in the least `health.checkInterval`
// that a registered RM has. Thread-safe.
class HealthCheck {
 public:
  // `cluster` must outlive it.
  explicit HealthCheck(ClusterAdmin& cluster) : cluster_(cluster) {}

  JsonObject Report(absl::Time now);

 private:
  ClusterAdmin& cluster_;

  std::mutex mutex_;
  absl::Time audited_ = absl::InfinitePast();
  JsonObject report_;
};

}  // namespace berth

#endif  // BERTH_ADMIN_STATUS_HEALTH_H_
