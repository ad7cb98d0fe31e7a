#ifndef BERTH_ADMIN_ROUTES_ROUTES_H_
#define BERTH_ADMIN_ROUTES_ROUTES_H_

#include "admin/http/router.h"

namespace berth {

class ClusterAdmin;
class ConfigService;

// Adds the state dump, and all routes under /ws/v1 but those of events and
// metrics. `cluster` must outlive the router.
void AddRestRoutes(Router& router, ClusterAdmin& cluster);

// Adds those under /berth/v1/config. `service` must outlive the router.
void AddConfigRoutes(Router& router, ConfigService& service);

// Adds /berth/v1/explain. `cluster` must outlive the router.
void AddExplainRoutes(Router& router, ClusterAdmin& cluster);

// The parts of AddRestRoutes(), a file each.
void AddClusterRoutes(Router& router, ClusterAdmin& cluster);
void AddQueueRoutes(Router& router, ClusterAdmin& cluster);
void AddNodeRoutes(Router& router, ClusterAdmin& cluster);
void AddApplicationRoutes(Router& router, ClusterAdmin& cluster);
void AddUsageRoutes(Router& router, ClusterAdmin& cluster);
void AddStatusRoutes(Router& router, ClusterAdmin& cluster);

}  // namespace berth

#endif  // BERTH_ADMIN_ROUTES_ROUTES_H_
