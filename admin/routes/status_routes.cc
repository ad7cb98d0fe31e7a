#include <memory>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "admin/http/responses.h"
#include "admin/json/cluster_json.h"
#include "admin/json/config_document.h"
#include "admin/routes/listings.h"
#include "admin/routes/routes.h"
#include "admin/status/health.h"
#include "admin/status/history.h"
#include "rmproxy/clock.h"

namespace berth {
namespace {

constexpr char kStateDumpPath[] = "/debug/fullstatedump";

// The lists of the state dump that each partition adds to.
struct DumpedPartitions {
  JsonList partitions;
  JsonList applications;
  JsonList nodes;
  JsonList queues;
  JsonList rules;
};

// `{"name_key": "name", "list_key": [...]}`.
std::string NamedListText(absl::string_view name_key, const std::string& name,
                          absl::string_view list_key, JsonList list) {
  return absl::StrCat("{\"", name_key,
                      "\":", JsonText(boost::json::string(name)), ",\"",
                      list_key, "\":", std::move(list).Text(), "}");
}

// Stops short if the partition goes meanwhile.
void DumpPartition(ClusterAdmin& cluster, const PartitionView& partition,
                   const HttpRequest& request, DumpedPartitions& dump) {
  PartitionReader reader(cluster, partition);
  reader.StopIfAbandoned(request);
  JsonList nodes;
  const absl::StatusOr<JsonObject> root = ReadQueueTree(reader, "root");
  if (!root.ok() || !ListNodes(reader, {}, nodes).ok()) return;
  dump.partitions.Add(PartitionJson(partition));
  dump.queues.Add(*root);
  dump.nodes.AddText(NamedListText("partitionName", partition.name, "nodesInfo",
                                   std::move(nodes)));
  dump.rules.AddText(NamedListText("partition", partition.name, "rules",
                                   ListRules(*partition.config)));
  if (!ListLiveApplications(reader, {}, {}, {}, dump.applications).ok()) return;
  for (const EndedKind ending : {EndedKind::kCompleted, EndedKind::kRejected}) {
    if (!ListEndedApplications(reader, ending, {}, dump.applications).ok())
      return;
  }
}

absl::StatusOr<HttpResponse> DumpState(ClusterAdmin& cluster,
                                       const ClusterHistory& history,
                                       const HttpRequest& request) {
  const absl::StatusOr<Registration> registration =
      ViewRegistration(cluster, std::nullopt);
  if (!registration.ok()) return registration.status();
  std::string text =
      absl::StrCat("{\"timestamp\":", absl::ToUnixNanos(absl::Now()));
  DumpedPartitions dump;
  for (const PartitionView& partition : ViewPartitions(cluster)) {
    DumpPartition(cluster, partition, request, dump);
    if (request.is_abandoned()) return Abandoned();
  }
  const auto add = [&](absl::string_view name, JsonList list) {
    const std::string entries = std::move(list).Text();
    if (entries != "[]") absl::StrAppend(&text, ",\"", name, "\":", entries);
  };
  add("partitions", std::move(dump.partitions));
  add("applications", std::move(dump.applications));
  add("nodes", std::move(dump.nodes));
  add("queues", std::move(dump.queues));
  add("clusterInfo", ListClusters(cluster));
  add("appHistory", history.Applications());
  add("containerHistory", history.Containers());
  add("placementRules", std::move(dump.rules));
  absl::StrAppend(&text, ",\"config\":", ConfigAsJson(*registration), "}");
  return JsonTextResponse(std::move(text));
}

}  // namespace

void AddStatusRoutes(Router& router, ClusterAdmin& cluster) {
  const auto health = std::make_shared<HealthCheck>(cluster);
  const auto history = std::make_shared<ClusterHistory>(cluster);
  router.Add({.path = "/ws/v1/scheduler/healthcheck",
              .handler = [health](const Call&) {
                return JsonResponse(health->Report(SteadyNow()));
              }});
  router.Add({.path = "/ws/v1/history/apps", .handler = [history](const Call&) {
                return JsonResponse(history->Applications());
              }});
  router.Add(
      {.path = "/ws/v1/history/containers", .handler = [history](const Call&) {
         return JsonResponse(history->Containers());
       }});
  router.Add({.path = "/ws/v1/fullstatedump", .handler = [](const Call&) {
                return HttpResponse{.status = 301,
                                    .headers = {{"Location", kStateDumpPath}}};
              }});
  router.Add({.path = kStateDumpPath,
              .handler = [&cluster, history](const Call& call) {
                return DumpState(cluster, *history, call.request);
              }});
}

}  // namespace berth
