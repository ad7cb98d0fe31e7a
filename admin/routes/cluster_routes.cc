#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "admin/http/responses.h"
#include "admin/json/cluster_json.h"
#include "admin/json/config_document.h"
#include "admin/routes/listings.h"
#include "admin/routes/routes.h"
#include "core/text.h"
#include "scheduler/views/views.h"

namespace berth {
namespace {

HttpResponse ShowPartitions(ClusterAdmin& cluster) {
  JsonList list;
  for (const PartitionView& partition : ViewPartitions(cluster)) {
    list.Add(PartitionJson(partition));
  }
  return JsonResponse(std::move(list));
}

absl::StatusOr<HttpResponse> ShowRules(PartitionReader& reader,
                                       const Call& /*call*/) {
  std::shared_ptr<const PartitionConfig> config;
  absl::Status fault = reader.Read([&](const Partition& partition) {
    config = IdentityOf(partition).config;
  });
  if (!fault.ok()) return fault;
  return JsonResponse(ListRules(*config));
}

absl::StatusOr<HttpResponse> ShowConfigInForce(ClusterAdmin& cluster,
                                               const Call& call) {
  const absl::StatusOr<Registration> registration =
      ViewRegistration(cluster, call.Parameter("rm"));
  if (!registration.ok()) return registration.status();
  HttpResponse response;
  if (absl::StrContains(
          absl::AsciiStrToLower(FindHeader(call.request.headers, "Accept")),
          "application/json")) {
    response = JsonTextResponse(ConfigAsJson(*registration));
  } else {
    response = {
        .headers = {{"Content-Type", "application/x-yaml; charset=UTF-8"}},
        .body = ConfigAsYaml(*registration)};
  }
  response.headers.emplace_back("Vary", "Accept");
  return response;
}

}  // namespace

std::vector<PartitionView> ViewPartitions(ClusterAdmin& cluster) {
  std::vector<PartitionView> views;
  cluster.Inspect([&](ClusterContext& context) {
    for (const Partition* partition : context.Partitions()) {
      views.push_back(ViewPartition(*partition));
    }
  });
  return views;
}

JsonList ListClusters(ClusterAdmin& cluster) {
  const std::vector<PartitionView> partitions = ViewPartitions(cluster);
  std::vector<Registration> registrations;
  cluster.Inspect([&](ClusterContext& context) {
    for (const Registration* registration : context.Registrations()) {
      registrations.push_back(
          {.rm = registration->rm, .build_info = registration->build_info});
    }
  });
  JsonList list;
  for (const PartitionView& partition : partitions) {
    list.Add(ClusterJson(partition, registrations));
  }
  return list;
}

JsonList ListRules(const PartitionConfig& config) {
  JsonList list;
  for (const RuleConfig& rule : config.rules) list.Add(RuleJson(rule));
  list.Add(RecoveryRuleJson());
  return list;
}

absl::StatusOr<Registration> ViewRegistration(
    ClusterAdmin& cluster, const std::optional<std::string>& rm) {
  std::optional<Registration> found;
  cluster.Inspect([&](ClusterContext& context) {
    for (const Registration* registration : context.Registrations()) {
      if (!rm.has_value() || *rm == registration->rm) {
        found = *registration;
        return;
      }
    }
  });
  if (found.has_value()) return *std::move(found);
  if (!rm.has_value()) {
    return Registration{.config = std::make_shared<const Config>()};
  }
  return absl::NotFoundError(
      absl::StrCat("RM ", Quoted(*rm), " is not registered"));
}

void AddClusterRoutes(Router& router, ClusterAdmin& cluster) {
  router.Add({.path = "/ws/v1/clusters", .handler = [&cluster](const Call&) {
                return JsonResponse(ListClusters(cluster));
              }});
  router.Add({.path = "/ws/v1/partitions", .handler = [&cluster](const Call&) {
                return ShowPartitions(cluster);
              }});
  router.Add({.path = "/ws/v1/config", .handler = [&cluster](const Call& call) {
                return ShowConfigInForce(cluster, call);
              }});
  AddPartitionRoute(router, cluster, "placementrules", ShowRules);
}

}  // namespace berth
