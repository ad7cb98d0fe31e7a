#include <algorithm>

#include "absl/container/btree_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "core/text.h"
#include "scheduler/books/partition.h"
#include "scheduler/planning/placement_rules.h"
#include "scheduler/views/views.h"

namespace berth {
namespace {

NamedResource Headroom(const Queue& queue, const TypeTable& types) {
  Resource headroom;
  for (const Queue* at = &queue; at != nullptr; at = at->parent) {
    for (const auto& [type, max] : at->max()) {
      const int64_t left = max - at->allocated.Get(type);
      headroom.Set(type, std::min(left, headroom.Find(type).value_or(left)));
    }
  }
  return types.Named(headroom);
}

}  // namespace

std::vector<std::string> QueuePaths(const Partition& partition) {
  std::vector<std::string> paths;
  ForEachQueue(partition.root,
               [&](const Queue& queue) { paths.push_back(queue.path); });
  return paths;
}

std::optional<QueueView> ViewQueue(const Partition& partition,
                                   absl::string_view path) {
  const Queue* queue = FindQueue(partition.root, path);
  if (queue == nullptr) return std::nullopt;
  const TypeTable& types = partition.types;
  QueueView view{.path = queue->path,
                 .parent = queue->is_root() ? "" : queue->parent->path,
                 .leaf = queue->leaf,
                 .dynamic = queue->config == nullptr,
                 .draining = queue->draining,
                 .settings = queue->settings,
                 .allocated = types.Named(queue->allocated),
                 .pending = types.Named(queue->pending),
                 .preempting = types.Named(queue->preempting),
                 .headroom = Headroom(*queue, types),
                 .running_applications = queue->running,
                 .config = queue->config};
  if (const Queue* paused = partition.FindPaused(queue))
    view.pause =
        Describe(ControlKind::kPause,
                 *partition.FindControl(ControlKind::kPause, paused->path));
  if (queue->is_root()) view.settings.max = types.Named(queue->total);
  for (const auto& child : queue->children)
    view.children.push_back(child.second->path);
  if (const auto found = FindTemplate(*queue);
      found != nullptr && !queue->leaf) {
    view.child_template = *found;
  }
  if (!queue->pending_cohorts.empty() || !queue->pending_children.empty()) {
    view.priority = PriorityOf(
        *queue, std::max(queue->pending_cohorts.summary().priority,
                         queue->pending_children.summary().priority));
  }
  return view;
}

absl::btree_map<std::string, std::vector<std::string>> ViewAllocatingAccepted(
    const Partition& partition, absl::string_view top) {
  absl::btree_map<std::string, std::vector<std::string>> ids;
  const Queue* found = FindQueue(partition.root, top);
  if (found == nullptr) return ids;
  ForEachQueue(*found, [&](const Queue& queue) {
    if (queue.running == 0) return;
    for (const auto& [arrival, application] : queue.applications) {
      if (application->state == ApplicationState::kAccepted &&
          application->counted) {
        ids[queue.path].push_back(application->id);
      }
    }
  });
  return ids;
}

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

NamedResource ViewKeptIdle(const Partition& partition) {
  return partition.types.Named(partition.node_index.IdleRoom());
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

std::optional<ApplicationState> ViewStateOf(const Partition& partition,
                                            absl::string_view application) {
  const Application* found = partition.FindApplication(application);
  return found == nullptr ? std::nullopt : std::optional(found->state);
}

std::string ViewQueueOf(const Partition& partition,
                        absl::string_view application) {
  const Application* found = partition.FindApplication(application);
  return found == nullptr ? "" : found->queue->path;
}

QueuePlacement ViewQueuePlacement(const Partition& partition,
                                  const NewApplication& application) {
  return FindQueuePlacement(partition, application);
}

}  // namespace berth
