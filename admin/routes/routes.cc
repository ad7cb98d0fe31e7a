#include "admin/routes/routes.h"

#include "admin/http/responses.h"
#include "admin/routes/forecasts.h"
#include "core/config/reader.h"

namespace berth {
namespace {

// Kubernetes admission takes any status but 200 for consent, so even a body
// that is too long to read gets a verdict.
HttpResponse Validate(const Call& call) {
  absl::Status fault = call.request.body_fault;
  ConfigReport report;
  if (fault.ok()) {
    // Even a small file can expand to one that takes seconds to check.
    report = ReadConfig(call.request.body, kDefaultConfigName,
                        /*divisor=*/call.request.anonymous_body ? 4 : 1);
    fault = report.status();
  }
  JsonObject verdict;
  verdict.Always("allowed", fault.ok());
  verdict.Set("reason", fault.message());
  verdict.Set("warnings", report.warnings);
  return JsonResponse(verdict);
}

}  // namespace

void AddRestRoutes(Router& router, ClusterAdmin& cluster,
                   const ExplainOther& explain_other) {
  AddClusterRoutes(router, cluster);
  AddQueueRoutes(router, cluster);
  AddNodeRoutes(router, cluster);
  const auto forecasts = std::make_shared<Forecasts>();
  AddApplicationRoutes(router, cluster, forecasts);
  AddExplainRoutes(router, cluster, forecasts, explain_other);
  AddUsageRoutes(router, cluster);
  AddStatusRoutes(router, cluster);
  // Public, because Kubernetes admission would take a 401 for consent.
  router.Add({.method = "POST",
              .path = "/ws/v1/validate-conf",
              .handler = Validate,
              .access = Route::Access::kPublic,
              .handles_body_fault = true});
}

}  // namespace berth
