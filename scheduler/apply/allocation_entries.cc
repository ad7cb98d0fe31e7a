#include <algorithm>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/text.h"
#include "scheduler/apply/controls.h"
#include "scheduler/apply/devices.h"
#include "scheduler/apply/entries.h"
#include "scheduler/apply/holds.h"
#include "scheduler/apply/lifecycle.h"
#include "scheduler/apply/placeholders.h"
#include "scheduler/apply/releases.h"
#include "scheduler/apply/run_times.h"
#include "scheduler/apply/size_checks.h"
#include "scheduler/apply/work_tags.h"
#include "scheduler/model/checkpoint.h"
#include "scheduler/model/input.h"

namespace berth {
namespace {

std::unique_ptr<Allocation> NewAllocation(const StepContext& step,
                                          AllocationEntry& entry,
                                          Application* application) {
  auto allocation = std::make_unique<Allocation>();
  allocation->key = std::move(entry.key);
  allocation->application = application;
  allocation->details = std::move(entry.details);
  allocation->created = entry.created.value_or(step.now);
  allocation->arrival = ++step.partition.arrivals;
  allocation->traits = entry.traits;
  allocation->stated_priority = entry.traits.priority;
  allocation->dialect = entry.dialect;
  allocation->foreign = entry.foreign;
  if (application != nullptr) {
    allocation->traits.priority =
        application->priority.value_or(entry.traits.priority);
    application->submitted =
        std::min(application->submitted, allocation->created);
  }
  if (allocation->is_placeholder()) {
    PlaceholderTally& tally = TaskGroupOf(*allocation).tally;
    if (tally.size == nullptr) tally.size = entry.size;
    tally.count += entry.count;
  }
  return allocation;
}

// Takes an ask off the books, whether it is pending or replacing a placeholder.
void StopWaiting(Partition& partition, Allocation& ask) {
  partition.tokens.Return(ask);
  if (ask.replacing()) {
    BreakOffReplacement(partition, ask);
  } else {
    partition.ledger.RemovePending(ask);
  }
}

absl::Status CheckNotFailing(const Application* application) {
  if (application == nullptr ||
      application->state != ApplicationState::kFailing)
    return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrFormat(
      "application %s is failing: %s", Quoted(application->id),
      application->cancelled ? kCancelled : "its gang was not placed in time"));
}

// For `entry` in place of `known`, which may be null.
absl::Status CheckGangSize(const Application& application,
                           const AllocationEntry& entry,
                           const Allocation* known) {
  const bool waits = known != nullptr && !known->placed();
  const Gang* gang = application.gang.get();
  if (gang == nullptr || !gang->all_or_none() ||
      !(waits ? known->traits : entry.traits).placeholder ||
      gang->pending_count - (waits ? known->remaining : 0) + entry.count <=
          limits::kPlaceholdersPerGang) {
    return absl::OkStatus();
  }
  return absl::ResourceExhaustedError(absl::StrFormat(
      "its gang would pass the limit of %d pending placeholders",
      limits::kPlaceholdersPerGang));
}

// A replay is never refused over tokens, and takes its own even above the
// limits.
void NoteReplay(Partition& partition, Allocation& allocation,
                std::optional<absl::Time> started) {
  partition.recorder.NoteReplay(allocation);
  partition.runs.NoteReplay(allocation, started);
  Application& application = *allocation.application;
  NoteReplayedUsage(application);
  if (allocation.is_placeholder()) application.gang->was_replayed = true;
  // Its limit may have grown.
  if (application.replayed.has_value()) {
    for (AskGroup* group : application.groups.Elements())
      partition.backlog.Unpark(*group);
  }
  partition.predicates.Forget(allocation);
  if (NeedsToken(allocation)) partition.tokens.Restore(allocation);
}

// To the shim, what is held is still pending, and `entry` replaces it.
void YieldHolds(const StepContext& step, const AllocationEntry& entry,
                const ShapeRef& shape, Application& application) {
  const bool counted = entry.dialect == Dialect::kAsks;
  for (Allocation* one : application.allocations.WithKey(entry.key)) {
    if (one->held == Held::kForShim) one->unwanted = counted;
    if (one->is_held()) step.partition.changes.Note(*one);
    if (one->held == Held::kForToken && (counted || one->size() != shape->size))
      GiveUpRoom(step, *one);
  }
}

// The same for proposed placements of a counted ask whose nodes have gone.
void SupersedeOrphans(Partition& partition, const Allocation& ask) {
  if (!partition.predicates.AwaitsAnswer(ask)) return;
  for (Recorded<OrphanRecord>* orphan : partition.predicates.Orphans()) {
    if (orphan->arrival != ask.arrival) continue;
    orphan->superseded = true;
    partition.changes.Note(*orphan);
  }
}

// To the shim, a placement that is replacing a placeholder is still part of its
// counted ask, which `entry` replaces. Returns how many of those go on.
int32_t KeepReplacements(const StepContext& step, const AllocationEntry& entry,
                         const Shape& shape, Application& application,
                         const Allocation* known) {
  int32_t kept = 0;
  if (entry.dialect != Dialect::kAsks || application.placeholders() == 0)
    return kept;
  for (Allocation* one : application.allocations.WithKey(entry.key)) {
    if (one == known || !one->replacing()) continue;
    if (kept < entry.count && one->size() == shape.size) {
      ++kept;
    } else {
      Delete(step, *one, Ending::kReleased);
    }
  }
  return kept;
}

// Only size and node ever change, so a known key keeps its terms.
ShapeRef Resized(Partition& partition, const Allocation& known,
                 ShapeRef shape) {
  if (known.shape->terms == shape->terms) return shape;
  // Its types are interned and the selector has been read before.
  return partition.shapes.Intern(shape->named, known.shape->terms).value();
}

// Whether an entry names a node, and so states that its work runs there.
enum class Stated { kNo, kQuietly, kWithEcho };

// Resizes or moves what is placed, or places what was pending.
absl::Status Rebook(const StepContext& step, const AllocationEntry& entry,
                    Allocation& allocation, ShapeRef shape, Node& node,
                    Stated stated) {
  Partition& partition = step.partition;
  shape = Resized(partition, allocation, std::move(shape));
  const bool ends_hold = allocation.is_held() && stated != Stated::kNo;
  const bool moves = allocation.node != &node || ends_hold;
  DeviceSet devices =
      stated == Stated::kNo
          ? 0
          : ReadDevices(entry.details.get(), node.devices, partition.types);
  const bool restates =
      AreDevicesFor(shape->size, devices, node.devices) &&
      (devices != allocation.devices || allocation.devices_guessed);
  if (!moves && !restates && allocation.shape == shape) return absl::OkStatus();
  if (!restates && allocation.node == &node && !allocation.devices_guessed)
    devices = allocation.devices;
  absl::Status fault = CheckCharge(partition, node, shape->size,
                                   allocation.foreign, &allocation);
  if (!fault.ok()) return fault;

  const bool was_placed = allocation.placed() && !ends_hold;
  if (ends_hold) {
    partition.predicates.EndHold(allocation);
    partition.ledger.Uncharge(allocation);
    allocation.held = Held::kNo;
    allocation.unwanted = false;
  } else if (was_placed) {
    Allocation* real = allocation.partner;
    if (real != nullptr && (moves || !real->size().FitsIn(shape->size)))
      UndoReplacement(step, *real);
    partition.ledger.Uncharge(allocation);
  } else {
    StopWaiting(partition, allocation);
    allocation.placed_at = step.now;
    // Its age would count the time for which it was seen to wait.
    allocation.run_time.started =
        StartOf(entry.details.get(), step.now, step.now);
    allocation.dialect = Dialect::kAllocations;
  }
  allocation.shape = std::move(shape);
  ChargeOn(partition, allocation, node, devices);
  if (allocation.application != nullptr && moves) {
    if (!was_placed)
      NoteReplay(partition, allocation, allocation.run_time.started);
    if (stated == Stated::kWithEcho) SendPlaced(step, allocation);
    NoteAllocation(step, allocation);
  }
  return absl::OkStatus();
}

absl::Status Replay(const StepContext& step, AllocationEntry& entry,
                    ShapeRef shape, Application* application, Node& node) {
  Partition& partition = step.partition;
  AllocationSet& set =
      application != nullptr ? application->allocations : partition.foreign;
  const bool counted = !entry.id.empty();
  if (Allocation* known =
          counted ? set.FindById(entry.id) : set.FindKeyed(entry.key)) {
    partition.waiting_replays.Cancel(entry);
    absl::Status fault =
        Rebook(step, entry, *known, std::move(shape), node,
               entry.echo ? Stated::kWithEcho : Stated::kQuietly);
    if (fault.ok())
      ApplyWorkTags(step, *known, entry.details.get(), entry.traits);
    return fault;
  }
  absl::Status fault = CheckCharge(partition, node, shape->size, entry.foreign);
  // What runs of a cancelled application must come on the books to be stopped.
  const bool cancelled = application != nullptr && application->cancelled;
  if (!cancelled) fault.Update(CheckNotFailing(application));
  // It already runs, so pending asks must not keep it off the books.
  fault.Update(CheckRmLimit("allocations", partition.shared.placed, 1,
                            partition.options.most.allocations));
  if (!fault.ok()) return fault;

  partition.waiting_replays.Cancel(entry);
  std::unique_ptr<Allocation> owned = NewAllocation(step, entry, application);
  if (counted) {
    owned->rare.Edit().id = std::move(entry.id);
    owned->dialect = Dialect::kAsks;
  }
  owned->shape = std::move(shape);
  owned->placed_at = step.now;
  if (application != nullptr) {
    SetRunTime(partition, *owned, owned->size(),
               ReadTimeTags(owned->details.get(), *application).stated);
  }
  owned->run_time.started =
      StartOf(owned->details.get(), owned->created, step.now);
  Allocation& allocation = counted ? set.AddCounted(std::move(owned))
                                   : set.AddKeyed(std::move(owned));
  ChargeOn(
      partition, allocation, node,
      ReadDevices(allocation.details.get(), node.devices, partition.types));
  if (application != nullptr) {
    const bool has_age =
        entry.created.has_value() || (allocation.details != nullptr &&
                                      allocation.details->started.has_value());
    NoteReplay(
        partition, allocation,
        has_age ? std::optional(allocation.run_time.started) : std::nullopt);
    if (entry.echo) SendPlaced(step, allocation);
    NoteRequest(step, *application);
    NoteAllocation(step, allocation);
  }
  ApplyWorkTags(step, allocation, allocation.details.get(), entry.traits);
  if (cancelled) StopCancelled(step, allocation);
  return absl::OkStatus();
}

// As the shim sees it. `ask` may be null.
bool IsWaiting(const Allocation* ask) {
  return ask != nullptr && (!ask->placed() || ask->is_held());
}

// `tags` is what ReadScope() has made of the entry.
absl::Status Ask(const StepContext& step, AllocationEntry& entry,
                 ShapeRef shape, absl::Status tags, Application& application) {
  Partition& partition = step.partition;
  AllocationSet& set = application.allocations;
  const TimeTags times = ReadTimeTags(entry.details.get(), application);
  // A known ask keeps its times, though a reload may have lowered the leaf's.
  if (!times.fault.ok() && !IsWaiting(set.FindKeyed(entry.key)))
    tags.Update(times.fault);
  if (application.held > 0 && tags.ok())
    YieldHolds(step, entry, shape, application);
  Allocation* known = entry.id.empty() ? nullptr : set.FindById(entry.id);
  if (known == nullptr) known = set.FindKeyed(entry.key);
  const bool placed = known != nullptr && known->placed();
  if (IsWaiting(known)) partition.predicates.NoteRepeat(*known, step.now);
  if (placed && entry.dialect == Dialect::kAllocations) {
    partition.waiting_replays.Cancel(entry);
    return Rebook(step, entry, *known, std::move(shape), *known->node,
                  Stated::kNo);
  }
  absl::Status fault = CheckPending(partition, shape->size, entry.count, known);
  fault.Update(tags);
  fault.Update(CheckNotFailing(&application));
  fault.Update(CheckGangSize(application, entry, known));
  fault.Update(CheckRmLimit(
      "asks and allocations",
      partition.shared.pending + partition.shared.placed,
      entry.count -
          (known == nullptr || placed ? 0 : std::max(known->remaining, 1)),
      partition.options.most.allocations));
  if (!fault.ok()) return fault;

  partition.waiting_replays.Cancel(entry);
  if (known != nullptr) partition.changes.Note(*known);
  if (known != nullptr && known->pending() && entry.dialect == Dialect::kAsks)
    SupersedeOrphans(partition, *known);
  if (placed) {
    // An ask of the older dialect is for more placements under that key.
    set.AddCounted(set.Remove(*known));
    known = nullptr;
  }
  entry.count -= KeepReplacements(step, entry, *shape, application, known);
  if (entry.count == 0) {
    if (known != nullptr) Delete(step, *known, Ending::kReleased);
    return absl::OkStatus();
  }
  if (known == nullptr) {
    known = &set.AddKeyed(NewAllocation(step, entry, &application));
    SetRunTime(partition, *known, shape->size, times.stated);
  } else {
    shape = Resized(partition, *known, std::move(shape));
    const bool repeats =
        known->shape == shape && std::max(known->remaining, 1) == entry.count;
    // A real ask in a replacement is placed in the dialect that it began in.
    if (!repeats || known->pending()) known->dialect = entry.dialect;
    if (repeats) return absl::OkStatus();
    StopWaiting(partition, *known);
  }
  known->shape = std::move(shape);
  partition.ledger.AddPending(*known, entry.count);
  partition.recorder.NoteAsk(*known);
  NoteRequest(step, application);
  return absl::OkStatus();
}

// A fault in the tags of its token goes to `tags`, since it refuses no replay.
absl::StatusOr<ShapeRef> ShapeOf(Partition& partition,
                                 const AllocationEntry& entry,
                                 absl::Status& tags) {
  if (entry.details == nullptr && entry.foreign == Foreign::kNo)
    return partition.shapes.InternPlain(entry.size, entry.traits);
  Terms terms = TermsOf(entry);
  absl::StatusOr<TokenScope> scope = ReadScope(entry, partition.options);
  tags = scope.status();
  if (scope.ok()) terms.scope = *std::move(scope);
  return partition.shapes.Intern(entry.size, terms);
}

// Leaves the names in `entry` if it fails.
absl::Status TryAllocation(const StepContext& step, AllocationEntry& entry) {
  Partition& partition = step.partition;
  if (absl::Status fault = CheckEntry(entry); !fault.ok()) return fault;
  absl::Status tags;
  absl::StatusOr<ShapeRef> shape = ShapeOf(partition, entry, tags);
  if (!shape.ok()) return shape.status();

  const bool foreign = entry.foreign != Foreign::kNo;
  if (foreign) {
    entry.application.clear();
    entry.id.clear();
  } else if ((*shape)->size.empty()) {
    return absl::InvalidArgumentError("it has no positive quantity");
  }
  Application* application = partition.FindApplication(entry.application);
  if (application == nullptr &&
      partition.user_look_ups.Awaits(entry.application)) {
    if (partition.waiting_replays.full()) return TooManyWaiting();
    const std::string id = entry.application;
    partition.user_look_ups.Defer(id, std::move(entry));
    return absl::OkStatus();
  }
  if (entry.node.empty()) {
    if (application == nullptr) {
      return absl::NotFoundError(absl::StrFormat("application %s is unknown",
                                                 Quoted(entry.application)));
    }
    return Ask(step, entry, *std::move(shape), std::move(tags), *application);
  }
  Node* node = partition.FindNode(entry.node);
  if (node != nullptr && (foreign || application != nullptr)) {
    return Replay(step, entry, *std::move(shape), application, *node);
  }
  // If this replaces another, it has just made room for itself.
  partition.waiting_replays.Cancel(entry);
  if (partition.waiting_replays.full()) return TooManyWaiting();
  partition.waiting_replays.Add(std::move(entry), step.now);
  return absl::OkStatus();
}

void Reject(const StepContext& step, AllocationEntry entry,
            std::string reason) {
  step.Send(RejectionOf(std::move(entry), std::move(reason)));
}

bool LacksApplication(const Partition& partition,
                      const AllocationEntry& entry) {
  return entry.foreign == Foreign::kNo &&
         partition.FindApplication(entry.application) == nullptr;
}

}  // namespace

