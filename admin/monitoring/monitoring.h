#ifndef BERTH_ADMIN_MONITORING_MONITORING_H_
#define BERTH_ADMIN_MONITORING_MONITORING_H_

#include <functional>

namespace berth {

class ClusterAdmin;
class Exposition;
class Router;

// Adds the routes of events and metrics, and the one that forgets an RM.
// `cluster` must outlive the router. `more` adds its series to each scrape.
void AddMonitoringRoutes(
    Router& router, ClusterAdmin& cluster,
    const std::function<void(Exposition&)>& more = nullptr);

}  // namespace berth

#endif  // BERTH_ADMIN_MONITORING_MONITORING_H_
