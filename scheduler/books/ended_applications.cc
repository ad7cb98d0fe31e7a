#include "scheduler/books/ended_applications.h"

#include "scheduler/model/queue.h"

namespace berth {
namespace {

constexpr absl::Duration kKeptFor = absl::Hours(72);

// The part of its memory that a shim can choose.
size_t TextBytes(const ApplicationView& record) {
  size_t bytes = record.id.size() + record.queue.size() +
                 record.submitter.user.size() + record.rejection.size();
  const auto add_name = [&](const std::string& name) {
    bytes += sizeof(std::string) + name.size();
  };
  const auto add_types = [&](const NamedResource& amounts) {
    for (const auto& amount : amounts) add_name(amount.first);
  };
  for (const std::string& group : record.submitter.groups) add_name(group);
  add_types(record.peak);
  for (const TaskGroupView& group : record.task_groups) {
    add_name(group.name);
    if (group.size != nullptr) add_types(*group.size);
  }
  for (const auto* history : {&record.history, &record.preempted_history,
                              &record.placeholder_history}) {
    for (const auto& [instance_type, amounts] : *history) {
      add_name(instance_type);
      add_types(amounts);
    }
  }
  return bytes;
}

absl::btree_map<std::string, NamedResource> ViewHistory(
    const Application::History& history, const TypeTable& types) {
  absl::btree_map<std::string, NamedResource> view;
  for (const auto& [instance_type, used] : history)
    view[instance_type] = types.Named(*used);
  return view;
}

}  // namespace

void EndedApplications::Add(ApplicationView record) {
  text_bytes_ += TextBytes(record);
  while (
      records_.size() == limits::kEndedApplications ||
      (text_bytes_ > limits::kEndedApplicationTextBytes && !records_.empty()))
    TakeOldest();
  ++counts_[record.state];
  records_.push_back(std::make_shared<ApplicationView>(std::move(record)));
}

EndedApplications::Record EndedApplications::TakeExpired(absl::Time now) {
  return NextDeadline() <= now ? TakeOldest() : nullptr;
}

absl::Time EndedApplications::NextDeadline() const {
  if (records_.empty()) return absl::InfiniteFuture();
  return *records_.front()->finished + kKeptFor;
}

EndedApplications::Record EndedApplications::TakeOldest() {
  Record oldest = std::move(records_.front());
  records_.pop_front();
  text_bytes_ -= TextBytes(*oldest);
  if (--counts_[oldest->state] == 0) counts_.erase(oldest->state);
  return oldest;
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
