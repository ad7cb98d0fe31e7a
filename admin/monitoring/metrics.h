#ifndef BERTH_ADMIN_MONITORING_METRICS_H_
#define BERTH_ADMIN_MONITORING_METRICS_H_

#include <string>

#include "admin/monitoring/cluster_sample.h"

namespace berth {

// YuniKorn's metrics and Berth's own, in Prometheus's text format.
std::string MetricsText(const ClusterSample& cluster);

}  // namespace berth

#endif  // BERTH_ADMIN_MONITORING_METRICS_H_
