#include <memory>
#include <utility>
#include <vector>

#include "admin/http/responses.h"
#include "admin/json/partition_json.h"
#include "admin/routes/partition_reader.h"
#include "admin/routes/routes.h"
#include "scheduler/partition.h"

namespace berth {
namespace {

std::vector<PartitionView> ViewPartitions(ClusterContext& context) {
  std::vector<PartitionView> views;
  for (const Partition* partition : context.Partitions()) {
    views.push_back(ViewPartition(*partition));
  }
  return views;
}

HttpResponse ListClusters(ClusterAdmin& cluster) {
  std::vector<PartitionView> partitions;
  std::vector<Registration> registrations;
  cluster.Inspect([&](ClusterContext& context) {
    partitions = ViewPartitions(context);
    for (const Registration* registration : context.Registrations()) {
      registrations.push_back(
          {.rm = registration->rm, .build_info = registration->build_info});
    }
  });
  JsonList list;
  for (const PartitionView& partition : partitions) {
    list.Add(ClusterJson(partition, registrations));
  }
  return JsonResponse(std::move(list));
}

HttpResponse ListPartitions(ClusterAdmin& cluster) {
  std::vector<PartitionView> partitions;
  cluster.Inspect(
      [&](ClusterContext& context) { partitions = ViewPartitions(context); });
  JsonList list;
  for (const PartitionView& partition : partitions) {
    list.Add(PartitionJson(partition));
  }
  return JsonResponse(std::move(list));
}

absl::StatusOr<HttpResponse> ListRules(PartitionReader& reader,
                                       const Call& /*call*/) {
  std::shared_ptr<const PartitionConfig> config;
  absl::Status fault =
      reader.Read([&](Partition& partition) { config = partition.config; });
  if (!fault.ok()) return fault;
  JsonList list;
  for (const RuleConfig& rule : config->rules) list.Add(RuleJson(rule));
  list.Add(RecoveryRuleJson());
  return JsonResponse(std::move(list));
}

}  // namespace

void AddClusterRoutes(Router& router, ClusterAdmin& cluster) {
  router.Add({.path = "/ws/v1/clusters", .handler = [&cluster](const Call&) {
                return ListClusters(cluster);
              }});
  router.Add({.path = "/ws/v1/partitions", .handler = [&cluster](const Call&) {
                return ListPartitions(cluster);
              }});
  AddPartitionRoute(router, cluster, "placementrules", ListRules);
}

}  // namespace berth
