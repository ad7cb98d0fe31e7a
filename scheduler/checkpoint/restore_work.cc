#include <algorithm>
#include <memory>
#include <utility>

#include "scheduler/apply/devices.h"
#include "scheduler/apply/lifecycle.h"
#include "scheduler/apply/size_checks.h"
#include "scheduler/checkpoint/restore.h"

namespace berth {
namespace {

absl::StatusOr<HeldResource> InternChecked(const NamedResource& named,
                                           TypeTable& types) {
  // One by one, since a sum of sizes may name more types than any size.
  for (const auto& amount : named) {
    if (absl::Status fault = CheckQuantities({amount}); !fault.ok())
      return fault;
  }
  return types.Intern(named);
}

// For several in a row: it keeps the first fault.
HeldResource InternOrNote(const NamedResource& named, TypeTable& types,
                          absl::Status& fault) {
  absl::StatusOr<HeldResource> held = InternChecked(named, types);
  fault.Update(held.status());
  return held.ok() ? *std::move(held) : HeldResource(types, {});
}

RunTime RunTimeOf(const EstimateRecord& estimate) {
  return {
      .expected = std::clamp<Seconds>(estimate.expected, 1, kLongestEstimate),
      .guessed = estimate.guessed};
}

bool IsPositive(const std::optional<absl::Duration>& duration) {
  return !duration.has_value() || *duration > absl::ZeroDuration();
}

// Whether an ask or allocation can be in this state.
bool IsPossible(const AllocationRecord& record) {
  const bool held = record.awaits_token || record.seat.has_value();
  const bool plain = !held && record.departure == Departure::kNone;
  const bool placed = record.remaining == 0 && record.replaces == 0;
  const bool placeholder = record.traits.placeholder;
  if (record.size == nullptr || record.remaining < 0 ||
      (record.application == 0) != (record.foreign != Foreign::kNo) ||
      (!record.counted && !record.id.empty()) ||
      record.time_limit <= absl::ZeroDuration())
    return false;
  if (record.application == 0)
    return placed && plain && !record.counted &&
           record.time_limit == absl::InfiniteDuration();
  if (record.remaining > 0)
    return plain && !record.counted && record.replaces == 0;
  if (!placed) return plain && !placeholder && record.id.empty();
  if (record.awaits_token)
    return record.needs_token && !record.seat.has_value() &&
           record.departure == Departure::kNone;
  if (record.departure == Departure::kReplaced) return placeholder && !held;
  return !held || record.departure == Departure::kNone ||
         record.departure == Departure::kTimedOut;
}

}  // namespace

absl::Status PartitionRestorer::RestoreApplication(ApplicationRecord& record) {
  Queue* queue = FindRestoredQueue(record.queue);
  if (queue == nullptr || queue->is_root() ||
      partition_.FindApplication(record.id) != nullptr ||
      record.replayed.has_value() != IsRecoveryPath(record.queue) ||
      !IsPositive(record.stated_times.expected) ||
      !IsPositive(record.stated_times.limit) ||
      !IsPositive(record.placeholder_timeout))
    return Contradiction(
        "application", record.id,
        "it comes twice, lacks its queue, or has a negative duration");
  absl::Status fault = CheckEntry(
      NewApplication{.id = record.id, .submitter = record.submitter});
  fault.Update(ClaimArrival(record.arrival));
  fault.Update(CheckRmLimit("applications", partition_.shared.applications, 1,
                            partition_.options.most.applications));

  auto owned = std::make_unique<Application>();
  Application& application = *owned;
  application.id = record.id;
  application.submitter = std::move(record.submitter);
  application.queue = queue;
  application.arrival = record.arrival;
  application.submitted = record.submitted;
  application.stated_times = record.stated_times;
  application.placeholder_timeout = record.placeholder_timeout;
  application.initial_age = std::max(record.initial_age, absl::ZeroDuration());
  application.hard_gang = record.hard_gang;
  application.stops_whole = record.stops_whole;
  application.locality = MakeLocality(std::move(record.required_level),
                                      std::move(record.preferred_level));
  if (application.locality != nullptr)
    partition_.topology.Resolve(*application.locality).IgnoreError();
  application.state = record.state;
  application.state_since = Past(record.state_since);
  application.first_running = record.first_running;
  application.state_log = std::move(record.state_log);
  application.cancelled =
      record.cancelled && record.state == ApplicationState::kFailing;
  application.closing = record.closing && application.lingers();
  application.started = record.started;

  TypeTable& types = partition_.types;
  application.peak = InternOrNote(record.peak, types, fault);
  if (record.replayed.has_value())
    application.replayed = InternOrNote(*record.replayed, types, fault);
  for (const auto& [from, to] :
       {std::pair(&record.history, &application.history),
        std::pair(&record.preempted_history, &application.preempted_history),
        std::pair(&record.placeholder_history,
                  &application.placeholder_history)}) {
    for (const auto& [kind, amounts] : *from)
      to->emplace(kind, InternOrNote(amounts, types, fault));
  }
  if (record.gang.has_value())
    fault.Update(RestoreGang(*record.gang, application));
  if (!fault.ok()) return fault;

  Enroll(partition_, std::move(owned));
  partition_.ledger.Recount(application);
  applications_.emplace(application.arrival, &application);
  return absl::OkStatus();
}

absl::Status PartitionRestorer::RestoreGang(GangRecord& record,
                                            Application& application) {
  absl::Status fault;
  Gang& gang = *(application.gang = std::make_unique<Gang>());
  absl::erase_if(record.wanted,
                 [](const auto& amount) { return amount.second == 0; });
  gang.wanted = InternOrNote(record.wanted, partition_.types, fault);
  gang.was_placed = record.was_placed;
  gang.was_replayed = record.was_replayed;
  for (const TaskGroupRecord& one : record.task_groups) {
    TaskGroup& group = gang.task_groups[one.name];
    group.tally = one.tally;
    for (int64_t* count :
         {&group.tally.count, &group.tally.replaced, &group.tally.timed_out})
      *count = std::clamp<int64_t>(*count, 0, INT64_MAX / 2);
    if (one.estimate.has_value()) group.run_time = RunTimeOf(*one.estimate);
  }
  return fault;
}

absl::Status PartitionRestorer::FinishApplication(ApplicationRecord& record) {
  Application& application = *applications_.at(record.arrival);
  // It holds these types already.
  application.peak = partition_.types.Intern(record.peak).value();
  if (record.gang.has_value())
    partition_.gangs.SetDeadline(application, record.gang->deadline);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Allocation>> PartitionRestorer::MakeAllocation(
    AllocationRecord& record, Application* application) {
  AllocationEntry entry{
      .application = application == nullptr ? "" : application->id,
      .key = std::move(record.key),
      .id = std::move(record.id),
      .node = record.node,
      .details = std::move(record.details),
      .traits = record.traits,
      .foreign = record.foreign};
  if (absl::Status fault = CheckEntry(entry); !fault.ok()) return fault;
  Terms terms = TermsOf(entry);
  const absl::StatusOr<TokenScope> scope =
      record.needs_token ? ReadScope(entry, partition_.options) : TokenScope();
  if (scope.ok()) terms.scope = *scope;
  absl::StatusOr<ShapeRef> shape = partition_.shapes.Intern(record.size, terms);
  if (!shape.ok()) return shape.status();
  if (application != nullptr && (*shape)->size.empty())
    return Contradiction("allocation", entry.key,
                         "it has no positive quantity");

  auto one = std::make_unique<Allocation>();
  one->key = std::move(entry.key);
  if (!entry.id.empty()) one->rare.Edit().id = std::move(entry.id);
  one->application = application;
  one->shape = *std::move(shape);
  one->details = std::move(entry.details);
  one->created = record.created;
  one->placed_at = Past(record.placed_at);
  one->run_time = RunTimeOf(record.estimate);
  one->run_time.limit = record.time_limit;
  one->run_time.started = Past(record.started);
  if (record.stopping_since.has_value()) {
    // It was rounded up.
    constexpr absl::Duration kRounding = absl::Seconds(1);
    one->run_time.stopping_since = absl::ToUnixSeconds(
        Past(*record.stopping_since - kRounding) + kRounding);
  }
  one->arrival = record.arrival;
  one->traits = record.traits;
  one->stated_priority = record.traits.priority;
  one->dialect = record.dialect;
  one->foreign = record.foreign;
  one->departure = record.departure;
  if (one->is_victim())
    one->rare.Edit().due =
        std::min(record.due, step_.now + partition_.options.victim_wait);
  one->replaced_placeholder = record.replaced_placeholder;
  one->unwanted = record.unwanted;
  one->told.unschedulable = record.told_unschedulable;

  // As with a replay, what may have started goes on without its token.
  if (!scope.ok() && (record.remaining > 0 || record.awaits_token)) {
    record.remaining = std::max(record.remaining, 1);
    without_pool_.emplace_back(one.get(), scope.status().message());
  }
  return one;
}

absl::Status PartitionRestorer::RestoreAllocation(AllocationRecord& record) {
  const auto found = applications_.find(record.application);
  Application* application =
      found == applications_.end() ? nullptr : found->second;
  AllocationSet& set =
      application != nullptr ? application->allocations : partition_.foreign;
  if (!IsPossible(record) ||
      (application == nullptr && record.application != 0) ||
      (record.counted ? !record.id.empty() && set.FindById(record.id) != nullptr
                      : set.FindKeyed(record.key) != nullptr))
    return Contradiction(
        "allocation", record.key,
        "it comes twice, lacks its application, or is in no possible state");
  const RmShared& shared = partition_.shared;
  absl::Status fault = ClaimArrival(record.arrival);
  // Replays may come on top of as many asks as are allowed.
  fault.Update(CheckRmLimit(
      "asks and allocations", shared.pending + shared.placed,
      std::max(record.remaining, 1), 2 * partition_.options.most.allocations));
  if (!fault.ok()) return fault;
  absl::StatusOr<std::unique_ptr<Allocation>> made =
      MakeAllocation(record, application);
  if (!made.ok()) return made.status();

  Allocation& allocation = record.counted ? set.AddCounted(*std::move(made))
                                          : set.AddKeyed(*std::move(made));
  if (allocation.is_placeholder() &&
      (application->gang == nullptr ||
       TaskGroupOf(allocation).tally.size == nullptr))
    return Contradiction("placeholder", allocation.key,
                         "its task group is missing");
  if (record.replaces != 0) return RestoreReplacement(record, allocation);
  if (record.remaining == 0) return RestorePlaced(record, allocation);
  fault =
      CheckPending(partition_, allocation.size(), record.remaining, nullptr);
  if (fault.ok()) partition_.ledger.AddPending(allocation, record.remaining);
  return fault;
}

absl::Status PartitionRestorer::RestorePlaced(const AllocationRecord& record,
                                              Allocation& allocation) {
  Node* node = partition_.FindNode(record.node);
  if (node == nullptr || (record.awaits_token && !NeedsToken(allocation)))
    return Contradiction("allocation", allocation.key,
                         "its node or its pool is missing");
  absl::Status fault =
      CheckCharge(partition_, *node, allocation.size(), allocation.foreign);
  if (record.seat.has_value()) {
    allocation.held = Held::kForShim;
    fault.Update(Seat(*record.seat, allocation.application->id,
                      {.allocation = &allocation}));
  }
  if (!fault.ok()) return fault;

  if (record.awaits_token) allocation.held = Held::kForToken;
  if (AreDevicesFor(allocation.size(), record.devices, node->devices)) {
    allocation.devices_guessed = record.devices_guessed && record.devices != 0;
    partition_.ledger.Charge(allocation, {node, record.devices});
  } else {
    // Its writer did not know of the node's devices.
    ChargeOn(partition_, allocation, *node, /*known=*/0);
  }
  if (allocation.application != nullptr && !allocation.is_held())
    partition_.runs.NoteReplay(allocation, allocation.run_time.started);
  if (record.awaits_token) {
    partition_.tokens.Request(allocation, step_.now);
  } else if (NeedsToken(allocation)) {
    partition_.tokens.Restore(allocation);
  }
  if (allocation.departure == Departure::kReplaced)
    replaced_placeholders_.emplace(allocation.arrival, &allocation);
  return absl::OkStatus();
}

absl::Status PartitionRestorer::RestoreReplacement(
    const AllocationRecord& record, Allocation& ask) {
  const auto placeholder = replaced_placeholders_.extract(record.replaces);
  Node* destination = partition_.FindNode(record.node);
  if (placeholder.empty() ||
      placeholder.mapped()->application != ask.application ||
      !ask.has_task_group() ||
      (destination == nullptr) != record.node.empty() ||
      destination == placeholder.mapped()->node)
    return Contradiction("ask", ask.key,
                         "its placeholder or its node is missing");
  if (destination != nullptr) {
    // Its placeholder still counts in the queues, so only the node's sum grows.
    if (absl::Status fault = CheckCharge(partition_, *destination, ask.size(),
                                         Foreign::kDefault);
        !fault.ok())
      return fault;
  }
  ask.partner = placeholder.mapped();
  ask.partner->partner = &ask;
  partition_.ledger.SetDestination(
      ask, destination == nullptr
               ? Placement()
               : RestoredPlacement(*destination, ask.size(), record.devices));
  if (NeedsToken(ask)) partition_.tokens.Restore(ask);
  return absl::OkStatus();
}

}  // namespace berth
