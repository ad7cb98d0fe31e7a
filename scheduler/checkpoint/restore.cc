#include "scheduler/checkpoint/restore.h"

#include <algorithm>
#include <variant>

#include "absl/strings/str_format.h"
#include "core/limits.h"
#include "core/text.h"
#include "scheduler/apply/devices.h"
#include "scheduler/apply/entries.h"
#include "scheduler/apply/lifecycle.h"
#include "scheduler/apply/releases.h"
#include "scheduler/apply/size_checks.h"
#include "scheduler/model/members.h"
#include "scheduler/model/quota.h"

namespace berth {
namespace {

// Far enough from the ends of int64 for any sum that plans make.
Seconds PlanTime(absl::Time time, absl::Time now) {
  return std::clamp<Seconds>(
      absl::ToUnixSeconds(time), 0,
      absl::ToUnixSeconds(now) + 1000 * kLongestEstimate);
}

absl::Status CheckWaiting(const Partition& partition,
                          const AllocationEntry& entry) {
  if (entry.size == nullptr)
    return Contradiction("entry", entry.key, "it has no size");
  return partition.waiting_replays.full() ? TooManyWaiting()
                                          : CheckEntry(entry);
}

absl::Status CheckWaiting(const Partition& partition,
                          const ReleaseEntry& /*entry*/) {
  return partition.waiting_replays.full() ? TooManyWaiting() : absl::OkStatus();
}

}  // namespace

absl::Status Contradiction(absl::string_view kind, absl::string_view name,
                           absl::string_view what) {
  return absl::InvalidArgumentError(
      absl::StrFormat("%s %s: %s", kind, Quoted(name), what));
}

template <typename Record>
void PartitionRestorer::AddStage(
    std::vector<Record>& records,
    absl::Status (PartitionRestorer::*restore)(Record&)) {
  stages_.push_back({records.size(), [this, &records, restore](size_t i) {
                       return (this->*restore)(records[i]);
                     }});
}

PartitionRestorer::PartitionRestorer(Partition& partition,
                                     PartitionCheckpoint& records,
                                     absl::Time now, Output& out)
    : partition_(partition), records_(records), step_{partition, now, out} {
  AddStage(records.own, &PartitionRestorer::RestoreQueues);
  AddStage(records.queues, &PartitionRestorer::RestoreDynamicQueue);
  AddStage(records.nodes, &PartitionRestorer::RestoreNode);
  AddStage(records.applications, &PartitionRestorer::RestoreApplication);
  AddStage(records.allocations, &PartitionRestorer::RestoreAllocation);
  AddStage(records.orphans, &PartitionRestorer::RestoreOrphan);
  stages_.push_back({1, [this](size_t /*i*/) {
                       for (const auto& [id, proposal] : proposals_)
                         ReopenProposal(partition_, id, proposal.members);
                       return absl::OkStatus();
                     }});
  AddStage(records.applications, &PartitionRestorer::FinishApplication);
  AddStage(records.reservations, &PartitionRestorer::RestoreReservation);
  AddStage(records.replays, &PartitionRestorer::RestoreReplay);
  AddStage(records.look_ups, &PartitionRestorer::RestoreLookUp);
  AddStage(records.deferred, &PartitionRestorer::RestoreDeferred);
  arrivals_.reserve(records.applications.size() + records.allocations.size());
}

absl::StatusOr<bool> PartitionRestorer::Advance(int64_t& steps) {
  for (; stage_ < stages_.size(); ++stage_, next_ = 0) {
    for (; next_ < stages_[stage_].count; ++next_, --steps) {
      if (steps <= 0) return false;
      if (absl::Status fault = stages_[stage_].restore(next_); !fault.ok())
        return fault;
    }
  }
  partition_.backlog.Flush();
  for (; !audited_; steps -= HealthAudit::kAllocationsPerStep) {
    if (steps <= 0) return false;
    if (absl::Status fault = AuditSome(); !fault.ok()) return fault;
  }
  RejectThoseWithoutPool();
  return true;
}

absl::Time PartitionRestorer::Past(absl::Time time) const {
  return std::clamp(time, step_.now - absl::Seconds(10 * kLongestEstimate),
                    step_.now);
}

absl::Status PartitionRestorer::ClaimArrival(uint64_t arrival) {
  if (arrival != 0 && arrival <= partition_.arrivals &&
      arrivals_.insert(arrival).second)
    return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat(
      "arrival %d is taken twice, or was never counted", arrival));
}

