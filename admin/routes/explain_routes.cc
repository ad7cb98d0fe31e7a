#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "admin/http/responses.h"
#include "admin/json/json.h"
#include "admin/routes/forecasts.h"
#include "admin/routes/routes.h"
#include "core/text.h"
#include "rmproxy/clock.h"
#include "rmproxy/cluster_admin.h"
#include "scheduler/views/explain.h"

namespace berth {

namespace {

JsonObject WaitJson(const Wait& wait, const WaitForecast& forecast) {
  const absl::Time now = SteadyNow();
  JsonObject json;
  json.Always("code", wait.reason.code);
  json.Always("message", wait.reason.message + forecast.Caveat(now));
  json.Always("remedy", wait.reason.remedy);
  json.Set("count", wait.count);
  json.Set("resource", wait.size);
  json.Set("allocationKeys", wait.keys);
  json.Set("since", wait.since);
  SetForecast(json, forecast, now);
  return json;
}

absl::StatusOr<std::vector<JsonObject>> ListWaits(
    PartitionReader reader, Forecasts& forecasts, const std::string& id,
    const std::vector<Wait>& waits) {
  const bool any_in_line = std::ranges::any_of(waits, [](const Wait& wait) {
    return wait.ahead_in_application.has_value();
  });
  const absl::StatusOr<std::shared_ptr<const Forecast>> forecast =
      any_in_line ? forecasts.Get(reader) : std::make_shared<const Forecast>();
  if (!forecast.ok()) return forecast.status();
  std::vector<JsonObject> list;
  list.reserve(waits.size());
  for (const Wait& wait : waits)
    list.push_back(WaitJson(wait, (*forecast)->Of(id, wait)));
  return list;
}

// Without `partition`, the first that has the application.
absl::StatusOr<HttpResponse> ExplainApplication(
    ClusterAdmin& cluster, Forecasts& forecasts,
    const ExplainOther& explain_other, const Call& call) {
  const std::string& id = call.path.at("application");
  const std::optional<std::string> wanted = call.Parameter("partition");
  std::optional<Explanation> explanation;
  const std::string key = call.Parameter("key").value_or("");
  bool has_partition = true;
  std::string found_in;
  cluster.Inspect([&](ClusterContext& context) {
    for (const Partition* partition :
         wanted.has_value() ? std::vector{context.FindPartition(*wanted)}
                            : context.Partitions()) {
      has_partition = partition != nullptr;
      if (has_partition)
        explanation = Explain(*partition, id, key, SteadyNow());
      if (!explanation.has_value()) continue;
      found_in = IdentityOf(*partition).qualified_name;
      break;
    }
  });
  if (!has_partition)
    return absl::NotFoundError(
        absl::StrCat("there is no partition ", Quoted(*wanted)));
  if (!explanation.has_value() && explain_other) return explain_other(id);
  if (!explanation.has_value())
    return absl::NotFoundError(
        absl::StrCat("there is no live application ", Quoted(id)));

  if (!key.empty() && explanation->waits.empty()) {
    return absl::NotFoundError(absl::StrCat(
        "application ", Quoted(id), " has no waiting ask ", Quoted(key)));
  }

  absl::StatusOr<std::vector<JsonObject>> waits =
      ListWaits({cluster, found_in}, forecasts, id, explanation->waits);
  if (!waits.ok()) return waits.status();
  JsonObject json;
  json.Always("applicationID", id);
  json.Always("partition", explanation->partition);
  json.Set("queueName", explanation->queue);
  json.Always("applicationState", StateName(explanation->state));
  json.Set("controls", explanation->controls);
  json.Always("waits", *std::move(waits));
  json.Set("moreWaits", explanation->more_waits);
  return JsonResponse(json);
}

}  // namespace

void AddExplainRoutes(Router& router, ClusterAdmin& cluster,
                      const std::shared_ptr<Forecasts>& forecasts,
                      const ExplainOther& explain_other) {
  router.Add(
      {.path = "/berth/v1/explain/{application}",
       .handler = [&cluster, forecasts, explain_other](const Call& call) {
         return ExplainApplication(cluster, *forecasts, explain_other, call);
       }});
}

}  // namespace berth
