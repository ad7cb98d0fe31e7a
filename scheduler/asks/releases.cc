#include "scheduler/asks/releases.h"

#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "scheduler/applications/lifecycle.h"

namespace berth {
namespace {

// Saturates: the history is for people to read, and must refuse no release.
void AddToHistory(const Step& step, const Allocation& allocation) {
  const int64_t seconds = absl::ToInt64Seconds(step.now - allocation.placed_at);
  if (seconds == 0) return;
  const std::string* instance_type =
      FindTag(allocation.node->attributes, "si/instance-type");
  HeldResource& history =
      allocation.application
          ->history[instance_type != nullptr ? absl::string_view(*instance_type)
                                             : "UNKNOWN"];
  Resource sum = *history;
  for (const auto& [type, amount] : allocation.size()) {
    int64_t total = 0;
    const bool overflows = __builtin_mul_overflow(amount, seconds, &total) ||
                           __builtin_add_overflow(total, sum.Get(type), &total);
    sum.Set(type, overflows ? std::numeric_limits<int64_t>::max() : total);
  }
  history = HeldResource(step.partition.types, std::move(sum));
}

// Without a word to the shim.
void Delete(const Step& step, Allocation& allocation) {
  Partition& partition = step.partition;
  Application* application = allocation.application;
  if (allocation.pending()) {
    partition.ledger.RemovePending(allocation);
  } else {
    if (application != nullptr) AddToHistory(step, allocation);
    partition.ledger.Uncharge(allocation);
  }
  (application != nullptr ? application->allocations : partition.foreign)
      .Remove(allocation);
}

// Returns whether the allocation has gone.
bool Release(const Step& step, Allocation& allocation,
             const ReleaseEntry& entry) {
  const Termination termination = entry.termination;
  if (allocation.pending()) {
    const bool remainder = allocation.dialect == Dialect::kAsks;
    if (termination == Termination::kTimeout ||
        (remainder && !entry.pending_only)) {
      return false;
    }
    Delete(step, allocation);
  } else if (entry.pending_only) {
    return false;
  } else if (termination == Termination::kTimeout ||
             termination == Termination::kPreempted) {
    Delete(step, allocation);
  } else {
    Discard(step, allocation, "released by the resource manager");
  }
  return true;
}

std::vector<Allocation*> FindMatches(const AllocationSet& set,
                                     const ReleaseEntry& entry) {
  if (!entry.id.empty()) {
    Allocation* found = set.FindById(entry.id);
    if (found == nullptr) return {};
    return {found};
  }
  return entry.key.empty() ? set.All() : set.WithKey(entry.key);
}

}  // namespace

void HandleRelease(const Step& step, const ReleaseEntry& entry) {
  Partition& partition = step.partition;
  if (partition.user_look_ups.Awaits(entry.application)) {
    partition.user_look_ups.Defer(entry.application, entry);
    return;
  }
  if (!entry.pending_only) partition.waiting_replays.Cancel(entry);

  if (entry.application.empty()) {
    Allocation* foreign = partition.foreign.FindKeyed(entry.key);
    if (foreign != nullptr && !entry.pending_only) Delete(step, *foreign);
  } else if (Application* application =
                 partition.FindApplication(entry.application)) {
    bool any = false;
    for (Allocation* match : FindMatches(application->allocations, entry)) {
      any |= Release(step, *match, entry);
    }
    if (any) NoteRelease(step, *application);
  }
}

void Discard(const Step& step, Allocation& allocation, const char* message) {
  if (!allocation.pending() && allocation.application != nullptr) {
    step.Send(Released{.partition = step.partition.qualified_name,
                       .application = allocation.application->id,
                       .key = allocation.key,
                       .id = allocation.id,
                       .message = message});
  }
  Delete(step, allocation);
}

}  // namespace berth
