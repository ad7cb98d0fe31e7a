#include "scheduler/apply/releases.h"

#include "scheduler/apply/entries.h"
#include "scheduler/apply/holds.h"
#include "scheduler/apply/lifecycle.h"
#include "scheduler/apply/placeholders.h"

namespace berth {
namespace {

// Saturates: the history is for people to read, and must refuse no release.
void AddTo(Application::History& histories, const StepContext& step,
           const Allocation& allocation) {
  const int64_t seconds = absl::ToInt64Seconds(step.now - allocation.placed_at);
  if (seconds == 0) return;
  const std::string* instance_type =
      FindTag(allocation.node->attributes, "si/instance-type");
  const absl::string_view kind =
      instance_type != nullptr ? absl::string_view(*instance_type) : "UNKNOWN";
  HeldResource& history =
      histories.try_emplace(kind, step.partition.types, Resource())
          .first->second;
  Resource sum = *history;
  for (const auto& [type, amount] : allocation.size()) {
    int64_t total = 0;
    const bool overflows = __builtin_mul_overflow(amount, seconds, &total) ||
                           __builtin_add_overflow(total, sum.Get(type), &total);
    sum.Set(type, overflows ? std::numeric_limits<int64_t>::max() : total);
  }
  history.RaiseTo(sum);
}

void AddToHistory(const StepContext& step, const Allocation& allocation) {
  Application& application = *allocation.application;
  if (allocation.is_placeholder())
    return AddTo(application.placeholder_history, step, allocation);
  AddTo(application.history, step, allocation);
  if (allocation.was_preempted())
    AddTo(application.preempted_history, step, allocation);
}

void SendReleased(const StepContext& step, const Allocation& allocation,
                  Termination termination, const char* message) {
  if (AffordReply(step, allocation))
    step.Send(ReleasedOf(step.partition, allocation, termination, message));
}

Departure DepartureFor(Termination termination) {
  if (termination == Termination::kPreempted) return Departure::kPreempted;
  return termination == Termination::kTimeout ? Departure::kTimedOut
                                              : Departure::kReplaced;
}

Ending EndingFor(Termination termination) {
  if (termination == Termination::kPreempted) return Ending::kPreempted;
  return termination == Termination::kTimeout ? Ending::kTimedOut
                                              : Ending::kReplaced;
}

bool Cancels(const ReleaseEntry& entry, const Allocation& ask) {
  return entry.termination != Termination::kTimeout &&
         (ask.dialect != Dialect::kAsks || entry.pending_only);
}

void ReleasePlaced(const StepContext& step, Allocation& allocation,
                   Termination termination) {
  // It may be pending or placed to the shim, and an echo suits both.
  if (allocation.is_held() && allocation.departure == Departure::kNone) {
    if (termination == Termination::kTimeout) return;
    termination = Termination::kStoppedByRm;
  }
  const bool confirms_replacement =
      termination == Termination::kPlaceholderReplaced &&
      allocation.departure == Departure::kReplaced;
  if (allocation.partner != nullptr) {
    if (confirms_replacement) return FinishReplacement(step, allocation);
    UndoReplacement(step, *allocation.partner);
  }
  if (confirms_replacement || termination == Termination::kTimeout ||
      termination == Termination::kPreempted) {
    Delete(step, allocation, EndingFor(termination));
  } else {
    step.partition.run_history.NoteRelease(allocation, step.now);
    Discard(step, allocation, Ending::kReleased,
            "released by the resource manager");
  }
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

// To the shim, what is held is still pending.
void YieldHolds(const StepContext& step, const AllocationSet& set,
                const ReleaseEntry& entry) {
  for (Allocation* match : FindMatches(set, entry)) {
    if (match->is_held()) step.partition.changes.Note(*match);
    if (match->held == Held::kForShim) match->unwanted |= entry.pending_only;
    if (match->held == Held::kForToken && Cancels(entry, *match))
      GiveUpRoom(step, *match);
  }
}

// Until the shim takes it, this is part of a counted ask, which a release by
// key leaves alone.
bool IsProposedRemainder(const ReleaseEntry& entry, const Allocation& match) {
  return match.held == Held::kForShim && match.dialect == Dialect::kAsks &&
         entry.id.empty() && !match.unwanted &&
         match.departure == Departure::kNone;
}

void TakeBack(const StepContext& step, Application& application,
              const ReleaseEntry& entry) {
  std::vector<Allocation*> matches =
      FindMatches(application.allocations, entry);
  std::erase_if(matches,
                [](const Allocation* match) { return !match->announced(); });
  for (Allocation* match : matches) {
    // A move that waits for its node would bring it back.
    step.partition.waiting_replays.Cancel(
        AllocationEntry{.application = application.id,
                        .key = match->key,
                        .id = match->rare->id});
    if (match->partner != nullptr) UndoReplacement(step, *match->partner);
    // A victim that never started has nothing to stop.
    if (match->is_victim()) {
      step.partition.ledger.SetDeparture(*match, Departure::kNone);
      match->rare.Edit().due = absl::InfiniteFuture();
    }
    if (!match->is_held() && match->departure == Departure::kNone)
      step.partition.recorder.NoteEnd(*match, Ending::kReleased);
    if (Allocation* ask = GiveUpRoom(step, *match))
      step.partition.recorder.NoteAsk(*ask);
  }
  if (!matches.empty()) NoteRelease(step, application, Lost::kOther);
}

void Release(const StepContext& step, Application& application,
             const ReleaseEntry& entry) {
  if (entry.take_back) return TakeBack(step, application, entry);
  if (application.held > 0) YieldHolds(step, application.allocations, entry);
  std::vector<Allocation*> matches =
      FindMatches(application.allocations, entry);
  // Asks go first, since releasing a placeholder may place or delete its
  // partner.
  bool any = false;
  for (Allocation*& match : matches) {
    if (match->placed()) continue;
    Allocation& ask = *std::exchange(match, nullptr);
    if (!Cancels(entry, ask)) continue;
    Delete(step, ask, Ending::kReleased);
    any = true;
  }

  Lost lost = Lost::kOther;
  for (Allocation* match : matches) {
    if (match == nullptr || entry.pending_only || !match->announced()) continue;
    if (IsProposedRemainder(entry, *match)) {
      // A shim answers a single proposal before it takes it, but a gang after.
      if (match->is_placeholder() &&
          entry.termination != Termination::kTimeout) {
        step.partition.predicates.ReleaseIfTaken(*match);
        step.partition.changes.Note(*match);
      }
      continue;
    }
    if (!match->is_placeholder()) lost = Lost::kRealAllocation;
    ReleasePlaced(step, *match, entry.termination);
    any = true;
  }
  if (any) NoteRelease(step, application, lost);
}

}  // namespace

void HandleRelease(const StepContext& step, const ReleaseEntry& entry) {
  Partition& partition = step.partition;
  if (partition.user_look_ups.Awaits(entry.application)) {
    if (!partition.waiting_replays.full())
      return partition.user_look_ups.Defer(entry.application, entry);
    return step.Send(AllocationRejected{
        .application = entry.application,
        .key = entry.key,
        .reason = std::string(TooManyWaiting().message()),
        .dialect =
            entry.pending_only ? Dialect::kAsks : Dialect::kAllocations});
  }
  const bool frees = !entry.pending_only && !entry.take_back;
  if (frees) partition.waiting_replays.Cancel(entry);
  if (entry.application.empty()) {
    Allocation* foreign = partition.foreign.FindKeyed(entry.key);
    if (foreign != nullptr && frees) Delete(step, *foreign, Ending::kReleased);
  } else if (Application* application =
                 partition.FindApplication(entry.application)) {
    Release(step, *application, entry);
  }
}

void Delete(const StepContext& step, Allocation& allocation, Ending ending) {
  Partition& partition = step.partition;
  partition.recorder.NoteEnd(allocation, ending);
  Application* application = allocation.application;
  partition.tokens.Return(allocation);
  if (allocation.pending()) {
    partition.ledger.RemovePending(allocation);
  } else if (allocation.replacing()) {
    BreakOffReplacement(partition, allocation);
  } else {
    if (application != nullptr && !allocation.is_held())
      AddToHistory(step, allocation);
    partition.predicates.EndHold(allocation);
    partition.ledger.Uncharge(allocation);
  }
  partition.predicates.Forget(allocation);
  (application != nullptr ? application->allocations : partition.foreign)
      .Remove(allocation);
}

void Discard(const StepContext& step, Allocation& allocation, Ending ending,
             const char* message) {
  if (allocation.announced() && allocation.application != nullptr) {
    SendReleased(step, allocation, Termination::kStoppedByRm, message);
    if (Allocation* real = allocation.partner) {
      if (real->destination != nullptr)
        return FinishReplacement(step, allocation);
      UndoReplacement(step, *real);
    }
  }
  Delete(step, allocation, ending);
}

void Depart(const StepContext& step, Allocation& allocation,
            Termination termination) {
  if (termination == Termination::kPreempted)
    allocation.rare.Edit().due = step.now + step.partition.options.victim_wait;
  if (termination != Termination::kPlaceholderReplaced)
    step.partition.ledger.ExpectToStop(allocation, step.now);
  step.partition.ledger.SetDeparture(allocation, DepartureFor(termination));
}

void AskToStop(const StepContext& step, Allocation& allocation,
               Termination termination, const char* message) {
  SendReleased(step, allocation, termination, message);
  if (allocation.is_placeholder() && termination == Termination::kTimeout) {
    TaskGroupOf(allocation).tally.timed_out +=
        std::max(allocation.remaining, 1);
  }
  if (!allocation.placed())
    return Delete(step, allocation, EndingFor(termination));
  Depart(step, allocation, termination);
}

void AskToYield(const StepContext& step, Allocation& victim,
                std::shared_ptr<const std::string> cause) {
  if (step.out.Afford(cause->size()) && AffordReply(step, victim)) {
    Released released =
        ReleasedOf(step.partition, victim, Termination::kPreempted, "");
    released.cause = std::move(cause);
    step.Send(std::move(released));
  }
  Depart(step, victim, Termination::kPreempted);
}

}  // namespace berth
