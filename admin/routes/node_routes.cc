#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "admin/http/responses.h"
#include "admin/json/node_json.h"
#include "admin/routes/partition_reader.h"
#include "admin/routes/routes.h"

namespace berth {
namespace {

absl::StatusOr<HttpResponse> ListNodes(PartitionReader& reader,
                                       const Call& /*call*/) {
  std::vector<std::string> ids;
  absl::Status fault =
      reader.Read([&](Partition& partition) { ids = NodeIds(partition); });
  if (!fault.ok()) return fault;
  // Here, and not on the loop.
  std::ranges::sort(ids);

  JsonList list;
  fault = reader.ReadEach<NodeView>(
      [&](Partition&) { return std::move(ids); }, ViewNode,
      [&](const NodeView& node) { list.Add(NodeJson(node)); });
  if (!fault.ok()) return fault;
  return JsonResponse(std::move(list));
}

absl::StatusOr<HttpResponse> ShowNode(PartitionReader& reader,
                                      const Call& call) {
  const std::string& id = call.path.at("node");
  std::optional<NodeView> node;
  absl::Status fault = reader.Read(
      [&](Partition& partition) { node = ViewNode(partition, id); });
  if (!fault.ok()) return fault;
  if (!node.has_value()) return reader.Lacks("node", id);
  return JsonResponse(NodeJson(*node));
}

}  // namespace

void AddNodeRoutes(Router& router, ClusterAdmin& cluster) {
  AddPartitionRoute(router, cluster, "nodes", ListNodes);
  AddPartitionRoute(router, cluster, "node/{node}", ShowNode);
}

}  // namespace berth
