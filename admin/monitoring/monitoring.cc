#include "admin/monitoring/monitoring.h"

namespace berth {

void AddMonitoringRoutes(Router& /*router*/, ClusterAdmin& /*cluster*/) {}

}  // namespace berth
