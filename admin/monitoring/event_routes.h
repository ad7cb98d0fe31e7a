#ifndef BERTH_ADMIN_MONITORING_EVENT_ROUTES_H_
#define BERTH_ADMIN_MONITORING_EVENT_ROUTES_H_

namespace berth {

class ClusterAdmin;
class Router;

// Adds /ws/v1/events/batch and /ws/v1/events/stream.
void AddEventRoutes(Router& router, ClusterAdmin& cluster);

}  // namespace berth

#endif  // BERTH_ADMIN_MONITORING_EVENT_ROUTES_H_
