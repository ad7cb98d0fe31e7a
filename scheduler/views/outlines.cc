#include "scheduler/views/outlines.h"

#include "scheduler/asks/members.h"

namespace berth {
namespace {

absl::btree_map<std::string, NamedResource> ViewHistory(
    const Application::History& history, const TypeTable& types) {
  absl::btree_map<std::string, NamedResource> view;
  for (const auto& [instance_type, used] : history)
    view[instance_type] = types.Named(*used);
  return view;
}

}  // namespace

NodeView OutlineOf(const Node& node, const TypeTable& types) {
  NodeView view{.id = node.id,
                .schedulable = node.schedulable,
                .attributes = node.attributes,
                .capacity = types.Named(*node.capacity),
                .allocated = types.Named(node.allocated),
                .occupied = types.Named(node.occupied),
                .available = types.Named(node.free)};
  for (const auto& amount : view.capacity)
    view.available.try_emplace(amount.first, 0);
  for (const Reservation* reservation : node.reservations) {
    ForEachChosen(*reservation->group, reservation->nodes,
                  [&](const Allocation& ask, const Node& kept) {
                    if (&kept == &node) view.reservations.push_back(ask.key);
                  });
  }
  return view;
}

ApplicationView OutlineOf(const Application& application,
                          const TypeTable& types) {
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
      .history = ViewHistory(application.history, types),
      .preempted_history = ViewHistory(application.preempted_history, types),
      .placeholder_history =
          ViewHistory(application.placeholder_history, types)};
  if (!application.groups.empty())
    view.priority = application.groups.summary().priority;
  Resource real = application.allocated;
  if (application.gang != nullptr) {
    real.Subtract(application.gang->placed);
    for (const auto& [name, group] : application.gang->task_groups) {
      const PlaceholderTally& tally = group.tally;
      if (tally.size == nullptr) continue;
      view.task_groups.push_back({.name = name,
                                  .size = tally.size,
                                  .count = tally.count,
                                  .replaced = tally.replaced,
                                  .timed_out = tally.timed_out});
    }
  }
  view.allocated = types.Named(real);
  return view;
}

}  // namespace berth
