#ifndef BERTH_ADMIN_ROUTES_ROUTES_H_
#define BERTH_ADMIN_ROUTES_ROUTES_H_

#include <memory>

#include "admin/http/router.h"

namespace berth {

class ClusterAdmin;
class ConfigService;
class Forecasts;

// Explains a name that no live application has. May be null.
using ExplainOther = std::function<HttpResponse(const std::string& name)>;

// Adds the state dump, /berth/v1/explain, and all routes under /ws/v1 but those
// of events and metrics. `cluster` must outlive the router.
void AddRestRoutes(Router& router, ClusterAdmin& cluster,
                   const ExplainOther& explain_other = nullptr);

// Adds those under /berth/v1/config. `service` must outlive the router.
void AddConfigRoutes(Router& router, ConfigService& service);

// The parts of AddRestRoutes(), a file each.
void AddClusterRoutes(Router& router, ClusterAdmin& cluster);
void AddQueueRoutes(Router& router, ClusterAdmin& cluster);
void AddNodeRoutes(Router& router, ClusterAdmin& cluster);
void AddApplicationRoutes(Router& router, ClusterAdmin& cluster,
                          const std::shared_ptr<Forecasts>& forecasts);
void AddExplainRoutes(Router& router, ClusterAdmin& cluster,
                      const std::shared_ptr<Forecasts>& forecasts,
                      const ExplainOther& explain_other);
void AddUsageRoutes(Router& router, ClusterAdmin& cluster);
void AddStatusRoutes(Router& router, ClusterAdmin& cluster);

}  // namespace berth

#endif  // BERTH_ADMIN_ROUTES_ROUTES_H_