absl::Status PartitionRestorer::RestoreNode(NodeRecord& record) {
  Output answer;
  HandleNode({partition_, step_.now, answer},
             {.id = record.id,
              .action = record.schedulable ? NodeAction::kCreate
                                           : NodeAction::kCreateDrained,
              .attributes = std::move(record.attributes),
              .capacity = std::move(record.capacity),
              .occupied = std::move(record.occupied)});
  const auto* rejection = std::get_if<NodeRejected>(&answer.replies.front());
  return rejection == nullptr
             ? absl::OkStatus()
             : Contradiction("node", record.id, rejection->reason);
}

absl::Status PartitionRestorer::Seat(const ProposalSeat& seat,
                                     const std::string& application,
                                     RestoredMember member) {
  const RmShared& shared = partition_.shared;
  const auto [found, is_new] = proposals_.try_emplace(
      seat.proposal, OpenProposal{.application = application});
  OpenProposal& proposal = found->second;
  // One gang, and the window of calls before it.
  if (is_new) seats_ += seat.members;
  if (is_new && seats_ <= 2 * int64_t{limits::kPlaceholdersPerGang})
    proposal.members.resize(seat.members);
  if (!shared.offers.predicates || seat.proposal <= shared.last_answered ||
      seat.proposal > shared.last_asked ||
      proposal.application != application ||
      proposal.members.size() != seat.members || seat.index >= seat.members ||
      proposal.members[seat.index].allocation != nullptr ||
      proposal.members[seat.index].orphan != nullptr) {
    return Contradiction(
        "application", application,
        absl::StrFormat("proposal %d is not open, or has no such member",
                        seat.proposal));
  }
  member.released = seat.released;
  proposal.members[seat.index] = member;
  return absl::OkStatus();
}

absl::Status PartitionRestorer::RestoreOrphan(OrphanRecord& record) {
  absl::Status fault = CheckEntry(AllocationEntry{
      .application = record.application, .key = record.key, .id = record.id});
  fault.Update(Seat(record.seat, record.application, {.orphan = &record}));
  return fault;
}

absl::Status PartitionRestorer::RestoreReservation(ReservationRecord& record) {
  const auto application = applications_.find(record.application);
  Allocation* ask =
      application == applications_.end()
          ? nullptr
          : application->second->allocations.FindKeyed(record.key);
  std::vector<Placement> placements;
  for (const std::string& id : record.nodes) {
    if (Node* node = partition_.FindNode(id)) placements.push_back({node});
  }
  const bool planned = record.reason == ReservationReason::kPlanned;
  if (ask == nullptr || !ask->pending() || ask->group->reservation != nullptr ||
      ask->group->kind == GroupKind::kAwaitsPlaceholder ||
      placements.size() != record.nodes.size() ||
      !(placements.size() == CountOf(*ask->group) ||
        (planned && placements.empty())) ||
      (record.reason == ReservationReason::kRequiredNode) !=
          IsPinned(*ask->group) ||
      (record.reason == ReservationReason::kPreemption &&
       !record.waits_until.has_value())) {
    return Contradiction("reservation of", record.key,
                         "it does not match a pending ask and its nodes");
  }

  record.devices.resize(placements.size());
  AllMembers(*ask->group, [&](const Allocation& member, size_t index) {
    if (index == placements.size()) return false;
    placements[index] = RestoredPlacement(*placements[index].node,
                                          member.size(), record.devices[index]);
    return true;
  });
  const absl::Time now = step_.now;
  Reservations& reservations = partition_.reservations;
  partition_.backlog.Flush();
  if (planned) {
    // It finds its line and its limits again at its review, which is due at
    // once.
    Booking booking{.made_at = PlanTime(Past(record.made_at), now),
                    .start = PlanTime(record.start, now),
                    .horizon = PlanTime(record.horizon, now)};
    if (record.deadline.has_value())
      booking.deadline = PlanTime(*record.deadline, now);
    reservations.Book(reservations.Append(*ask, std::nullopt,
                                          PlanTime(Past(record.since), now)),
                      placements, std::move(booking));
  } else {
    if (record.waits_until.has_value())
      record.waits_until =
          std::min(*record.waits_until, now + partition_.options.victim_wait);
    reservations.Make(*ask, record.reason, placements, record.waits_until);
  }
  return absl::OkStatus();
}

