#include "admin/monitoring/monitoring.h"

#include <string>

#include "admin/http/responses.h"
#include "admin/http/router.h"
#include "admin/monitoring/event_routes.h"
#include "admin/monitoring/metrics.h"
#include "rmproxy/cluster_admin.h"

namespace berth {
namespace {

HttpResponse Scrape(ClusterAdmin& cluster) {
  return {
      .headers = {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}},
      .body = MetricsText(SampleCluster(cluster))};
}

absl::StatusOr<HttpResponse> DeleteRm(ClusterAdmin& cluster,
                                      const std::string& rm) {
  if (absl::Status fault = cluster.ForgetRm(rm); !fault.ok()) return fault;
  JsonObject json;
  json.Always("forgotten", rm);
  return JsonResponse(json);
}

}  // namespace

void AddMonitoringRoutes(Router& router, ClusterAdmin& cluster) {
  AddEventRoutes(router, cluster);
  for (const char* path : {"/ws/v1/metrics", "/metrics"}) {
    router.Add({.path = path, .handler = [&cluster](const Call& /*call*/) {
                  return Scrape(cluster);
                }});
  }
  router.Add({.method = "DELETE",
              .path = "/berth/v1/rms/{id}",
              .handler =
                  [&cluster](const Call& call) {
                    return DeleteRm(cluster, call.path.at("id"));
                  },
              .access = Route::Access::kAdmin});
}

}  // namespace berth
