#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "admin/http/responses.h"
#include "admin/json/cluster_json.h"
#include "admin/json/units.h"
#include "admin/routes/listings.h"
#include "admin/routes/routes.h"

namespace berth {
namespace {

// Gives `take` the view of each node that `options` keeps, by id. Returns how
// many nodes there are.
template <typename View>
absl::StatusOr<size_t> ReadNodes(PartitionReader& reader,
                                 const ListOptions& options,
                                 const PartitionReader::Viewer<View>& view,
                                 const std::function<void(View)>& take) {
  std::vector<std::string> ids;
  absl::Status fault = reader.Read(
      [&](const Partition& partition) { ids = NodeIds(partition); });
  if (!fault.ok()) return fault;
  // Here, and not on the loop.
  std::ranges::sort(ids);
  const size_t total = options.Cut(ids);
  fault = reader.ReadEach<View>(
      [&](const Partition&) { return std::move(ids); }, view, take);
  if (!fault.ok()) return fault;
  return total;
}

absl::StatusOr<HttpResponse> ShowNodes(PartitionReader& reader,
                                       const Call& call) {
  const absl::StatusOr<ListOptions> options = ReadListOptions(call);
  if (!options.ok()) return options.status();
  JsonList list;
  const absl::StatusOr<size_t> total = ListNodes(reader, *options, list);
  return PageResponse(std::move(list), total);
}

absl::StatusOr<HttpResponse> ShowNode(PartitionReader& reader,
                                      const Call& call) {
  const std::string& id = call.path.at("node");
  std::optional<NodeView> node;
  absl::Status fault = reader.Read(
      [&](const Partition& partition) { node = ViewNode(partition, id); });
  if (!fault.ok()) return fault;
  if (!node.has_value()) return reader.Lacks("node", id);
  return JsonResponse(NodeJson(*node));
}

// The ids of nodes, by the tenth of one resource that they have allocated.
using UtilizationBuckets = std::array<std::vector<std::string>, 10>;

JsonObject BucketsJson(const std::string& type,
                       const UtilizationBuckets& buckets) {
  std::vector<JsonObject> list(buckets.size());
  for (size_t i = 0; i < buckets.size(); ++i) {
    list[i].Set("bucketName", absl::StrCat(10 * i, "-", 10 * (i + 1), "%"));
    list[i].Set("numOfNodes", buckets[i].size());
    list[i].Set("nodeNames", buckets[i]);
  }
  JsonObject json;
  json.Set("type", type);
  json.Set("utilization", std::move(list));
  return json;
}

HttpResponse ShowUtilizations(ClusterAdmin& cluster) {
  JsonList list;
  for (const PartitionView& partition : ViewPartitions(cluster)) {
    absl::btree_map<std::string, UtilizationBuckets> by_type;
    const auto count = [&](const BriefNodeView& brief) {
      const NodeView& node = brief.node;
      NamedResource utilized = Percentages(node.allocated, node.capacity);
      for (const auto& [type, capacity] : node.capacity) {
        // A bucket includes its upper bound, and the first 0 as well.
        const int64_t percent = std::clamp<int64_t>(utilized[type], 1, 100);
        by_type[type][(percent - 1) / 10].push_back(node.id);
      }
    };
    PartitionReader reader(cluster, partition);
    // It fails only if the partition has just gone.
    if (!ReadNodes<BriefNodeView>(reader, {}, ViewBriefNode, count).ok())
      continue;

    std::vector<JsonObject> utilizations;
    utilizations.reserve(by_type.size());
    for (const auto& [type, buckets] : by_type) {
      utilizations.push_back(BucketsJson(type, buckets));
    }
    JsonObject json;
    json.Always("clusterId", partition.rm);
    json.Always("partition", partition.name);
    json.Set("utilizations", std::move(utilizations));
    list.Add(json);
  }
  return JsonResponse(std::move(list));
}

}  // namespace

absl::StatusOr<size_t> ListNodes(PartitionReader& reader,
                                 const ListOptions& options, JsonList& list) {
  const auto add = [&](const auto& node) { list.Add(NodeJson(node)); };
  return options.brief
             ? ReadNodes<BriefNodeView>(reader, options, ViewBriefNode, add)
             : ReadNodes<NodeView>(reader, options, ViewNode, add);
}

void AddNodeRoutes(Router& router, ClusterAdmin& cluster) {
  AddPartitionRoute(router, cluster, "nodes", ShowNodes);
  AddPartitionRoute(router, cluster, "node/{node}", ShowNode);
  router.Add({.path = "/ws/v1/scheduler/node-utilizations",
              .handler = [&cluster](const Call&) {
                return ShowUtilizations(cluster);
              }});
}

}  // namespace berth
