#include "scheduler/forecast/restore.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "scheduler/apply/devices.h"
#include "scheduler/apply/entries.h"
#include "scheduler/apply/lifecycle.h"
#include "scheduler/apply/queue_tree.h"
#include "scheduler/apply/size_checks.h"
#include "scheduler/model/members.h"

namespace berth {
namespace {

bool RestoreQueue(Partition& partition, const QueueCopy& copy) {
  auto guaranteed = partition.types.Intern(copy.settings.guaranteed);
  auto max = partition.types.Intern(copy.settings.max);
  if (!guaranteed.ok() || !max.ok()) return false;
  Queue& queue = EnsureLeaf(partition, copy.path);
  queue.leaf = copy.leaf;
  queue.config = copy.config;
  queue.settings = copy.settings;
  queue.guaranteed = *std::move(guaranteed);
  queue.own_max = *std::move(max);
  return true;
}

// `application` is null for foreign work.
bool RestoreWork(const StepContext& step, const WorkCopy& copy,
                 Application* application) {
  Partition& partition = step.partition;
  absl::StatusOr<ShapeRef> shape = partition.shapes.Intern(
      copy.size, {.selector = copy.selector,
                  .required_node = copy.required_node,
                  .priority = copy.traits.priority,
                  .may_preempt = copy.traits.allow_preempt_other});
  if (!shape.ok()) return false;
  auto one = std::make_unique<Allocation>(Allocation{
      .key = copy.key,
      .application = application,
      .shape = *std::move(shape),
      .details = copy.details,
      .created = copy.created,
      .placed_at = step.now,
      .run_time = copy.run_time,
      .arrival = copy.arrival,
      .traits = copy.traits,
      .dialect = copy.dialect,
      .foreign = application == nullptr ? Foreign::kDefault : Foreign::kNo,
      .departure = copy.departure});
  partition.arrivals = std::max(partition.arrivals, copy.arrival);
  AllocationSet& set =
      application != nullptr ? application->allocations : partition.foreign;
  if (copy.remaining > 0) {
    if (!CheckPending(partition, one->size(), copy.remaining, nullptr).ok())
      return false;
    partition.ledger.AddPending(set.AddKeyed(std::move(one)), copy.remaining);
    return true;
  }

  Node* node = partition.FindNode(copy.node);
  one->rare.Edit() = {.id = absl::StrCat(copy.arrival), .due = copy.due};
  // Foreign work that has moved between two pages is in both.
  if (node == nullptr || set.FindById(one->rare->id) != nullptr) return true;
  if (!CheckCharge(partition, *node, one->size(), one->foreign).ok())
    return false;
  const Placement placement =
      RestoredPlacement(*node, one->size(), copy.devices);
  partition.ledger.Charge(set.AddCounted(std::move(one)), placement);
  return true;
}

bool RestoreApplication(const StepContext& step, const ApplicationCopy& copy) {
  Partition& partition = step.partition;
  const auto wanted = partition.types.Intern(copy.gang_wanted);
  const auto replayed =
      partition.types.Intern(copy.replayed.value_or(NamedResource()));
  if (!wanted.ok() || !replayed.ok()) return false;

  // Only entering that state starts its timer.
  const bool completing = copy.state == ApplicationState::kCompleting;
  auto owned = std::make_unique<Application>();
  Application& application = *owned;
  application.id = copy.id;
  application.submitter = copy.submitter;
  application.queue = &EnsureLeaf(partition, copy.queue);
  application.arrival = copy.arrival;
  application.submitted = copy.submitted;
  application.state = completing ? ApplicationState::kRunning : copy.state;
  application.started = copy.started;
  application.peak = HeldResource(partition.types, {});
  application.placeholder_timeout = copy.placeholder_timeout;
  application.hard_gang = copy.hard_gang;
  application.stops_whole = copy.stops_whole;
  application.locality =
      MakeLocality(copy.required_level, copy.preferred_level);
  if (application.locality != nullptr)
    partition.topology.Resolve(*application.locality).IgnoreError();
  if (!copy.gang_wanted.empty()) {
    application.gang = std::make_unique<Gang>();
    application.gang->wanted = *wanted;
    application.gang->was_placed = copy.gang_was_placed;
  }
  if (copy.replayed.has_value()) application.replayed = *replayed;
  OpenAccounts(application, partition.types);
  application.queue->applications.emplace(application.arrival, &application);
  partition.applications.emplace(application.id, std::move(owned));

  for (const WorkCopy& work : copy.work) {
    if (!RestoreWork(step, work, &application)) return false;
  }
  partition.ledger.ConfineMoved();
  partition.ledger.Recount(application);
  if (application.gang != nullptr)
    partition.gangs.SetDeadline(application, copy.gang_deadline);
  if (completing) NoteRelease(step, application, Lost::kRealAllocation);
  return true;
}

void RestoreReservation(Partition& partition, const ReservationCopy& copy) {
  const Application& application = *partition.FindApplication(copy.application);
  Allocation* ask = application.allocations.FindKeyed(copy.key);
  if (ask == nullptr || ask->group->reservation != nullptr) return;
  std::vector<Placement> placements;
  const bool has_nodes =
      copy.placements.empty() ||
      AllMembers(*ask->group, [&](const Allocation& member, size_t index) {
        const auto& [id, devices] = copy.placements[index];
        Node* node = partition.FindNode(id);
        if (node != nullptr)
          placements.push_back(
              RestoredPlacement(*node, member.size(), devices));
        return node != nullptr;
      });
  if (!has_nodes) return;
  Reservations& reservations = partition.reservations;
  if (copy.reason != ReservationReason::kPlanned) {
    reservations.Make(*ask, copy.reason, placements, copy.waits_until);
  } else {
    const std::vector<Limit> limits = LimitsOf(application);
    std::optional<Limit> line;
    if (copy.line.has_value()) line = limits.at(*copy.line);
    Booking booking = copy.booking;
    for (const size_t index : copy.limits)
      booking.limits.push_back(limits.at(index));
    reservations.Book(reservations.Append(*ask, line, copy.since), placements,
                      std::move(booking));
  }
  // A node may have been copied before it came to suit the ask.
  absl::flat_hash_set<const Node*> checked;
  for (const Placement& placement : placements) {
    if (checked.insert(placement.node).second)
      reservations.On(NodeUpdated{*placement.node});
  }
}

}  // namespace

bool Restore(const StepContext& step, const BooksCopy& books) {
  Partition& partition = step.partition;
  // With these held, whatever a queue's configuration names can be interned.
  std::vector<HeldResource> types;
  types.reserve(books.types.size());
  for (const auto& [name, type] : books.types)
    types.push_back(partition.types.InternAs(name, type));
  if (!InternTypes(*books.config, partition.types).ok()) return false;
  partition.backlog.AdvanceTo(step.now);
  Configure(partition, books.config);
  partition.history_order.Set(books.history);
  if (books.holder_started_at == partition.claims.now())
    partition.claims.NoteHolderStarts();

  for (const QueueCopy& queue : books.queues) {
    if (!RestoreQueue(partition, queue)) return false;
  }
  for (const NodeCopy& node : books.nodes) {
    HandleNode(step, node.entry);
    for (const WorkCopy& work : node.foreign) {
      if (!RestoreWork(step, work, nullptr)) return false;
    }
  }
  for (const ApplicationCopy& application : books.applications) {
    if (!RestoreApplication(step, application)) return false;
  }
  partition.gpu_mixes.Adopt(books.gpu_mixes);
  partition.backlog.Flush();

  // Their order decides their turns.
  std::vector<const ReservationCopy*> reservations;
  reservations.reserve(books.reservations.size());
  for (const ReservationCopy& one : books.reservations)
    reservations.push_back(&one);
  std::ranges::sort(reservations, {}, &ReservationCopy::number);
  for (const ReservationCopy* one : reservations)
    RestoreReservation(partition, *one);
  partition.backlog.Flush();
  return true;
}

}  // namespace berth
