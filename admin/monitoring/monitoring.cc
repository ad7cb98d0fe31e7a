#include "admin/monitoring/monitoring.h"

#include <memory>
#include <string>
#include <utility>

#include "admin/http/responses.h"
#include "admin/http/router.h"
#include "admin/monitoring/event_routes.h"
#include "admin/monitoring/exposition.h"
#include "admin/monitoring/metrics.h"
#include "rmproxy/cluster_admin.h"

namespace berth {
namespace {

HttpResponse Scrape(ClusterAdmin& cluster,
                    const std::function<void(Exposition&)>& more) {
  const auto series = std::make_shared<Exposition>();
  if (more) more(*series);
  AddClusterMetrics(SampleCluster(cluster), *series);
  return {
      .headers = {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}},
      .pieces = [series] { return series->TakeText(); }};
}

absl::StatusOr<HttpResponse> DeleteRm(ClusterAdmin& cluster,
                                      const std::string& rm) {
  if (absl::Status fault = cluster.ForgetRm(rm); !fault.ok()) return fault;
  JsonObject json;
  json.Always("forgotten", rm);
  return JsonResponse(json);
}

}  // namespace

void AddMonitoringRoutes(Router& router, ClusterAdmin& cluster,
                         const std::function<void(Exposition&)>& more) {
  AddEventRoutes(router, cluster);
  for (const char* path : {"/ws/v1/metrics", "/metrics"}) {
    router.Add(
        {.path = path, .handler = [&cluster, more](const Call& /*call*/) {
           return Scrape(cluster, more);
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
