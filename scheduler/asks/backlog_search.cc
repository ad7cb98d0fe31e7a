#include <algorithm>

#include "scheduler/asks/backlog.h"
#include "scheduler/asks/order.h"

namespace berth {

// One descent through the backlog, to the first ask group that nothing is known
// to block. It stamps the subtrees that it finds stuck, so that the next search
// skips them unless something has changed.
class Backlog::Search {
 public:
  explicit Search(Backlog& backlog) : backlog_(backlog) {
    // Granting a bit visits every node, and a tree of height h has some 2^h.
    const Node* root = backlog.nodes_.tree().root();
    const int height = root == nullptr ? 0 : root->hook.height;
    bit_cost_ = 32 + (int64_t{1} << height) / 8;
  }

  AskGroup* From(Queue& root) {
    AskGroup* found = In(root, Scope{.open = backlog_.nodes_.FittingShapes()});
    if (found != nullptr) NoteWaste(*found->shape, 0);
    return found;
  }

 private:
  // What the nodes, and the gates passed on the way down, let through.
  struct Scope {
    ShapeBits open;
    Sketch room = Sketch::Unbounded();
    Stamp opened_at = 0;
  };

  enum class Outcome {
    kNothing,
    // There is a candidate, but a better one may follow.
    kFound,
    kStop,
  };

  Scope Behind(const Gate& gate, Scope scope) const {
    scope.opened_at = std::max(scope.opened_at, gate.opened_at);
    if (gate.active) {
      scope.open &= ~backlog_.Refused(gate);
      scope.room.LowerTo(gate.room);
    }
    return scope;
  }

  bool MayHoldCandidate(const Demand& demand, const Scope& scope) const {
    if ((demand.bits & scope.open).any()) return true;
    if (demand.witness == nullptr || !demand.floor.FitsIn(scope.room)) {
      return false;
    }
    if (demand.stuck_at == 0) return true;
    // Unless a gate has opened since these were stuck, only a node that has
    // grown since then can help them.
    const Stamp since =
        demand.stuck_at >= scope.opened_at ? demand.stuck_at : 0;
    return backlog_.nodes_.MayFit(demand.floor, since);
  }

  void NoteWaste(Shape& shape, int64_t steps) {
    shape.waste += steps;
    if (shape.waste >= bit_cost_ && !shape.bit.has_value()) {
      shape.waste = 0;
      backlog_.wasteful_.emplace_back(shape);
    }
  }

  void MarkStuck(Demand& demand) {
    const Stamp now = backlog_.clock_.now();
    if (demand.witness == nullptr || demand.stuck_at == now) return;
    demand.stuck_at = now;
    NoteWaste(*demand.witness, 2);
  }

  // Calls `visit`, in order, on the elements that may hold a candidate.
  template <typename T, typename Visit>
  Outcome Scan(T* at, const Scope& scope, const Visit& visit) {
    if (at == nullptr) return Outcome::kNothing;
    Outcome outcome = Outcome::kNothing;
    if (MayHoldCandidate(at->hook.below, scope)) {
      outcome = Scan(at->hook.left, scope, visit);
      if (outcome == Outcome::kStop) return outcome;

      const Outcome own = MayHoldCandidate(at->hook.own, scope)
                              ? visit(*at)
                              : Outcome::kNothing;
      if (own == Outcome::kStop) return own;
      if (own == Outcome::kNothing) MarkStuck(at->hook.own);
      outcome = std::max({outcome, own, Scan(at->hook.right, scope, visit)});
    }
    if (outcome == Outcome::kNothing) MarkStuck(at->hook.below);
    return outcome;
  }

  template <typename T>
  AskGroup* First(const SummaryTree<T, Demand>& tree, const Scope& scope) {
    AskGroup* found = nullptr;
    Scan(tree.root(), scope, [&](T& element) {
      found = In(element, scope);
      return found == nullptr ? Outcome::kNothing : Outcome::kStop;
    });
    return found;
  }

  static AskGroup* In(AskGroup& group, const Scope& /*scope*/) {
    return &group;
  }

  AskGroup* In(Application& application, Scope scope) {
    scope.opened_at = std::max(scope.opened_at, application.joined_at);
    return First(application.groups, scope);
  }

  AskGroup* In(Queue& queue, const Scope& outside) {
    if (queue.bases_version != backlog_.bases_version_) backlog_.Rebase(queue);
    const Scope scope = Behind(queue.gate, outside);
    // Only a reload leaves a queue with both. Its own applications came first.
    AskGroup* found = AmongCohorts(queue, scope);
    return found != nullptr ? found : First(queue.pending_children, scope);
  }

  // Cohorts stand in the order of their first applications, but a cohort's
  // candidate may come from a later one. So go on until no cohort can beat it.
  AskGroup* AmongCohorts(Queue& queue, const Scope& scope) {
    const ApplicationOrder before{queue.policy()};
    AskGroup* best = nullptr;
    Scan(queue.pending_cohorts.root(), scope, [&](Cohort& cohort) {
      const Application* first = cohort.applications.first();
      if (best != nullptr && before(*best->application, *first)) {
        return Outcome::kStop;
      }
      AskGroup* found = First(cohort.applications, Behind(cohort.gate, scope));
      if (found == nullptr) return Outcome::kNothing;
      if (best == nullptr || before(*found->application, *best->application)) {
        best = found;
      }
      return best->application == first ? Outcome::kStop : Outcome::kFound;
    });
    return best;
  }

  Backlog& backlog_;
  int64_t bit_cost_;
};

Allocation* Backlog::Next(Queue& root) {
  if (!wasteful_.empty()) GrantBits();
  if (root.pending.empty()) return nullptr;
  AskGroup* group = Search(*this).From(root);
  return group == nullptr ? nullptr : &group->first();
}

}  // namespace berth
