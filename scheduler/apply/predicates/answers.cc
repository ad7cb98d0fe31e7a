#include <algorithm>
#include <iterator>

#include "scheduler/apply/holds.h"
#include "scheduler/apply/lifecycle.h"
#include "scheduler/apply/placeholders.h"
#include "scheduler/apply/predicates/predicate_calls.h"
#include "scheduler/apply/releases.h"
#include "scheduler/books/predicates/pending_calls.h"
#include "scheduler/books/predicates/predicate_state.h"
#include "scheduler/model/members.h"

namespace berth {
namespace {

std::vector<bool> RefusedAmong(size_t count, const ShimAnswer& answer) {
  std::vector<bool> refused(answer.refused.empty() ? 0 : count);
  for (const uint32_t index : answer.refused) {
    if (index < count) refused[index] = true;
  }
  return refused;
}

bool IsSet(const std::vector<bool>& flags, size_t index) {
  return index < flags.size() && flags[index];
}

Allocation* FindPending(const Partition& partition, const AskName& name) {
  const Application* application = partition.FindApplication(name.application);
  Allocation* ask = application == nullptr
                        ? nullptr
                        : application->allocations.FindKeyed(name.key);
  return ask != nullptr && ask->arrival == name.arrival && ask->pending()
             ? ask
             : nullptr;
}

// The member that an answer was about may have gone while its gang waits on.
void ResumeGangOf(Partition& partition, const std::string& id) {
  const Application* application = partition.FindApplication(id);
  if (application != nullptr && application->gang != nullptr &&
      application->gang->group != nullptr)
    partition.predicates.state().Resume(application->gang->group->first());
}

// Returns where to note which node it was.
PredicateResults& NoteRefusal(const StepContext& step, Allocation& ask,
                              const Node& node, const std::string& reason) {
  AskPredicateState& state = step.partition.predicates.state().Open(ask);
  if (!state.was_refused || state.reason != reason) {
    step.partition.recorder.NoteRefusal(ask, node, reason);
    state.reason = reason;
  }
  state.was_refused = true;
  state.outdated |= step.partition.predicates.state().AnswerMayBeOutdated();
  ++state.refusals;
  return state.members[ask.key];
}

// The ask that it went back to waits for the answer.
void SeatOrphan(Partition& partition, PendingPredicateCalls::Member& member,
                OrphanRecord orphan) {
  if (Allocation* ask = FindPending(
          partition, {orphan.application, orphan.key, orphan.arrival})) {
    // A counted ask may await several proposals, whose nodes go in any order.
    uint64_t& awaited = partition.predicates.state().Open(*ask).awaited;
    awaited = std::max(awaited, member.call_id);
  }
  member.orphan = std::make_unique<Recorded<OrphanRecord>>(
      Recorded<OrphanRecord>{std::move(orphan)});
  partition.changes.Note(*member.orphan);
}

// The shim took the placement after all, so it has gone with its node.
void LoseOrphan(const StepContext& step, const OrphanRecord& orphan) {
  Partition& partition = step.partition;
  Application* application = partition.FindApplication(orphan.application);
  Allocation* ask = application == nullptr
                        ? nullptr
                        : application->allocations.FindKeyed(orphan.key);
  // Without an id, the shim has only the key to go by. What has that key now is
  // what it took, unless a later placement is on its way to it.
  const bool counted = !orphan.id.empty();
  const bool ours =
      ask != nullptr && ask->pending() &&
      (!counted || (ask->arrival == orphan.arrival && !orphan.superseded));
  if (ask != nullptr && !ours && !counted) return;
  step.Send(Released{.partition = partition.qualified_name,
                     .application = orphan.application,
                     .key = orphan.key,
                     .id = orphan.id,
                     .message = kNodeRemoved});
  if (!ours) return;
  const Lost lost =
      ask->is_placeholder() ? Lost::kOther : Lost::kRealAllocation;
  if (ask->remaining > 1) {
    partition.ledger.AddPending(*ask, -1);
  } else {
    Delete(step, *ask, Ending::kNodeRemoved);
  }
  NoteRelease(step, *application, lost);
}

void SettleOrphan(const StepContext& step, const OrphanRecord& orphan,
                  bool delivered) {
  Partition& partition = step.partition;
  const AskName name{orphan.application, orphan.key, orphan.arrival};
  if (Allocation* ask = FindPending(partition, name))
    partition.predicates.state().Resume(*ask);
  ResumeGangOf(partition, name.application);
  if (delivered) LoseOrphan(step, orphan);
}

// Follows a shim through the members of a gang that it has judged in turn, each
// with those before it assumed. For any other call, every verdict counts.
class Turns {
 public:
  explicit Turns(const StepContext& step) : step_(step) {}

