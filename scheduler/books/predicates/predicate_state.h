#ifndef BERTH_SCHEDULER_BOOKS_PREDICATES_PREDICATE_STATE_H_
#define BERTH_SCHEDULER_BOOKS_PREDICATES_PREDICATE_STATE_H_

#include <algorithm>
#include <bit>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/time/time.h"
#include "scheduler/books/gangs.h"
#include "scheduler/model/rm_shared.h"

namespace berth {

// Nodes, by number.
class NodeSet {
 public:
  bool Contains(const Node& node) const {
    const size_t word = node.number / 64;
    return word < words_.size() && (words_[word] & Bit(node)) != 0;
  }
  void Insert(const Node& node) {
    if (node.number / 64 >= words_.size()) words_.resize(node.number / 64 + 1);
    words_[node.number / 64] |= Bit(node);
  }
  void Clear() { words_.clear(); }
  bool empty() const { return words_.empty(); }

  // Calls `visit` with each number.
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (size_t word = 0; word < words_.size(); ++word) {
      for (uint64_t bits = words_[word]; bits != 0; bits &= bits - 1)
        visit(static_cast<uint32_t>(64 * word + std::countr_zero(bits)));
    }
  }

 private:
  static uint64_t Bit(const Node& node) {
    return uint64_t{1} << (node.number % 64);
  }

  std::vector<uint64_t> words_;
};

// What the shim's predicates have said of one ask since its last retry. Answers
// change without notice, so a refusal only keeps the search moving on, and a
// pass only says where to propose.
struct PredicateResults {
  // With `allocate`.
  NodeSet refused;
  NodeSet passed;
  // Without.
  NodeSet unsuitable;
  NodeSet suitable;
  // By PreemptionPredicates. Each node that passed has the arrivals of the
  // victims that the shim counts on.
  NodeSet unclearable;
  absl::btree_map<uint32_t, std::vector<uint64_t>> clearable;
  // For a gang's first member: where to go until the shim has spoken.
  NodeSet worth_trying;
};

// Where a gang's first member stood while the shim judged the others. If those
// run out of nodes, the next retry moves it to a node that they were refused in
// every retry so far. That leads from one zone or rack to the next, without
// Berth knowing of either.
struct Anchor {
  // The number of the first node that it was accepted on since the last retry.
  std::optional<uint32_t> node;
  NodeSet refused_to_others;
  // Where this retry has sent it. Empty for anywhere.
  NodeSet candidates;

  // With `first` accepted and assumed there, another member was `refused`.
  void NoteRefusal(const Node& first, const Node& refused) {
    if (node.value_or(first.number) != first.number) return;
    node = first.number;
    if (&refused != &first &&
        (candidates.empty() || candidates.Contains(refused)))
      refused_to_others.Insert(refused);
  }
  void MoveOn() { *this = {.candidates = std::move(refused_to_others)}; }
};

// The search for nodes that the shim accepts, for one ask or one gang.
struct AskPredicateState {
  Application* application = nullptr;
  // By key.
  absl::node_hash_map<std::string, PredicateResults> members;
  Anchor anchor;
  // The proposal or question whose answer it needs before it may go on.
  uint64_t awaited = 0;
  // How many nodes the next question covers for each member.
  size_t batch = 1;
  // Since its last retry; and the last reason given.
  int64_t refusals = 0;
  std::string reason;
  // Whether it was ever refused, so that it asks before it proposes.
  bool was_refused = false;
  // Whether it has run out of nodes since its last retry, and ever.
  bool exhausted = false;
  bool was_exhausted = false;
  // Whether the shim has said since the last retry that its answers may have
  // changed.
  bool outdated = false;
};

// Whether the ask, or its gang, may have an AskPredicateState.
inline bool HasPredicateState(const Allocation& ask) {
  return IsGangMember(ask) ? ask.application->gang->has_predicate_state
                           : ask.has_predicate_state;
}

// The state of each ask and gang that the shim has been asked about, and the
// timer that retries those which have run out of nodes. They are all retried at
// one moment, so that the order of the walk decides who gets a node that has
// changed its mind. If the shim says when that may be, the others stand aside
// until a much slower timer.
class PredicateState {
 public:
  static constexpr absl::Duration kRetryInterval = absl::Seconds(1);

