#ifndef BERTH_SCHEDULER_BOOKS_PREDICATES_PREDICATES_H_
#define BERTH_SCHEDULER_BOOKS_PREDICATES_PREDICATES_H_

// All that the rest of the scheduler knows of a shim's predicates. Only the
// files in the two `predicates` folders include the headers beside this one.

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "scheduler/books/gangs.h"
#include "scheduler/model/rm_shared.h"

namespace berth {

class NodeBackoff;
class PendingPredicateCalls;
class PredicateState;
struct PredicateResults;
struct ProposalSeat;
struct OrphanRecord;
template <typename Record>
struct Recorded;

// What the shim has said of the nodes for one ask. Valid until the books next
// change.
class NodeVerdicts {
 public:
  // With null, it has said nothing.
  explicit NodeVerdicts(const PredicateResults* results) : results_(results) {}

  bool empty() const { return results_ == nullptr; }
  // Whether it has not refused the node for placing or reserving.
  bool Allows(const Node& node) const;
  // The same for preempting. What makes a node unsuitable may be a victim.
  bool AllowsPreempting(const Node& node) const;
  // Whether it has named the victims that it needs there, or on any node. Until
  // it has, or has accepted a node, the nodes that are worth trying stand in.
  bool AgreesToPreempt(const Node& node) const;
  bool AgreesToPreemptAnywhere() const;

  // These visit the numbers of the nodes that it has accepted: for placing the
  // ask, and for taking the place of a placeholder. The verdicts must not be
  // empty.
  void ForEachAccepted(absl::FunctionRef<void(uint32_t)> visit) const;
  void ForEachSuitable(absl::FunctionRef<void(uint32_t)> visit) const;

 private:
  const PredicateResults* results_;
};

// That the shim has refused an ask, or its gang, some node.
struct PredicateRefusal {
  // The last that it gave.
  absl::string_view reason;
  // Whether the ask has run out of nodes since its last retry, and ever.
  bool exhausted = false;
  bool was_exhausted = false;
};

// A partition's open proposals and questions, and what has been answered. For a
// shim without predicates it stays empty, and allows everything.
class Predicates {
 public:
  Predicates(const RmShared& shared, const NodesById& nodes,
             NodeIndex& node_index, Backlog& backlog, Gangs& gangs);
  ~Predicates();

  bool enabled() const { return shared_.offers.predicates; }

  NodeVerdicts VerdictsOn(const Allocation& ask) const;
  // Whether the shim judges each member with those before it assumed.
  bool JudgesInTurn(const AskGroup& group) const {
    return shared_.offers.assumptions && group.kind == GroupKind::kGang;
  }
  // Whether it has then refused any, which may hold only while the first member
  // stays where it is.
  bool IsAnchored(const AskGroup& group) const {
    return JudgesInTurn(group) && RefusalOf(group.first()).has_value();
  }
  std::optional<PredicateRefusal> RefusalOf(const Allocation& ask) const;
  // Whether a pending ask cannot go on before an answer has come.
  bool AwaitsAnswer(const Allocation& ask) const;
  // Whether a question about preempting there is open.
  bool IsInQuestion(const Node& node) const;
  // Whether an open proposal has the allocation.
  bool IsProposed(const Allocation& allocation) const;
  // For one that it has.
  ProposalSeat SeatOf(const Allocation& allocation) const;
  // The proposed placements whose nodes have gone. It visits all that is
  // proposed.
  std::vector<Recorded<OrphanRecord>*> Orphans() const;
  bool has_open_calls() const;
  // Whether so many are open that nothing more is to be decided.
  bool is_saturated() const;
  // How many asks and gangs it keeps state for.
  size_t size() const;

  // Hides a pending ask from the walk until its answer has come.
  void Suspend(Allocation& ask);
  // When a pending ask has found no node. If it was refused any, it is retried.
  void NoteNoNode(const Allocation& ask, absl::Time now);
  // When the shim sends an ask again that is pending, as far as it knows.
  void NoteRepeat(const Allocation& ask, absl::Time now);
  // Before a held allocation is uncharged for good, or stated as running.
  void EndHold(const Allocation& allocation);
  // Has a proposed allocation released, if the shim turns out to take it.
  void ReleaseIfTaken(const Allocation& allocation);
  // When an ask has been placed or has gone, and when an application goes.
  void Forget(const Allocation& ask);
  void Forget(const Application& application);

  void FireTimers(absl::Time now);
  // InfiniteFuture() if there is none.
  absl::Time NextDeadline() const;

  // For apply/predicates/, which asks the questions and takes the answers.
  PendingPredicateCalls& calls() { return *calls_; }
  PredicateState& state() { return *state_; }
  NodeBackoff& backoff() { return *backoff_; }

 private:
  const RmShared& shared_;
  std::unique_ptr<PendingPredicateCalls> calls_;
  std::unique_ptr<PredicateState> state_;
  std::unique_ptr<NodeBackoff> backoff_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_PREDICATES_PREDICATES_H_