  // For each verdict, in order. `turn` counts the members from 1, and is 0 if
  // they were judged alone. Returns whether the verdict counts: not after a
  // member that passed nowhere, which the later ones may need.
  bool Enter(uint32_t turn, const Node* node, bool passed) {
    if (turn != turn_) {
      broken_ |= turn_ != 0 && !assumed_;
      assumed_ = false;
      turn_ = turn;
    }
    is_alternative_ = assumed_;
    assumed_ |= passed && turn != 0;
    if (turn == 1 && passed && !is_alternative_) anchor_ = node;
    // The others were not judged beside the first member's alternatives.
    return !broken_ && !(turn == 1 && passed && is_alternative_);
  }

  // These are about the last verdict.
  bool is_first_member() const { return turn_ == 1; }
  // Whether it came after the one that the shim has assumed for its member.
  bool is_alternative() const { return is_alternative_; }

  // A refusal that may be due to another member says nothing against the node.
  void NoteRefusal(Allocation& ask, Node& node, bool allocate) const {
    Predicates& predicates = step_.partition.predicates;
    if (turn_ <= 1) {
      if (allocate) predicates.backoff().NoteRefusal(node, ask, step_.now);
    } else if (anchor_ != nullptr) {
      predicates.state().Open(ask).anchor.NoteRefusal(*anchor_, node);
    }
  }

