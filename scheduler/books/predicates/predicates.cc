#include "scheduler/books/predicates/predicates.h"

#include "scheduler/books/predicates/pending_calls.h"
#include "scheduler/books/predicates/predicate_state.h"

namespace berth {

bool NodeVerdicts::Allows(const Node& node) const {
  return empty() || !(results_->refused.Contains(node) ||
                      results_->unsuitable.Contains(node));
}

bool NodeVerdicts::AllowsPreempting(const Node& node) const {
  return empty() || !(results_->refused.Contains(node) ||
                      results_->unclearable.Contains(node));
}

bool NodeVerdicts::AgreesToPreempt(const Node& node) const {
  if (empty()) return false;
  return results_->clearable.empty()
             ? results_->worth_trying.Contains(node)
             : results_->clearable.contains(node.number);
}

bool NodeVerdicts::AgreesToPreemptAnywhere() const {
  return !empty() &&
         !(results_->clearable.empty() && results_->worth_trying.empty());
}

void NodeVerdicts::ForEachAccepted(
    absl::FunctionRef<void(uint32_t)> visit) const {
  (results_->passed.empty() ? results_->worth_trying : results_->passed)
      .ForEach(visit);
}

void NodeVerdicts::ForEachSuitable(
    absl::FunctionRef<void(uint32_t)> visit) const {
  results_->suitable.ForEach(visit);
}

Predicates::Predicates(const RmShared& shared, const NodesById& nodes,
                       NodeIndex& node_index, Backlog& backlog, Gangs& gangs)
    : shared_(shared),
      calls_(std::make_unique<PendingPredicateCalls>()),
      state_(std::make_unique<PredicateState>(shared, backlog, gangs)),
      backoff_(std::make_unique<NodeBackoff>(nodes, node_index)) {}

Predicates::~Predicates() = default;

NodeVerdicts Predicates::VerdictsOn(const Allocation& ask) const {
  return NodeVerdicts(state_->ResultsOf(ask));
}

std::optional<PredicateRefusal> Predicates::RefusalOf(
    const Allocation& ask) const {
  const AskPredicateState* state = state_->Find(ask);
  if (state == nullptr || !state->was_refused) return std::nullopt;
  return PredicateRefusal{state->reason, state->exhausted,
                          state->was_exhausted};
}

bool Predicates::AwaitsAnswer(const Allocation& ask) const {
  return enabled() && state_->AwaitsAnswer(ask);
}

bool Predicates::IsInQuestion(const Node& node) const {
  return calls_->IsInQuestion(node);
}

bool Predicates::IsProposed(const Allocation& allocation) const {
  return calls_->Lists(allocation);
}

ProposalSeat Predicates::SeatOf(const Allocation& allocation) const {
  return calls_->SeatOf(allocation);
}

std::vector<Recorded<OrphanRecord>*> Predicates::Orphans() const {
  std::vector<Recorded<OrphanRecord>*> orphans;
  for (const PendingPredicateCalls::Member& member : calls_->members()) {
    if (member.orphan != nullptr) orphans.push_back(member.orphan.get());
  }
  return orphans;
}

bool Predicates::has_open_calls() const { return !calls_->empty(); }
bool Predicates::is_saturated() const { return enabled() && calls_->full(); }
size_t Predicates::size() const { return state_->size(); }

void Predicates::Suspend(Allocation& ask) { state_->Suspend(ask); }

void Predicates::NoteNoNode(const Allocation& ask, absl::Time now) {
  state_->NoteNoNode(ask, now);
}

void Predicates::NoteRepeat(const Allocation& ask, absl::Time now) {
  if (shared_.refusals_stand.has_value()) state_->NoteRepeat(ask, now);
}

void Predicates::EndHold(const Allocation& allocation) {
  if (allocation.held == Held::kForShim) calls_->Unlink(allocation);
}

void Predicates::ReleaseIfTaken(const Allocation& allocation) {
  calls_->MemberOf(allocation).released = true;
}

void Predicates::Forget(const Allocation& ask) { state_->Close(ask); }

void Predicates::Forget(const Application& application) {
  state_->CloseAll(application);
}

void Predicates::FireTimers(absl::Time now) {
  state_->FireTimer(now);
  backoff_->Expire(now);
}

absl::Time Predicates::NextDeadline() const { return state_->NextDeadline(); }

}  // namespace berth
