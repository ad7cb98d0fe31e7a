#ifndef BERTH_ADMIN_MONITORING_MONITORING_H_
#define BERTH_ADMIN_MONITORING_MONITORING_H_

namespace berth {

class ClusterAdmin;
class Router;

// Adds the routes of events and metrics, and the one that forgets an RM.
// `cluster` must outlive the router.
void AddMonitoringRoutes(Router& router, ClusterAdmin& cluster);

}  // namespace berth

#endif  // BERTH_ADMIN_MONITORING_MONITORING_H_