 private:
  const StepContext& step_;
  uint32_t turn_ = 0;
  bool assumed_ = false;
  bool is_alternative_ = false;
  bool broken_ = false;
  const Node* anchor_ = nullptr;
};

void UndoMember(const StepContext& step, Allocation& member, bool refused,
                const std::string& reason, uint32_t turn, Turns& turns) {
  Node& node = *member.node;
  const bool counts = turns.Enter(turn, &node, !refused);
  Allocation* ask = GiveUpRoom(step, member);
  if (ask == nullptr || !counts) return;
  if (refused) turns.NoteRefusal(*ask, node, /*allocate=*/true);
  PredicateResults& results =
      refused ? NoteRefusal(step, *ask, node, reason)
              : step.partition.predicates.state().Open(*ask).members[ask->key];
  // What passed earlier may be as stale, and would cost a round trip a node.
  if (refused || turns.is_first_member()) results.passed.Clear();
  (refused ? results.refused : results.passed).Insert(node);
}

void SettleProposal(const StepContext& step, size_t count,
                    const ShimAnswer& answer) {
  Partition& partition = step.partition;
  const std::vector<bool> refused = RefusedAmong(count, answer);
  const bool whole = std::ranges::count(refused, true) == 0;
  const auto delivered = [&](size_t i) {
    return whole || (answer.partly_delivered && !refused[i]);
  };

  const bool in_turn = partition.predicates.calls().oldest()->in_turn &&
                       !answer.partly_delivered;
  Turns turns(step);
  Application* application = nullptr;
  // Those that go back are first, so that the others do not seem to be the
  // gang.
  for (size_t i = 0; i < count; ++i) {
    Allocation* member =
        partition.predicates.calls().MemberOfOldest(i).allocation;
    if (member == nullptr) continue;
    application = member->application;
    if (!delivered(i)) {
      UndoMember(step, *member, refused[i], answer.reason,
                 in_turn ? static_cast<uint32_t>(i + 1) : 0, turns);
    }
  }
  Allocation* last = nullptr;
  std::vector<Allocation*> released;
  for (size_t i = 0; i < count; ++i) {
    Allocation* member =
        partition.predicates.calls().MemberOfOldest(i).allocation;
    if (member == nullptr) continue;
    partition.predicates.backoff().NotePass(*member->node);
    if (partition.predicates.calls().MemberOfOldest(i).released)
      released.push_back(member);
    Commit(step, *member);
    last = member;
  }

  if (last != nullptr) {
    if (whole && IsGangMember(*last) && last->departure == Departure::kNone)
      NoteGangPlaced(step, *application);
    NoteAllocation(step, *last);
  }
  for (Allocation* member : released)
    Discard(step, *member, Ending::kReleased,
            "released by the resource manager");
  if (application != nullptr && (!whole || !released.empty()))
    NoteRelease(step, *application, Lost::kOther);
  for (size_t i = 0; i < count; ++i) {
    if (const auto& orphan =
            partition.predicates.calls().MemberOfOldest(i).orphan)
      SettleOrphan(step, *orphan, delivered(i));
  }
}

// `last_victim` counts only where there are victims.
void NoteCheck(const StepContext& step, Purpose purpose,
               const PendingPredicateCalls::Asked& check, Allocation& ask,
               bool passed, int64_t last_victim, const std::string& reason,
               Turns& turns) {
  Partition& partition = step.partition;
  Node* node = partition.FindNode(check.node);
  passed &= check.victims.empty() || last_victim < std::ssize(check.victims);
  if (!turns.Enter(check.member, node, passed) || node == nullptr) return;
  const bool preempts = purpose == Purpose::kPreempt;
  // Nothing is stopped but for the very nodes that were assumed together. An
  // alternative's victims leave no room for other members, so a no says little.
  if (preempts && check.member != 0 &&
      (passed ? turns.is_alternative() : !check.chosen))
    return;
  if (!passed) {
    turns.NoteRefusal(ask, *node, check.allocate);
    PredicateResults& results = NoteRefusal(step, ask, *node, reason);
    (preempts         ? results.unclearable
     : check.allocate ? results.refused
                      : results.unsuitable)
        .Insert(*node);
    return;
  }

  AskPredicateState* state = partition.predicates.state().Find(ask);
  if (state == nullptr) return;
  PredicateResults& results = state->members[ask.key];
  if (preempts) {
    const int64_t count =
        std::clamp<int64_t>(last_victim + 1, static_cast<int64_t>(check.needed),
                            std::ssize(check.victims));
    results.clearable[node->number].assign(check.victims.begin(),
                                           check.victims.begin() + count);
  } else {
    if (check.allocate && turns.is_first_member()) results.passed.Clear();
    (check.allocate ? results.passed : results.suitable).Insert(*node);
  }
}

void GiveUpRefusedNodes(Partition& partition, const AskGroup& group) {
  Reservation* reservation = group.reservation;
  if (reservation == nullptr || reservation->waits_until.has_value()) return;
  bool refused = false;
  ForEachPlaced(group, reservation->placements,
                [&](const Allocation& ask, const Node& node) {
                  refused |= !partition.predicates.VerdictsOn(ask).Allows(node);
                });
  if (!refused) return;
  if (reservation->planned())
    return partition.reservations.GiveUpNodes(*reservation);
  partition.reservations.End(*reservation);
}

// Those of two answers may not hold together.
void ForgetClearances(Partition& partition,
                      const std::vector<Allocation*>& asks) {
  for (const Allocation* ask : asks) {
    if (ask == nullptr) continue;
    if (AskPredicateState* state = partition.predicates.state().Find(*ask))
      state->members[ask->key].clearable.clear();
  }
}

void SettleQuestion(const StepContext& step,
                    const PendingPredicateCalls::Call& question,
                    const ShimAnswer& answer) {
  Partition& partition = step.partition;
  std::vector<Allocation*> asks;
  asks.reserve(question.asks.size());
  for (const AskName& name : question.asks)
    asks.push_back(FindPending(partition, name));

  const std::vector<bool> refused =
      RefusedAmong(question.checks.size(), answer);
  if (question.purpose == Purpose::kPreempt &&
      question.checks.front().member != 0)
    ForgetClearances(partition, asks);
  Turns turns(step);
  size_t preemptions = 0;
  for (size_t i = 0; i < question.checks.size(); ++i) {
    const PendingPredicateCalls::Asked& check = question.checks[i];
    int64_t last_victim = 0;
    if (!check.victims.empty() && preemptions < answer.last_victims.size())
      last_victim = answer.last_victims[preemptions++];
    if (Allocation* ask = asks[check.ask]) {
      NoteCheck(step, question.purpose, check, *ask, !IsSet(refused, i),
                last_victim, answer.reason, turns);
    }
  }

  // The nodes that it kept from other preemptors are theirs to try again.
  if (question.purpose == Purpose::kPreempt) partition.retries.NoteChange();
  std::erase(asks, nullptr);
  if (asks.empty())
    return ResumeGangOf(partition, question.asks.front().application);
  Allocation& ask = *asks.front();
  if (question.purpose == Purpose::kReserve) {
    if (refused.empty()) return;
    GiveUpRefusedNodes(partition, *ask.group);
  }
  if (const AskPredicateState* state = partition.predicates.state().Find(ask))
    partition.predicates.state().NoteAnswer(*state, step.now);
  partition.predicates.state().Resume(ask);
}

}  // namespace

bool HandleAnswer(const StepContext& step, const ShimAnswer& answer) {
  PendingPredicateCalls& calls = step.partition.predicates.calls();
  if (calls.empty() || calls.oldest()->id != answer.id) return false;
  step.partition.shared.last_answered = answer.id;
  const PendingPredicateCalls::Call& oldest = *calls.oldest();
  if (oldest.purpose == Purpose::kProposal) {
    SettleProposal(step, oldest.members, answer);
  } else {
    SettleQuestion(step, oldest, answer);
  }
  calls.Pop();
  step.partition.predicates.state().ResumeDeferred();
  return true;
}

void AbandonPredicateCalls(const StepContext& step) {
  PendingPredicateCalls& calls = step.partition.predicates.calls();
  for (; !calls.empty(); calls.Pop()) {
    for (size_t i = 0; i < calls.oldest()->members; ++i) {
      if (Allocation* member = calls.MemberOfOldest(i).allocation)
        CancelHold(step, *member);
    }
  }
}

void EvictHold(const StepContext& step, Allocation& allocation) {
  Partition& partition = step.partition;
  if (allocation.held == Held::kForToken) {
    GiveUpRoom(step, allocation);
    return;
  }
  OrphanRecord orphan{.seat = partition.predicates.SeatOf(allocation),
                      .application = allocation.application->id,
                      .key = allocation.key,
                      .id = allocation.rare->id};
  PendingPredicateCalls::Member& member =
      partition.predicates.calls().Unlink(allocation);
  if (const Allocation* ask = GiveUpRoom(step, allocation))
    orphan.arrival = ask->arrival;
  SeatOrphan(partition, member, std::move(orphan));
}

void ReopenProposal(Partition& partition, uint64_t id,
                    const std::vector<RestoredMember>& members) {
  PendingPredicateCalls& calls = partition.predicates.calls();
  calls.Add(
      {.id = id,
       .in_turn = partition.shared.offers.assumptions && members.size() > 1});
  for (const RestoredMember& one : members) {
    PendingPredicateCalls::Member& member = calls.AddMember(
        one.allocation,
        one.allocation != nullptr ? one.allocation->shape : ShapeRef());
    member.released = one.released;
    if (one.orphan != nullptr)
      SeatOrphan(partition, member, std::move(*one.orphan));
  }
}

}  // namespace berth
