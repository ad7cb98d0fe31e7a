#ifndef BERTH_ADMIN_HISTORY_HISTORY_ROUTES_H_
#define BERTH_ADMIN_HISTORY_HISTORY_ROUTES_H_

namespace berth {

class AdminTokens;
class ClusterAdmin;
class Exposition;
class HistoryService;
class Router;

// Each adds routes under /berth/v1. The other arguments must outlive the
// router.

// /history and /audit.
void AddHistoryRoutes(Router& router, HistoryService& history,
                      ClusterAdmin& cluster);
// /controls, and the actions under /nodes, /queues and /applications.
void AddControlRoutes(Router& router, HistoryService& history,
                      ClusterAdmin& cluster);
// /tokens.
void AddTokenRoutes(Router& router, AdminTokens& tokens);

void AddHistoryMetrics(const HistoryService& history, ClusterAdmin& cluster,
                       Exposition& out);

}  // namespace berth

#endif  // BERTH_ADMIN_HISTORY_HISTORY_ROUTES_H_
