#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "admin/http/responses.h"
#include "admin/json/queue_json.h"
#include "admin/routes/partition_reader.h"
#include "admin/routes/routes.h"

namespace berth {
namespace {

using QueuesByPath = absl::flat_hash_map<std::string, QueueView>;

JsonObject SubtreeJson(const QueueView& queue, const QueuesByPath& queues,
                       absl::string_view partition) {
  std::vector<JsonObject> children;
  for (const std::string& path : queue.children) {
    // It is missing if it came or went between two pages.
    if (const auto child = queues.find(path); child != queues.end()) {
      children.push_back(SubtreeJson(child->second, queues, partition));
    }
  }
  JsonObject json = QueueJson(queue, partition);
  json.Set("children", std::move(children));
  return json;
}

// `top` is in lower case.
absl::StatusOr<HttpResponse> ShowSubtree(PartitionReader& reader,
                                         const std::string& top) {
  const std::string prefix = top + ".";
  QueuesByPath queues;
  absl::Status fault = reader.ReadEach<QueueView>(
      [&](Partition& partition) {
        std::vector<std::string> paths = QueuePaths(partition);
        std::erase_if(paths, [&](const std::string& path) {
          return path != top && !absl::StartsWith(path, prefix);
        });
        return paths;
      },
      ViewQueue,
      [&](QueueView&& queue) {
        std::string path = queue.path;
        queues.emplace(std::move(path), std::move(queue));
      });
  if (!fault.ok()) return fault;
  if (!queues.contains(top)) return reader.Lacks("queue", top);
  return JsonResponse(SubtreeJson(queues.at(top), queues, reader.name()));
}

absl::StatusOr<HttpResponse> ShowTree(PartitionReader& reader,
                                      const Call& /*call*/) {
  return ShowSubtree(reader, "root");
}

absl::StatusOr<HttpResponse> ShowQueue(PartitionReader& reader,
                                       const Call& call) {
  const std::string& path = call.path.at("queue");
  if (absl::Status fault = CheckQueuePath(path); !fault.ok()) return fault;
  if (call.query.contains("subtree")) {
    return ShowSubtree(reader, absl::AsciiStrToLower(path));
  }
  std::optional<QueueView> queue;
  absl::Status fault = reader.Read(
      [&](Partition& partition) { queue = ViewQueue(partition, path); });
  if (!fault.ok()) return fault;
  if (!queue.has_value()) return reader.Lacks("queue", path);
  return JsonResponse(QueueJson(*queue, reader.name()));
}

}  // namespace

void AddQueueRoutes(Router& router, ClusterAdmin& cluster) {
  AddPartitionRoute(router, cluster, "queues", ShowTree);
  AddPartitionRoute(router, cluster, "queue/{queue}", ShowQueue);
}

}  // namespace berth