absl::Status TooManyWaiting() {
  return absl::ResourceExhaustedError(absl::StrFormat(
      "its node or application is not known yet, and the limit of %d waiting "
      "replays is reached",
      limits::kWaitingReplays));
}

void HandleAllocation(const StepContext& step, AllocationEntry&& entry) {
  const absl::Status fault = TryAllocation(step, entry);
  if (!fault.ok()) Reject(step, std::move(entry), std::string(fault.message()));
}

void ApplyWaitingReplays(const StepContext& step,
                         const std::vector<uint64_t>& numbers) {
  Partition& partition = step.partition;
  for (uint64_t number : numbers) {
    const AllocationEntry& entry = partition.waiting_replays.Peek(number);
    if (partition.FindNode(entry.node) != nullptr &&
        !LacksApplication(partition, entry)) {
      HandleAllocation(step, partition.waiting_replays.Take(number));
    }
  }
}

void RejectWaitingReplays(const StepContext& step,
                          const std::vector<uint64_t>& numbers,
                          const char* reason) {
  for (uint64_t number : numbers)
    Reject(step, step.partition.waiting_replays.Take(number), reason);
}

void RejectReplaysOn(const StepContext& step, const std::string& node,
                     bool existed) {
  RejectWaitingReplays(step, step.partition.waiting_replays.OnNode(node),
                       kNodeRemoved);
  for (AllocationEntry& entry :
       step.partition.user_look_ups.TakeReplaysOn(node, existed))
    Reject(step, std::move(entry), kNodeRemoved);
}

void RejectOverdueReplays(const StepContext& step) {
  while (auto entry = step.partition.waiting_replays.TakeOverdue(step.now)) {
    const std::string missing =
        LacksApplication(step.partition, *entry)
            ? absl::StrCat("application ", Quoted(entry->application))
            : absl::StrCat("node ", Quoted(entry->node));
    Reject(step, *std::move(entry),
           absl::StrCat(missing, " is still unknown after ",
                        absl::FormatDuration(WaitingReplays::kPatience)));
  }
}

}  // namespace berth
