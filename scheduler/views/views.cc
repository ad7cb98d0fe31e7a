#include "scheduler/views/views.h"

#include <algorithm>
#include <iterator>

#include "absl/container/flat_hash_map.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/wait_reasons.h"
#include "scheduler/views/controls.h"

namespace berth {
namespace {

// It is the same for all asks of a group, and empty if the ask is about to be
// placed.
std::string DescribeWait(const Partition& partition, const Allocation& ask) {
  Reason reason = FindBriefReason(partition, *ask.group);
  return reason.code == absl::string_view(kReady) ? ""
                                                  : std::move(reason.message);
}

NodeView OutlineOf(const Node& node, const Partition& partition) {
  const TypeTable& types = partition.types;
  NodeView view{.id = node.id,
                .schedulable = node.schedulable,
                .attributes = node.attributes,
                .capacity = types.Named(*node.capacity),
                .allocated = types.Named(node.allocated),
                .occupied = types.Named(node.occupied),
                .available = types.Named(node.room.free().amounts())};
  if (const ControlTerms* cordon =
          partition.FindControl(ControlKind::kCordon, node.id))
    view.cordon = Describe(ControlKind::kCordon, *cordon);
  for (const auto& amount : view.capacity)
    view.available.try_emplace(amount.first, 0);
  for (const DeviceBank& bank : node.devices) {
    const auto free =
        node.room.free().devices().subspan(bank.first, bank.count);
    view.devices.push_back(
        {types.name(bank.type), bank.each, {free.begin(), free.end()}});
  }
  if (node.domain != nullptr) view.domain = node.domain->path;
  std::vector<Reservation*> reservations = node.reservations;
  if (node.claim != nullptr) reservations.push_back(node.claim->reservation);
  for (const Reservation* reservation : reservations) {
    ForEachPlaced(*reservation->group, reservation->placements,
                  [&](const Allocation& ask, const Node& kept) {
                    if (&kept != &node) return;
                    view.reservations.push_back(ask.key);
                    view.reserved_for.push_back(ask.application->id);
                  });
  }
  return view;
}

AllocationView ViewAllocation(const Allocation& allocation,
                              const TypeTable& types) {
  const Application* application = allocation.application;
  const Reservation* reservation =
      allocation.pending() ? allocation.group->reservation : nullptr;
  return {.application = application != nullptr ? application->id : "",
          .key = allocation.key,
          .id = allocation.rare->id,
          .node = allocation.node != nullptr ? allocation.node->id : "",
          .size = allocation.shape->named,
          .details = DetailsWithDevices(allocation, types),
          .traits = allocation.traits,
          .foreign = allocation.foreign,
          .created = allocation.created,
          .placed_at = allocation.placed_at,
          .preempted = allocation.was_preempted(),
          .replaced_placeholder = allocation.replaced_placeholder,
          .has_preempted =
              reservation != nullptr && reservation->waits_until.has_value(),
          .remaining = allocation.remaining};
}

// To its shim, one that waits for a token is still an ask.
AllocationView ViewTokenWait(const Allocation& allocation,
                             const TypeTable& types) {
  AllocationView view = ViewAllocation(allocation, types);
  view.details = allocation.details;
  view.node.clear();
  view.id.clear();
  view.remaining = 1;
  view.obstacle = HoldReason(allocation).message;
  return view;
}

void AddWork(const Partition& partition, const Application& application,
             ApplicationView& view) {
  absl::flat_hash_map<const AskGroup*, std::string> obstacles;
  for (const Allocation* allocation : application.allocations.All()) {
    if (allocation->announced())
      view.allocations.push_back(ViewAllocation(*allocation, partition.types));
    if (allocation->held == Held::kForToken)
      view.asks.push_back(ViewTokenWait(*allocation, partition.types));
    if (!allocation->pending()) continue;
    const auto [obstacle, first] = obstacles.try_emplace(allocation->group);
    if (first) obstacle->second = DescribeWait(partition, *allocation);
    view.asks.push_back(ViewAllocation(*allocation, partition.types));
    view.asks.back().obstacle = obstacle->second;
    if (HasReservedNodes(*allocation->group))
      view.reservations.push_back(allocation->key);
  }
}

}  // namespace

const PartitionIdentity& IdentityOf(const Partition& partition) {
  return partition;
}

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
  NodeView view = OutlineOf(*node, partition);
  std::vector<Allocation*> allocations = node->allocations;
  SortByArrival(allocations);
  for (const Allocation* allocation : allocations) {
    if (allocation->announced())
      view.allocations.push_back(ViewAllocation(*allocation, partition.types));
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

std::optional<ApplicationView> ViewApplication(const Partition& partition,
                                               absl::string_view id) {
  const Application* application = partition.FindApplication(id);
  if (application == nullptr) return std::nullopt;
  ApplicationView view = OutlineOf(*application, partition.types);
  view.controls = DescribeControls(partition, *application);
  AddWork(partition, *application, view);
  return view;
}

std::optional<RunUpdate> ViewRunningTasks(const Partition& partition,
                                          absl::string_view id,
                                          absl::Time now) {
  const Application* application = partition.FindApplication(id);
  if (application == nullptr || application->allocated.empty())
    return std::nullopt;
  RunUpdate view{.partition = partition.qualified_name,
                 .application = application->id,
                 .queue = application->queue->path,
                 .submitter = application->submitter};
  for (const Allocation* one : application->allocations.All()) {
    if (!one->placed() || one->is_held()) continue;
    if (std::optional<TaskBatch> task = TaskOf(*one, now))
      view.tasks.push_back(*std::move(task));
  }
  return view;
}

std::vector<std::shared_ptr<const ApplicationView>> ViewEndedApplications(
    const Partition& partition) {
  return {partition.ended.records().begin(), partition.ended.records().end()};
}

std::optional<BriefNodeView> ViewBriefNode(const Partition& partition,
                                           absl::string_view id) {
  const Node* node = partition.FindNode(id);
  if (node == nullptr) return std::nullopt;
  BriefNodeView view{.node = OutlineOf(*node, partition)};
  if (!partition.foreign.empty()) {
    view.foreign_allocations = std::ranges::count(node->allocations, nullptr,
                                                  &Allocation::application);
  }
  view.allocations = std::ssize(node->allocations) - view.foreign_allocations;

  return view;
}

std::optional<BriefApplicationView> ViewBriefApplication(
    const Partition& partition, absl::string_view id) {
  const Application* application = partition.FindApplication(id);
  if (application == nullptr) return std::nullopt;
  BriefApplicationView view{
      .application = OutlineOf(*application, partition.types),
      .allocations = static_cast<int64_t>(application->allocations.size())};
  view.application.controls = DescribeControls(partition, *application);
  for (const AskGroup* group : application->groups.Elements()) {
    view.allocations -= static_cast<int64_t>(group->asks.size());
    for (const auto& [rank, ask] : group->asks) {
      view.pending += ask->remaining;
      if (HasReservedNodes(*group)) {
        view.application.reservations.push_back(ask->key);
      }
    }
  }
  // An ask that is replacing a placeholder is neither pending nor placed.
  if (application->placeholders() + application->held > 0) {
    view.allocations = std::ranges::count_if(application->allocations.All(),
                                             &Allocation::announced);
  }
  if (const AskGroup* best = application->groups.first()) {
    view.wait_reason = DescribeWait(partition, best->first());
  }
  return view;
}

}  // namespace berth