  PredicateState(const RmShared& shared, Backlog& backlog, Gangs& gangs)
      : shared_(shared), backlog_(backlog), gangs_(gangs) {}

  // Null if there is none.
  const AskPredicateState* Find(const Allocation& ask) const;
  AskPredicateState* Find(const Allocation& ask);
  const PredicateResults* ResultsOf(const Allocation& ask) const {
    return all_.empty() ? nullptr : LookUp(ask);
  }

  // Made if need be, for a pending ask. That gives it a group of its own.
  AskPredicateState& Open(Allocation& ask);
  // When an ask has been placed or has gone.
  void Close(const Allocation& ask) {
    if (!all_.empty()) CloseIfDone(ask);
  }
  // For a pending gang that the shim has never refused.
  void CloseGang(const Allocation& member);
  void CloseAll(const Application& application);

  // Whether a pending ask cannot go on before an answer has come.
  bool AwaitsAnswer(const Allocation& ask) const;
  // Hides it until Resume().
  void Suspend(Allocation& ask);
  // Hides it until any answer comes.
  void Defer(AskGroup& group);
  // Has the walk look at a pending ask again.
  void Resume(Allocation& ask);
  void ResumeDeferred();

  // When a pending ask has found no node. Retries it later if it was
  // refused.
  void NoteNoNode(const Allocation& ask, absl::Time now) {
    if (!all_.empty()) Rest(ask, now);
  }
  // Has it retried soon, though refusals stand.
  void NoteRepeat(const Allocation& ask, absl::Time now);
  // Whether the answer being settled may be older than a repeat of its ask,
  // which had no state then.
  bool AnswerMayBeOutdated() const {
    return shared_.last_answered <= outdated_through_;
  }
  // A retry that is still being worked through puts off the next.
  void NoteAnswer(const AskPredicateState& state, absl::Time now);

  void FireTimer(absl::Time now);
  // InfiniteFuture() if there is none.
  absl::Time NextDeadline() const {
    return std::min(resting_.empty() ? absl::InfiniteFuture() : next_retry_,
                    NextSlowRetry());
  }

  size_t size() const { return all_.size(); }

 private:
  // The application's arrival, and the ask's key, which is empty for a gang.
  using Key = std::pair<uint64_t, std::string>;

  static Key KeyOf(const Allocation& ask);
  // Null if none of its asks is pending.
  static Allocation* PendingAskOf(const Key& key,
                                  const AskPredicateState& state);
  const PredicateResults* LookUp(const Allocation& ask) const;
  void CloseIfDone(const Allocation& ask);
  void Rest(const Allocation& ask, absl::Time now);
  absl::Time NextSlowRetry() const;

  const RmShared& shared_;
  Backlog& backlog_;
  Gangs& gangs_;
  std::map<Key, AskPredicateState> all_;
  absl::btree_set<Key> resting_;
  absl::Time next_retry_ = absl::InfinitePast();
  // Those that wait for the slow timer instead, and since when the first has.
  absl::btree_set<Key> standing_;
  absl::Time standing_since_;
  // The id of a call.
  uint64_t outdated_through_ = 0;
  SuspendedGroups suspended_;
  SuspendedGroups deferred_;
};

// Moves the nodes that keep refusing to the end of the order, for a while.
//
// A tainted node stays empty, so it would else be first in line for every ask.
// This remembers no answer: such a node is still tried, after the others.
class NodeBackoff {
 public:
  static constexpr absl::Duration kDuration = absl::Seconds(5);

  NodeBackoff(const NodesById& nodes, NodeIndex& node_index)
      : nodes_(nodes), node_index_(node_index) {}

  void NoteRefusal(Node& node, const Allocation& ask, absl::Time now);
  void NotePass(Node& node);
  // Needs no deadline: the order matters only when something is placed.
  void Expire(absl::Time now);

 private:
  void Set(Node& node, bool backed_off);

  const NodesById& nodes_;
  NodeIndex& node_index_;
  std::deque<std::pair<absl::Time, std::string>> expiries_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_PREDICATES_PREDICATE_STATE_H_
