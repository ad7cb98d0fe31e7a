#include "scheduler/books/predicates/predicate_state.h"

namespace berth {

PredicateState::Key PredicateState::KeyOf(const Allocation& ask) {
  return {ask.application->arrival, IsGangMember(ask) ? "" : ask.key};
}

Allocation* PredicateState::PendingAskOf(const Key& key,
                                         const AskPredicateState& state) {
  const Application& application = *state.application;
  if (key.second.empty()) {
    const AskGroup* group = application.gang->group.get();
    return group == nullptr ? nullptr : &group->first();
  }
  Allocation* ask = application.allocations.FindKeyed(key.second);
  return ask != nullptr && ask->pending() ? ask : nullptr;
}

const AskPredicateState* PredicateState::Find(const Allocation& ask) const {
  if (all_.empty() || ask.application == nullptr || !HasPredicateState(ask))
    return nullptr;
  const auto found = all_.find(KeyOf(ask));
  return found == all_.end() ? nullptr : &found->second;
}

AskPredicateState* PredicateState::Find(const Allocation& ask) {
  return const_cast<AskPredicateState*>(std::as_const(*this).Find(ask));
}

const PredicateResults* PredicateState::LookUp(const Allocation& ask) const {
  const AskPredicateState* state = Find(ask);
  if (state == nullptr) return nullptr;
  const auto found = state->members.find(ask.key);
  return found == state->members.end() ? nullptr : &found->second;
}

AskPredicateState& PredicateState::Open(Allocation& ask) {
  if (IsGangMember(ask)) {
    ask.application->gang->has_predicate_state = true;
  } else if (!std::exchange(ask.has_predicate_state, true)) {
    if (ask.group->kind == GroupKind::kSameShape)
      backlog_.SingleOut(ask, GroupKind::kOwnPredicates);
    backlog_.Unpark(*ask.group);
  }
  AskPredicateState& state = all_[KeyOf(ask)];
  state.application = ask.application;
  return state;
}

void PredicateState::CloseIfDone(const Allocation& ask) {
  const AskPredicateState* state = Find(ask);
  if (state == nullptr) return;
  // Other placements of a counted ask, or other members, still need it.
  const Key key = KeyOf(ask);
  const Allocation* pending = PendingAskOf(key, *state);
  const bool others =
      IsGangMember(ask)
          ? pending != nullptr || ask.application->gang->held_count > 0
          : pending != nullptr && pending != &ask;
  if (others) return;
  resting_.erase(key);
  standing_.erase(key);
  all_.erase(key);
}

void PredicateState::CloseGang(const Allocation& member) {
  all_.erase(KeyOf(member));
  member.application->gang->has_predicate_state = false;
}

void PredicateState::CloseAll(const Application& application) {
  const Key from(application.arrival, "");
  const Key to(application.arrival + 1, "");
  all_.erase(all_.lower_bound(from), all_.lower_bound(to));
  resting_.erase(resting_.lower_bound(from), resting_.lower_bound(to));
  standing_.erase(standing_.lower_bound(from), standing_.lower_bound(to));
}

bool PredicateState::AwaitsAnswer(const Allocation& ask) const {
  // Placeholders that came late must not be placed without those before them.
  if (IsGangMember(ask) && ask.application->gang->held_count > 0) return true;
  const AskPredicateState* state = Find(ask);
  return state != nullptr && state->awaited > shared_.last_answered;
}

void PredicateState::Suspend(Allocation& ask) {
  if (ask.group->kind == GroupKind::kAwaitsPlaceholder) {
    gangs_.DelayReplacement(ask);
  } else {
    backlog_.Suspend(*ask.group, suspended_);
  }
}

void PredicateState::Defer(AskGroup& group) {
  backlog_.Suspend(group, deferred_);
}

void PredicateState::Resume(Allocation& ask) {
  if (ask.group->kind == GroupKind::kAwaitsPlaceholder) {
    gangs_.ResumeReplacement(ask);
  } else {
    backlog_.Resume(*ask.group);
  }
}

void PredicateState::ResumeDeferred() { backlog_.Resume(deferred_); }

void PredicateState::Rest(const Allocation& ask, absl::Time now) {
  AskPredicateState* state = Find(ask);
  if (state == nullptr || state->refusals == 0) return;
  state->exhausted = state->was_exhausted = true;
  Key key = KeyOf(ask);
  // A gang whose first member has other nodes to try is still searching.
  if (shared_.refusals_stand.has_value() && !state->outdated &&
      state->anchor.refused_to_others.empty() && !resting_.contains(key)) {
    if (standing_.empty()) standing_since_ = now;
    standing_.insert(std::move(key));
    return;
  }
  standing_.erase(key);
  if (resting_.empty()) next_retry_ = now + kRetryInterval;
  resting_.insert(std::move(key));
}

void PredicateState::NoteRepeat(const Allocation& ask, absl::Time now) {
  AskPredicateState* state = Find(ask);
  if (state == nullptr) {
    outdated_through_ = shared_.last_asked;
    return;
  }
  state->outdated = true;
  Key key = KeyOf(ask);
  if (standing_.erase(key) == 0) return;
  if (resting_.empty()) next_retry_ = std::max(next_retry_, now);
  resting_.insert(std::move(key));
}

absl::Time PredicateState::NextSlowRetry() const {
  return standing_.empty()
             ? absl::InfiniteFuture()
             : standing_since_ +
                   shared_.refusals_stand.value_or(kRetryInterval);
}

void PredicateState::NoteAnswer(const AskPredicateState& state,
                                absl::Time now) {
  if (state.was_exhausted && !state.exhausted)
    next_retry_ = std::max(next_retry_, now + kRetryInterval);
}

void PredicateState::FireTimer(absl::Time now) {
  if (NextDeadline() > now) return;
  if (NextSlowRetry() <= now) resting_.merge(standing_);
  for (const Key& key : std::exchange(resting_, {})) {
    AskPredicateState& state = all_.at(key);
    // It rests again once it has also run out of nodes to reserve or clear.
    if (state.awaited > shared_.last_answered) continue;
    state.members.clear();
    state.batch = 1;
    state.refusals = 0;
    state.exhausted = state.outdated = false;
    state.anchor.MoveOn();
    Allocation* ask = PendingAskOf(key, state);
    if (ask == nullptr) continue;
    if (!state.anchor.candidates.empty())
      state.members[ask->key].worth_trying = state.anchor.candidates;
    Resume(*ask);
  }
}

void NodeBackoff::NoteRefusal(Node& node, const Allocation& ask,
                              absl::Time now) {
  // One ask's refusal says more about the ask than about the node.
  if (node.first_refused == 0) node.first_refused = ask.arrival;
  if (node.backed_off || node.first_refused == ask.arrival) return;
  Set(node, true);
  expiries_.emplace_back(now + kDuration, node.id);
}

void NodeBackoff::NotePass(Node& node) {
  node.first_refused = 0;
  Set(node, false);
}

void NodeBackoff::Expire(absl::Time now) {
  for (; !expiries_.empty() && expiries_.front().first <= now;
       expiries_.pop_front()) {
    if (Node* node = FindNode(nodes_, expiries_.front().second))
      Set(*node, false);
  }
}

void NodeBackoff::Set(Node& node, bool backed_off) {
  if (std::exchange(node.backed_off, backed_off) != backed_off)
    node_index_.Reorder(node);
}

}  // namespace berth
