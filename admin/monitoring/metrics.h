#ifndef BERTH_ADMIN_MONITORING_METRICS_H_
#define BERTH_ADMIN_MONITORING_METRICS_H_

#include <string>

#include "admin/monitoring/cluster_sample.h"
#include "admin/monitoring/exposition.h"

namespace berth {

// YuniKorn's metrics and Berth's own.
void AddClusterMetrics(const ClusterSample& cluster, Exposition& out);

}  // namespace berth

#endif  // BERTH_ADMIN_MONITORING_METRICS_H_
