#ifndef BERTH_RMPROXY_WIRE_RECORD_FIELDS_H_
#define BERTH_RMPROXY_WIRE_RECORD_FIELDS_H_

#include <concepts>
#include <tuple>
#include <type_traits>

#include "scheduler/model/checkpoint.h"

namespace berth {

// The format of records: the fields of each struct, in the order in which they
// are written. Clients keep records across upgrades, so
//
// - add a field only at the end of its list, with a default that means what an
//   earlier release did, and never remove or reorder one;
// - add an enumerator, or a kind of record, only at the end.
//
// A reader refuses more fields or enumerators than it knows.
// tests/checkpoints/fixtures has records of each release.

template <typename T, typename Struct>
concept Is = std::same_as<std::remove_const_t<T>, Struct>;

auto FieldsOf(Is<RmRecord> auto& r) {
  return std::tie(r.written, r.clock_steps, r.last_asked, r.last_answered,
                  r.records);
}
auto FieldsOf(Is<PartitionRecord> auto& r) {
  return std::tie(r.name, r.draining, r.state_since, r.arrivals, r.node_sort,
                  r.preemption_enabled, r.quota_preemption_enabled);
}
auto FieldsOf(Is<NodeSortConfig> auto& r) {
  return std::tie(r.policy, r.weights);
}
auto FieldsOf(Is<QueueRecord> auto& r) {
  return std::tie(r.path, r.leaf, r.config, r.made_from, r.settings,
                  r.over_since);
}
auto FieldsOf(Is<QueueConfig> auto& r) {
  return std::tie(r.settings, r.submit_acl, r.admin_acl, r.child_template,
                  r.user_limits, r.group_limits);
}
auto FieldsOf(Is<QueueSettings> auto& r) {
  return std::tie(r.guaranteed, r.max, r.max_applications, r.properties);
}
auto FieldsOf(Is<Acl> auto& r) {
  return std::tie(r.everyone, r.users, r.groups);
}
auto FieldsOf(Is<LimitConfig> auto& r) {
  return std::tie(r.name, r.max_resources, r.max_applications);
}
auto FieldsOf(Is<NodeRecord> auto& r) {
  return std::tie(r.id, r.schedulable, r.attributes, r.capacity, r.occupied);
}
auto FieldsOf(Is<ApplicationRecord> auto& r) {
  return std::tie(
      r.arrival, r.id, r.queue, r.submitter, r.submitted, r.stated_times,
      r.gang, r.placeholder_timeout, r.initial_age, r.hard_gang, r.stops_whole,
      r.replayed, r.state, r.state_since, r.first_running, r.state_log,
      r.closing, r.started, r.peak, r.history, r.preempted_history,
      r.placeholder_history, r.required_level, r.preferred_level, r.cancelled);
}
auto FieldsOf(Is<Submitter> auto& r) { return std::tie(r.user, r.groups); }
auto FieldsOf(Is<StatedTimes> auto& r) { return std::tie(r.expected, r.limit); }
auto FieldsOf(Is<StateChange> auto& r) { return std::tie(r.time, r.state); }
auto FieldsOf(Is<GangRecord> auto& r) {
  return std::tie(r.wanted, r.was_placed, r.was_replayed, r.deadline,
                  r.task_groups);
}
auto FieldsOf(Is<TaskGroupRecord> auto& r) {
  return std::tie(r.name, r.tally, r.estimate);
}
auto FieldsOf(Is<PlaceholderTally> auto& r) {
  return std::tie(r.size, r.count, r.replaced, r.timed_out);
}
auto FieldsOf(Is<EstimateRecord> auto& r) {
  return std::tie(r.expected, r.guessed);
}
auto FieldsOf(Is<AllocationRecord> auto& r) {
  return std::tie(
      r.arrival, r.application, r.key, r.id, r.counted, r.node, r.replaces,
      r.remaining, r.size, r.details, r.traits, r.dialect, r.foreign, r.created,
      r.placed_at, r.started, r.estimate, r.time_limit, r.stopping_since,
      r.departure, r.due, r.replaced_placeholder, r.needs_token, r.awaits_token,
      r.seat, r.unwanted, r.told_unschedulable, r.devices, r.devices_guessed);
}
auto FieldsOf(Is<AskDetails> auto& r) {
  return std::tie(r.task_group, r.tags, r.started);
}
auto FieldsOf(Is<AskTraits> auto& r) {
  return std::tie(r.priority, r.placeholder, r.originator, r.allow_preempt_self,
                  r.allow_preempt_other);
}
auto FieldsOf(Is<ProposalSeat> auto& r) {
  return std::tie(r.proposal, r.index, r.members, r.released);
}
auto FieldsOf(Is<ReservationRecord> auto& r) {
  return std::tie(r.number, r.application, r.key, r.reason, r.nodes,
                  r.waits_until, r.since, r.made_at, r.start, r.deadline,
                  r.horizon, r.devices);
}
auto FieldsOf(Is<OrphanRecord> auto& r) {
  return std::tie(r.seat, r.application, r.key, r.id, r.arrival, r.superseded);
}
auto FieldsOf(Is<ReplayRecord> auto& r) {
  return std::tie(r.number, r.entry, r.deadline);
}
auto FieldsOf(Is<LookUpRecord> auto& r) {
  return std::tie(r.number, r.application);
}
auto FieldsOf(Is<DeferredRecord> auto& r) {
  return std::tie(r.number, r.entry);
}
auto FieldsOf(Is<AllocationEntry> auto& r) {
  return std::tie(r.partition, r.application, r.key, r.id, r.node, r.size,
                  r.details, r.created, r.traits, r.count, r.dialect, r.foreign,
                  r.echo, r.request);
}
auto FieldsOf(Is<ReleaseEntry> auto& r) {
  return std::tie(r.partition, r.application, r.key, r.id, r.termination,
                  r.pending_only, r.take_back);
}
auto FieldsOf(Is<NewApplication> auto& r) {
  return std::tie(r.partition, r.id, r.queue, r.submitter, r.tags, r.forced,
                  r.queue_tags, r.gang);
}
auto FieldsOf(Is<QueueTags> auto& r) {
  return std::tie(r.max, r.guaranteed, r.max_applications);
}
auto FieldsOf(Is<GangTerms> auto& r) {
  return std::tie(r.placeholder_ask, r.timeout, r.created, r.hard);
}

constexpr auto LastOf(NodeSortPolicy /*any*/) {
  return NodeSortPolicy::kDefault;
}
constexpr auto LastOf(ApplicationState /*any*/) {
  return ApplicationState::kExpired;
}
constexpr auto LastOf(Dialect /*any*/) { return Dialect::kAsks; }
constexpr auto LastOf(Foreign /*any*/) { return Foreign::kStatic; }
constexpr auto LastOf(Departure /*any*/) { return Departure::kOverdue; }
constexpr auto LastOf(ReservationReason /*any*/) {
  return ReservationReason::kPreemption;
}
constexpr auto LastOf(Termination /*any*/) {
  return Termination::kPlaceholderReplaced;
}

}  // namespace berth

#endif  // BERTH_RMPROXY_WIRE_RECORD_FIELDS_H_
