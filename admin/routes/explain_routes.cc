#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "admin/http/responses.h"
#include "admin/json/json.h"
#include "admin/routes/routes.h"
#include "core/text.h"
#include "rmproxy/clock.h"
#include "rmproxy/cluster_admin.h"
#include "scheduler/views/explain.h"

namespace berth {

namespace {

JsonObject WaitJson(const Wait& wait) {
  JsonObject json;
  json.Always("code", wait.reason.code);
  json.Always("message", wait.reason.message);
  json.Always("remedy", wait.reason.remedy);
  json.Set("count", wait.count);
  json.Set("resource", wait.size);
  json.Set("allocationKeys", wait.keys);
  json.Set("since", wait.since);
  return json;
}

// Without `partition`, the first that has the application.
absl::StatusOr<HttpResponse> ExplainApplication(ClusterAdmin& cluster,
                                                const Call& call) {
  const std::string& id = call.path.at("application");
  const std::optional<std::string> wanted = call.Parameter("partition");
  std::optional<Explanation> explanation;
  const std::string key = call.Parameter("key").value_or("");
  bool has_partition = true;
  cluster.Inspect([&](ClusterContext& context) {
    for (const Partition* partition :
         wanted.has_value() ? std::vector{context.FindPartition(*wanted)}
                            : context.Partitions()) {
      has_partition = partition != nullptr;
      if (has_partition)
        explanation = Explain(*partition, id, key, SteadyNow());
      if (explanation.has_value()) break;
    }
  });
  if (!has_partition)
    return absl::NotFoundError(
        absl::StrCat("there is no partition ", Quoted(*wanted)));
  if (!explanation.has_value())
    return absl::NotFoundError(
        absl::StrCat("there is no live application ", Quoted(id)));

  if (!key.empty() && explanation->waits.empty()) {
    return absl::NotFoundError(absl::StrCat(
        "application ", Quoted(id), " has no waiting ask ", Quoted(key)));
  }

  std::vector<JsonObject> waits;
  waits.reserve(explanation->waits.size());
  for (const Wait& wait : explanation->waits) waits.push_back(WaitJson(wait));
  JsonObject json;
  json.Always("applicationID", id);
  json.Always("partition", explanation->partition);
  json.Set("queueName", explanation->queue);
  json.Always("applicationState", StateName(explanation->state));
  json.Always("waits", std::move(waits));
  json.Set("moreWaits", explanation->more_waits);
  return JsonResponse(json);
}

}  // namespace

void AddExplainRoutes(Router& router, ClusterAdmin& cluster) {
  router.Add({.path = "/berth/v1/explain/{application}",
              .handler = [&cluster](const Call& call) {
                return ExplainApplication(cluster, call);
              }});
}

}  // namespace berth
