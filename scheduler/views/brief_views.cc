#include "scheduler/views/brief_views.h"

#include <algorithm>

#include "scheduler/partition.h"
#include "scheduler/queues/queue_tree.h"
#include "scheduler/views/outlines.h"
#include "scheduler/views/waits.h"

namespace berth {

std::optional<BriefNodeView> ViewBriefNode(const Partition& partition,
                                           absl::string_view id) {
  const Node* node = partition.FindNode(id);
  if (node == nullptr) return std::nullopt;
  BriefNodeView view{.node = OutlineOf(*node, partition.types)};
  if (!partition.foreign.empty()) {
    view.foreign_allocations = std::ranges::count(node->allocations, nullptr,
                                                  &Allocation::application);
  }
  view.allocations = std::ssize(node->allocations) - view.foreign_allocations;

  return view;
}

std::optional<BriefApplicationView> ViewBriefApplication(Partition& partition,
                                                         absl::string_view id) {
  const Application* application = partition.FindApplication(id);
  if (application == nullptr) return std::nullopt;
  BriefApplicationView view{
      .application = OutlineOf(*application, partition.types),
      .allocations = static_cast<int64_t>(application->allocations.size())};
  for (const AskGroup* group : application->groups.Elements()) {
    view.allocations -= static_cast<int64_t>(group->asks.size());
    for (const auto& [rank, ask] : group->asks) {
      view.pending += ask->remaining;
      if (group->reservation != nullptr) {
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

}  // namespace berth