absl::Status PartitionRestorer::RestoreReplay(ReplayRecord& record) {
  if (absl::Status fault = CheckWaiting(partition_, record.entry); !fault.ok())
    return fault;
  if (record.entry.node.empty())
    return Contradiction("replay", record.entry.key, "it names no node");
  partition_.waiting_replays.Cancel(record.entry);
  partition_.waiting_replays.Add(
      std::move(record.entry),
      Past(record.deadline - WaitingReplays::kPatience));
  return absl::OkStatus();
}

absl::Status PartitionRestorer::RestoreLookUp(LookUpRecord& record) {
  NewApplication& entry = record.application;
  UserLookUps& look_ups = partition_.user_look_ups;
  absl::Status fault = CheckEntry(entry);
  fault.Update(CheckQuantities(entry.queue_tags.max.value_or(NamedResource())));
  fault.Update(
      CheckQuantities(entry.queue_tags.guaranteed.value_or(NamedResource())));
  fault.Update(CheckRmLimit("applications", look_ups.size(), 1,
                            partition_.options.most.applications));
  if (!fault.ok()) return fault;
  if (look_ups.Awaits(entry.id) ||
      partition_.FindApplication(entry.id) != nullptr)
    return Contradiction("application", entry.id, "it comes twice");
  // The former instance's look-up will never answer.
  std::string user = entry.submitter.user;
  if (look_ups.Await(std::move(entry), step_.now))
    step_.out.user_look_ups.push_back(std::move(user));
  return absl::OkStatus();
}

absl::Status PartitionRestorer::RestoreDeferred(DeferredRecord& record) {
  const std::string application = std::visit(
      [](const auto& entry) { return entry.application; }, record.entry);
  if (!partition_.user_look_ups.Awaits(application))
    return Contradiction("application", application,
                         "an entry waits for it, but it is missing");
  absl::Status fault = std::visit(
      [&](const auto& entry) { return CheckWaiting(partition_, entry); },
      record.entry);
  if (fault.ok())
    partition_.user_look_ups.Defer(application, std::move(record.entry));
  return fault;
}

absl::Status PartitionRestorer::AuditSome() {
  HealthView view;
  audited_ = audit_.Step(partition_, view);
  // A shim may overcommit a node, so `negative_nodes` is no fault.
  for (const HealthView::Faults* faults :
       {&view.negative_partitions, &view.partition_sums, &view.node_sums,
        &view.orphans_on_nodes, &view.orphans_in_applications,
        &view.other_of_nodes, &view.other}) {
    if (!faults->empty()) return absl::InvalidArgumentError(faults->front());
  }
  return absl::OkStatus();
}

void PartitionRestorer::RejectThoseWithoutPool() {
  for (auto& [ask, reason] : std::exchange(without_pool_, {})) {
    Application& application = *ask->application;
    step_.Send(AllocationRejected{.application = application.id,
                                  .key = ask->key,
                                  .reason = std::move(reason),
                                  .dialect = ask->dialect});
    Delete(step_, *ask, Ending::kReleased);
    NoteRelease(step_, application, Lost::kOther);
  }
}

}  // namespace berth
