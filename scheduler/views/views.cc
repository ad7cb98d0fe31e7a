#include "scheduler/views/views.h"

#include <algorithm>
#include <variant>

#include "scheduler/asks/order.h"
#include "scheduler/explain/reason.h"
#include "scheduler/partition.h"
#include "scheduler/queues/queue_tree.h"
#include "scheduler/views/outlines.h"
#include "scheduler/views/waits.h"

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

AllocationView ViewAllocation(const Allocation& allocation) {
  const Application* application = allocation.application;
  const Reservation* reservation =
      allocation.pending() ? allocation.group->reservation : nullptr;
  return {.application = application != nullptr ? application->id : "",
          .key = allocation.key,
          .id = allocation.id,
          .node = allocation.node != nullptr ? allocation.node->id : "",
          .size = allocation.shape->named,
          .details = allocation.details,
          .traits = allocation.traits,
          .foreign = allocation.foreign,
          .created = allocation.created,
          .placed_at = allocation.placed_at,
          .preempted = allocation.is_victim(),
          .replaced_placeholder = allocation.replaced_placeholder,
          .has_preempted =
              reservation != nullptr && reservation->waits_until.has_value(),
          .remaining = allocation.remaining};
}

// To its shim, one that waits for a token is still an ask.
AllocationView ViewTokenWait(const Allocation& allocation) {
  AllocationView view = ViewAllocation(allocation);
  view.node.clear();
  view.id.clear();
  view.remaining = 1;
  view.obstacle = HoldReason(allocation).message;
  return view;
}

void AddWork(Partition& partition, const Application& application,
             ApplicationView& view) {
  absl::flat_hash_map<const AskGroup*, std::string> obstacles;
  for (const Allocation* allocation : application.allocations.All()) {
    if (allocation->announced())
      view.allocations.push_back(ViewAllocation(*allocation));
    if (allocation->held == Held::kForToken)
      view.asks.push_back(ViewTokenWait(*allocation));
    if (!allocation->pending()) continue;
    const auto [obstacle, first] = obstacles.try_emplace(allocation->group);
    if (first) obstacle->second = DescribeWait(partition, *allocation);
    view.asks.push_back(ViewAllocation(*allocation));
    view.asks.back().obstacle = obstacle->second;
    if (allocation->group->reservation != nullptr)
      view.reservations.push_back(allocation->key);
  }
}

}  // namespace

PartitionView ViewPartition(const Partition& partition) {
  PartitionView view{
      .rm = partition.rm,
      .name = partition.name,
      .config = partition.config,
      .draining = partition.draining,
      .state_since = partition.state_since,
      .registered = partition.registered,
      .capacity = partition.types.Named(partition.root.total),
      .allocated = partition.types.Named(partition.root.allocated),
      .nodes = static_cast<int64_t>(partition.nodes.size()),
      .allocations = partition.ledger.allocations(),
      .applications = partition.ended.counts()};
  for (const auto& entry : partition.applications) {
    ++view.applications[entry.second->state];
  }
  return view;
}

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
                 .running_applications = queue->running};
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

std::vector<std::string> NodeIds(const Partition& partition) {
  std::vector<std::string> ids;
  ids.reserve(partition.nodes.size());
  for (const auto& entry : partition.nodes) ids.emplace_back(entry.first);
  return ids;
}

std::optional<NodeView> ViewNode(const Partition& partition,
                                 absl::string_view id) {
  const Node* node = partition.FindNode(id);
  if (node == nullptr) return std::nullopt;
  NodeView view = OutlineOf(*node, partition.types);
  std::vector<Allocation*> allocations = node->allocations;
  SortByArrival(allocations);
  for (const Allocation* allocation : allocations) {
    if (allocation->announced())
      view.allocations.push_back(ViewAllocation(*allocation));
  }
  return view;
}

std::vector<std::string> ApplicationIds(const Partition& partition) {
  std::vector<const Application*> applications;
  applications.reserve(partition.applications.size());
  for (const auto& entry : partition.applications)
    applications.push_back(entry.second.get());
  std::ranges::sort(applications, {}, &Application::arrival);
  std::vector<std::string> ids;
  ids.reserve(applications.size());
  for (const Application* application : applications)
    ids.push_back(application->id);
  return ids;
}

std::optional<std::vector<std::string>> ApplicationIds(
    const Partition& partition, absl::string_view queue) {
  const Queue* found = FindQueue(partition.root, queue);
  if (found == nullptr) return std::nullopt;
  std::vector<std::string> ids;
  for (const auto& entry : found->applications) ids.push_back(entry.second->id);
  return ids;
}

std::optional<ApplicationView> ViewApplication(Partition& partition,
                                               absl::string_view id) {
  const Application* application = partition.FindApplication(id);
  if (application == nullptr) return std::nullopt;
  ApplicationView view = OutlineOf(*application, partition.types);
  AddWork(partition, *application, view);
  return view;
}

std::vector<std::shared_ptr<const ApplicationView>> ViewEndedApplications(
    const Partition& partition) {
  return {partition.ended.records().begin(), partition.ended.records().end()};
}

}  // namespace berth
