#include "scheduler/checkpoint/write.h"

#include <optional>
#include <variant>

namespace berth {
namespace {

EstimateRecord RecordOf(const RunTime& run_time) {
  return {.expected = run_time.expected, .guessed = run_time.guessed};
}

class RecordMaker {
 public:
  RecordMaker(const Partition& partition, RecordSink& sink)
      : partition_(partition), sink_(sink) {}

  void Write(const ChangeLog::Change& change) {
    id_ = change.id;
    std::visit([&](const auto* subject) { Write(*subject); }, change.subject);
  }

 private:
  template <typename Record>
  void Write(const Record& record) {
    sink_.Put(id_, partition_.number, &record);
  }

  NamedResource Named(const Resource& resource) const {
    return partition_.types.Named(resource);
  }

  ApplicationRecord::History Named(const Application::History& history) const {
    ApplicationRecord::History named;
    for (const auto& [kind, amounts] : history)
      named.emplace(kind, Named(*amounts));
    return named;
  }

  void Write(const Partition& partition) {
    const PartitionConfig& config = *partition.config;
    Write(PartitionRecord{
        .name = partition.name,
        .draining = partition.draining,
        .state_since = partition.state_since,
        .arrivals = partition.arrivals,
        .node_sort = config.node_sort,
        .preemption_enabled = config.preemption_enabled,
        .quota_preemption_enabled = config.quota_preemption_enabled});
  }

  void Write(const Queue& queue) {
    QueueRecord record{.path = queue.path,
                       .leaf = queue.leaf,
                       .over_since = queue.preemption.over_since};
    if (const QueueConfig* config = queue.config.get()) {
      record.config = {.settings = config->settings,
                       .submit_acl = config->submit_acl,
                       .admin_acl = config->admin_acl,
                       .child_template = config->child_template,
                       .user_limits = config->user_limits,
                       .group_limits = config->group_limits};
    } else {
      record.settings = queue.settings;
      if (queue.made_from != nullptr) record.made_from = *queue.made_from;
    }
    Write(record);
  }

  void Write(const Node& node) {
    Write(NodeRecord{.id = node.id,
                     .schedulable = !node.drained,
                     .attributes = node.attributes,
                     .capacity = Named(*node.capacity),
                     .occupied = Named(*node.reported_occupied)});
  }

  GangRecord RecordOfGang(const Gang& gang) const {
    GangRecord record{.wanted = Named(*gang.wanted),
                      .was_placed = gang.was_placed,
                      .was_replayed = gang.was_replayed,
                      .deadline = gang.deadline};
    for (const auto& [name, group] : gang.task_groups) {
      record.task_groups.push_back({.name = name, .tally = group.tally});
      if (group.run_time.has_value())
        record.task_groups.back().estimate = RecordOf(*group.run_time);
    }
    return record;
  }

  void Write(const Application& application) {
    ApplicationRecord record{
        .arrival = application.arrival,
        .id = application.id,
        .queue = application.queue->path,
        .submitter = application.submitter,
        .submitted = application.submitted,
        .stated_times = application.stated_times,
        .placeholder_timeout = application.placeholder_timeout,
        .initial_age = application.initial_age,
        .hard_gang = application.hard_gang,
        .stops_whole = application.stops_whole,
        .state = application.state,
        .state_since = application.state_since,
        .first_running = application.first_running,
        .state_log = application.state_log,
        .closing = application.closing,
        .started = application.started,
        .peak = Named(*application.peak),
        .history = Named(application.history),
        .preempted_history = Named(application.preempted_history),
        .placeholder_history = Named(application.placeholder_history)};
    record.cancelled = application.cancelled;
    if (application.gang != nullptr)
      record.gang = RecordOfGang(*application.gang);
    if (const Locality* locality = application.locality.get()) {
      record.required_level = locality->required;
      record.preferred_level = locality->preferred;
    }
    if (application.replayed.has_value())
      record.replayed = Named(**application.replayed);
    Write(record);
  }

  void Write(const Allocation& one) {
    const Application* application = one.application;
    const Node* node = one.placed() ? one.node : one.destination;
    const RunTime& run_time = one.run_time;
    AllocationRecord record{
        .arrival = one.arrival,
        .application = application == nullptr ? 0 : application->arrival,
        .key = one.key,
        .id = one.rare->id,
        .counted =
            application != nullptr && application->allocations.IsCounted(one),
        .node = node == nullptr ? std::string() : node->id,
        .replaces = one.replacing() ? one.partner->arrival : 0,
        .remaining = one.remaining,
        .size = one.shape->named,
        .details = one.details,
        .traits = one.stated_traits(),
        .dialect = one.dialect,
        .foreign = one.foreign,
        .created = one.created,
        .placed_at = one.placed_at,
        .started = run_time.started,
        .estimate = RecordOf(run_time),
        .time_limit = run_time.limit,
        .departure = one.departure,
        .due = one.rare->due,
        .replaced_placeholder = one.replaced_placeholder,
        .needs_token = NeedsToken(one),
        .awaits_token = one.held == Held::kForToken,
        .unwanted = one.unwanted,
        .told_unschedulable = one.told.unschedulable,
        .devices = one.devices,
        .devices_guessed = one.devices_guessed};
    if (run_time.stopping_since != 0)
      record.stopping_since = absl::FromUnixSeconds(run_time.stopping_since);
    if (one.held == Held::kForShim)
      record.seat = partition_.predicates.SeatOf(one);
    Write(record);
  }

  void Write(const Reservation& reservation) {
    const Booking& booking = reservation.booking;
    ReservationRecord record{
        .number = reservation.number,
        .application = reservation.group->application->arrival,
        .key = reservation.group->first().key,
        .reason = reservation.reason,
        .waits_until = reservation.waits_until,
        .since = absl::FromUnixSeconds(reservation.since),
        .made_at = absl::FromUnixSeconds(booking.made_at),
        .start = absl::FromUnixSeconds(booking.start),
        .horizon = absl::FromUnixSeconds(booking.horizon)};
    for (const Placement& placement : reservation.placements) {
      record.nodes.push_back(placement.node->id);
      record.devices.push_back(placement.devices);
    }
    if (booking.deadline.has_value())
      record.deadline = absl::FromUnixSeconds(*booking.deadline);
    Write(record);
  }

  const Partition& partition_;
  RecordSink& sink_;
  uint64_t id_ = 0;
};

}  // namespace

bool WriteChanges(Partition& partition, RecordSink& sink) {
  // Nearly any change counts an arrival.
  if (!partition.changes.empty()) partition.changes.Note(partition);
  RecordMaker maker(partition, sink);
  while (!sink.full()) {
    const std::optional<ChangeLog::Change> change = partition.changes.Take();
    if (!change.has_value()) return true;
    maker.Write(*change);
  }
  return false;
}

}  // namespace berth
