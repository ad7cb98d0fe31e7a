#include "scheduler/views/brief_views.h"

#include <algorithm>

#include "scheduler/asks/members.h"
#include "scheduler/partition.h"
#include "scheduler/queues/queue_tree.h"
#include "scheduler/views/waits.h"

namespace berth {
namespace {

ApplicationView ViewWithoutWork(const Application& application,
                                const TypeTable& types) {
  const auto named = [&](const Application::History& history) {
    absl::btree_map<std::string, NamedResource> view;
    for (const auto& [kind, used] : history) view[kind] = types.Named(*used);
    return view;
  };
  ApplicationView view{
      .id = application.id,
      .queue = application.queue->path,
      .submitter = application.submitter,
      .state = application.state,
      .state_log = application.state_log,
      .submitted = application.submitted,
      .first_running = application.first_running,
      .peak = types.Named(*application.peak),
      .pending = types.Named(application.pending),
      .history = named(application.history),
      .preempted_history = named(application.preempted_history),
      .placeholder_history = named(application.placeholder_history)};
  Resource real = application.allocated;
  if (application.gang != nullptr) {
    real.Subtract(application.gang->placed);
    for (const auto& [name, group] : application.gang->task_groups) {
      if (group.tally.size == nullptr) continue;
      view.task_groups.push_back({.name = name,
                                  .size = group.tally.size,
                                  .count = group.tally.count,
                                  .replaced = group.tally.replaced,
                                  .timed_out = group.tally.timed_out});
    }
  }
  view.allocated = types.Named(real);
  return view;
}

}  // namespace

std::optional<BriefNodeView> ViewBriefNode(const Partition& partition,
                                           absl::string_view id) {
  const Node* node = partition.FindNode(id);
  if (node == nullptr) return std::nullopt;
  const TypeTable& types = partition.types;
  BriefNodeView view{.node = {.id = node->id,
                              .schedulable = node->schedulable,
                              .attributes = node->attributes,
                              .capacity = types.Named(*node->capacity),
                              .allocated = types.Named(node->allocated),
                              .occupied = types.Named(node->occupied),
                              .available = types.Named(node->free)}};
  for (const auto& amount : view.node.capacity) {
    view.node.available.try_emplace(amount.first, 0);
  }
  if (!partition.foreign.empty()) {
    view.foreign_allocations = std::ranges::count(node->allocations, nullptr,
                                                  &Allocation::application);
  }
  view.allocations = std::ssize(node->allocations) - view.foreign_allocations;
  for (const Reservation* reservation : node->reservations) {
    ForEachChosen(*reservation->group, reservation->nodes,
                  [&](const Allocation& ask, const Node& kept) {
                    if (&kept == node)
                      view.node.reservations.push_back(ask.key);
                  });
  }
  return view;
}

std::optional<BriefApplicationView> ViewBriefApplication(Partition& partition,
                                                         absl::string_view id) {
  const Application* application = partition.FindApplication(id);
  if (application == nullptr) return std::nullopt;
  BriefApplicationView view{
      .application = ViewWithoutWork(*application, partition.types),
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
  if (application->placeholders() > 0) {
    view.allocations = std::ranges::count_if(application->allocations.All(),
                                             &Allocation::placed);
  }
  if (const AskGroup* best = application->groups.first()) {
    view.application.priority = application->groups.summary().priority;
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
