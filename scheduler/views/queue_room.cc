#include "scheduler/views/queue_room.h"

#include "absl/strings/str_cat.h"
#include "core/text.h"
#include "scheduler/partition.h"
#include "scheduler/queues/queue_tree.h"

namespace berth {

absl::StatusOr<std::vector<QueueRoom>> ViewQueueRoom(const Partition& partition,
                                                     absl::string_view path) {
  const Queue* queue = FindQueue(partition.root, path);
  if (queue == nullptr || !queue->leaf) {
    return absl::NotFoundError(
        absl::StrCat("partition ", Quoted(partition.name),
                     " has no leaf queue ", Quoted(path)));
  }
  std::vector<QueueRoom> rooms;
  for (; queue != nullptr; queue = queue->parent) {
    rooms.push_back({.path = queue->path,
                     .max = partition.types.Named(queue->max()),
                     .allocated = partition.types.Named(queue->allocated)});
  }
  return rooms;
}

NamedResource ViewAllocated(const Partition& partition,
                            absl::string_view application) {
  const Application* found = partition.FindApplication(application);
  return found == nullptr ? NamedResource()
                          : partition.types.Named(found->allocated);
}

absl::btree_map<std::string, double> ViewUsageFactors(
    const Partition& partition) {
  absl::btree_map<std::string, double> factors;
  ForEachQueue(partition.root, [&](const Queue& queue) {
    const QueuePolicy& policy = queue.policy();
    if (!queue.leaf || policy.usage_factor == 1) return;
    factors.emplace(UsageNameOf(queue), policy.usage_factor);
  });
  return factors;
}

}  // namespace berth
