#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "admin/http/responses.h"
#include "admin/json/cluster_json.h"
#include "admin/routes/listings.h"
#include "admin/routes/routes.h"
#include "scheduler/views/views.h"

namespace berth {
namespace {

using QueuesByPath = absl::flat_hash_map<std::string, QueueView>;

// The result of ViewAllocatingAccepted().
using AcceptedByQueue = absl::btree_map<std::string, std::vector<std::string>>;

JsonObject LoneQueueJson(const QueueView& queue,
                         const AcceptedByQueue& accepted,
                         absl::string_view partition) {
  std::vector<std::string> ids;
  for (auto at = accepted.lower_bound(queue.path);
       at != accepted.end() && absl::StartsWith(at->first, queue.path); ++at) {
    if (at->first == queue.path || at->first[queue.path.size()] == '.') {
      ids.insert(ids.end(), at->second.begin(), at->second.end());
    }
  }
  JsonObject json = QueueJson(queue, partition);
  json.Set("allocatingAcceptedApps", ids);
  return json;
}

JsonObject SubtreeJson(const QueueView& queue, const QueuesByPath& queues,
                       const AcceptedByQueue& accepted,
                       absl::string_view partition) {
  std::vector<JsonObject> children;
  for (const std::string& path : queue.children) {
    // It is missing if it came or went between two pages.
    if (const auto child = queues.find(path); child != queues.end()) {
      children.push_back(
          SubtreeJson(child->second, queues, accepted, partition));
    }
  }
  JsonObject json = LoneQueueJson(queue, accepted, partition);
  json.Set("children", std::move(children));
  return json;
}

absl::StatusOr<HttpResponse> ShowSubtree(PartitionReader& reader,
                                         const std::string& top) {
  const absl::StatusOr<JsonObject> tree = ReadQueueTree(reader, top);
  if (!tree.ok()) return tree.status();
  return JsonResponse(*tree);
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
  AcceptedByQueue accepted;
  absl::Status fault = reader.Read([&](const Partition& partition) {
    queue = ViewQueue(partition, path);
    accepted = ViewAllocatingAccepted(partition, path);
  });
  if (!fault.ok()) return fault;
  if (!queue.has_value()) return reader.Lacks("queue", path);
  return JsonResponse(LoneQueueJson(*queue, accepted, reader.name()));
}

}  // namespace

absl::StatusOr<JsonObject> ReadQueueTree(PartitionReader& reader,
                                         const std::string& top) {
  const std::string prefix = top + ".";
  QueuesByPath queues;
  AcceptedByQueue accepted;
  absl::Status fault = reader.ReadEach<QueueView>(
      [&](const Partition& partition) {
        accepted = ViewAllocatingAccepted(partition, top);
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
  return SubtreeJson(queues.at(top), queues, accepted, reader.name());
}

void AddQueueRoutes(Router& router, ClusterAdmin& cluster) {
  AddPartitionRoute(router, cluster, "queues", ShowTree);
  AddPartitionRoute(router, cluster, "queue/{queue}", ShowQueue);
}

}  // namespace berth
