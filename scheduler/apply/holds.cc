#include "scheduler/apply/holds.h"

#include <algorithm>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "scheduler/apply/lifecycle.h"
#include "scheduler/apply/releases.h"
#include "scheduler/apply/size_checks.h"

namespace berth {

namespace {

// Whether they differ at most in what the shim has no say in.
bool WereAskedAlike(const Allocation& a, const Allocation& b) {
  Terms terms = a.shape->terms;
  terms.priority = b.shape->terms.priority;
  terms.confinement = b.shape->terms.confinement;
  return a.stated_priority == b.stated_priority && terms == b.shape->terms &&
         *a.shape->written == *b.shape->written;
}

// Whether the rest of its counted ask has another size, and is out of sight: it
// replaces a placeholder, or awaits a token.
bool RestHasAnotherSize(const Allocation& split) {
  const Application& application = *split.application;
  if (application.held == 0 && application.placeholders() == 0) return false;
  return std::ranges::any_of(
      application.allocations.WithKey(split.key), [&](const Allocation* one) {
        return (one->replacing() || one->held == Held::kForToken) &&
               !WereAskedAlike(*one, split);
      });
}

}  // namespace

Allocation& TakeRoom(const StepContext& step, Allocation& ask,
                     Placement placement, Held held) {
  Partition& partition = step.partition;
  const bool pinned = ask.shape->pinned();
  // It may have asked for a token while it still had a placeholder.
  partition.tokens.Return(ask);
  partition.recorder.NoteWithinLimits(ask);
  Allocation& allocation = SplitOff(partition, ask);
  GiveId(partition, allocation);
  allocation.placed_at = allocation.run_time.started = step.now;
  allocation.held = held;
  partition.ledger.Place(ask, allocation, placement);
  DropIfSpent(ask, allocation);
  if (pinned) partition.reservations.ClearForPinned(*placement.node);
  return allocation;
}

void Commit(const StepContext& step, Allocation& allocation) {
  Partition& partition = step.partition;
  partition.predicates.EndHold(allocation);
  allocation.placed_at = step.now;
  allocation.unwanted = false;
  partition.ledger.Commit(allocation);
  partition.recorder.NotePlacement(allocation);
  partition.predicates.Forget(allocation);
}

Allocation* GiveUpRoom(const StepContext& step, Allocation& allocation) {
  Partition& partition = step.partition;
  if (allocation.unwanted || allocation.departure != Departure::kNone ||
      allocation.application->cancelled) {
    Delete(step, allocation, Ending::kReleased);
    return nullptr;
  }
  Application& application = *allocation.application;
  partition.predicates.EndHold(allocation);
  partition.ledger.Uncharge(allocation);
  allocation.held = Held::kNo;
  allocation.replaced_placeholder = false;
  allocation.run_time.stopping_since = 0;
  application.allocations.ClearId(allocation);
  Allocation* ask = PutBack(step, allocation);
  if (ask != nullptr) NoteRequest(step, application);
  return ask;
}

void CancelHold(const StepContext& step, Allocation& allocation) {
  Application& application = *allocation.application;
  GiveUpRoom(step, allocation);
  NoteRelease(step, application, Lost::kOther);
}

Allocation& SplitOff(Partition& partition, Allocation& ask) {
  if (ask.dialect != Dialect::kAsks) return ask;
  auto copy = std::make_unique<Allocation>(ask);
  copy->remaining = 0;
  copy->group = nullptr;
  ask.has_token = false;
  copy->arrival = ++partition.arrivals;
  return ask.application->allocations.AddCounted(std::move(copy));
}

void DropIfSpent(Allocation& ask, const Allocation& split) {
  if (&ask != &split && ask.remaining == 0)
    ask.application->allocations.Remove(ask);
}

// The time of registration keeps it apart from the ids of an earlier life,
// which the shim may still replay.
void GiveId(const Partition& partition, Allocation& split) {
  if (split.dialect != Dialect::kAsks) return;
  AllocationSet& set = split.application->allocations;
  std::string id =
      absl::StrCat(absl::Hex(absl::ToUnixNanos(partition.registered)), "-",
                   absl::Hex(split.arrival));
  while (set.FindById(id) != nullptr) id += '+';
  set.SetId(split, std::move(id));
}

Allocation* PutBack(const StepContext& step, Allocation& split) {
  Partition& partition = step.partition;
  partition.tokens.Return(split);
  AllocationSet& set = split.application->allocations;
  const absl::Status fault = CheckPending(partition, split.size(), 1, nullptr);
  if (!fault.ok()) {
    step.Send(AllocationRejected{.application = split.application->id,
                                 .key = split.key,
                                 .reason = std::string(fault.message()),
                                 .dialect = split.dialect});
    partition.predicates.Forget(split);
    set.Remove(split);
    return nullptr;
  }

  Allocation* keyed = set.FindKeyed(split.key);
  if (keyed == nullptr && !RestHasAnotherSize(split))
    keyed = &set.AddKeyed(set.Remove(split));
  if (keyed == &split) {
    partition.ledger.AddPending(split, 1);
    return &split;
  }

  // If the shim has sent the key again since, with another size, that stands.
  const bool joins = keyed != nullptr && keyed->pending() &&
                     keyed->dialect == Dialect::kAsks &&
                     WereAskedAlike(*keyed, split);
  if (joins) partition.ledger.AddPending(*keyed, 1);
  set.Remove(split);
  return joins ? keyed : nullptr;
}

}  // namespace berth
