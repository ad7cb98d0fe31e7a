#include <algorithm>

#include "absl/functional/function_ref.h"
#include "scheduler/books/backlog/backlog.h"
#include "scheduler/books/backlog/order.h"

namespace berth {

// One descent through the backlog, to the first ask group that nothing is known
// to block. It stamps the subtrees that it finds stuck, so that the next search
// skips them unless something has changed.
class Backlog::Search {
 public:
  // What FindOvertaken() is looking for.
  struct Overtaking {
    const AskGroup& later;
    Sketch capacity;
    ShapeBits covered;
    absl::FunctionRef<bool(AskGroup&)> accept;
  };

  // For kRoom, it also finds groups that may reserve or preempt. kReservation
  // goes with `overtaking`.
  Search(Backlog& backlog, Want want, const Overtaking* overtaking = nullptr)
      : backlog_(backlog), want_(want), overtaking_(overtaking) {
    // Granting a bit visits every node, and a tree of height h has some 2^h.
    const Node* root = backlog.nodes_.tree().root();
    const int height = root == nullptr ? 0 : root->hook.height;
    bit_cost_ = 32 + (int64_t{1} << height) / 8;
  }

  AskGroup* Run() {
    Queue& root = backlog_.root_;
    const Queue* top = root.pending_children.root();
    if (top == nullptr) return nullptr;
    fitting_ = backlog_.nodes_.FittingShapes(Room::kFree);
    if (top->hook.below.Wants(Want::kReservation))
      reservable_ = backlog_.nodes_.FittingShapes(Room::kReservable);
    Scope scope{.preempts = want_ == Want::kRoom};
    if (overtaking_ != nullptr) {
      reservable_ &= overtaking_->covered;
    } else {
      scope = Behind(root.gate, scope);
      root_room_ = std::exchange(scope.room, Sketch::Unbounded());
    }
    AskGroup* found = Inside(root, scope);
    if (found != nullptr) NoteWaste(*found->first().shape, 1);
    return found;
  }

  // Whether it has skipped any group that could be overtaken.
  bool passed_exposed() const { return passed_exposed_; }

 private:
  // What the gates passed on the way down let through.
  struct Scope {
    ShapeBits refused;
    Sketch room = Sketch::Unbounded();
    Stamp opened_at = 0;
    bool preempts = false;
  };

  enum class Outcome {
    kNothing,
    // There is a candidate, but a better one may follow.
    kFound,
    kStop,
  };

  Scope Behind(const Gate& gate, const Scope& outside) const {
    Scope scope = outside;
    scope.opened_at = std::max(scope.opened_at, gate.opened_at);
    if (gate.active) {
      scope.refused |= backlog_.Refused(gate.For(want_));
      scope.room.LowerTo(gate.For(want_).room);
    }
    return scope;
  }

  bool MayAct(const Demand& demand, Want want, const Scope& scope) const {
    const bool reserves = want == Want::kReservation;
    if ((demand.bits(want) & (reserves ? reservable_ : fitting_) &
         ~scope.refused)
            .any())
      return true;
    const RoughNeed* need = demand.FindRough(want);
    return need != nullptr && MayActRoughly(need, reserves, scope);
  }

  bool MayActRoughly(const RoughNeed* need, bool reserves,
                     const Scope& scope) const {
    if (!need->floor.FitsIn(scope.room) ||
        (!need->pinned && !need->floor.FitsIn(root_room_)) ||
        (reserves && !need->single && !backlog_.gangs_may_reserve_)) {
      return false;
    }

    // Unless a gate has opened since these were stuck, only a node that has
    // grown since then can help them. Overtaking is a new chance for all of
    // them.
    if (overtaking_ != nullptr && !need->piece.FitsIn(overtaking_->capacity))
      return false;
    const bool stuck =
        overtaking_ == nullptr && need->stuck_at >= scope.opened_at;
    const Stamp since = std::max(stuck ? need->stuck_at : 0, need->unfit_at);
    return since == 0 ||
           backlog_.nodes_.MayFit(reserves ? Room::kReservable : Room::kFree,
                                  need->piece, since);
  }

  bool MayHoldCandidate(const Demand& demand, const Scope& scope) const {
    if (overtaking_ != nullptr && !demand.exposed) return false;
    return MayAct(demand, want_, scope) ||
           (want_ == Want::kRoom &&
            MayAct(demand, Want::kReservation, scope)) ||
           (scope.preempts && demand.tried_in < backlog_.round_);
  }

  void NoteWaste(Shape& shape, int64_t steps) {
    shape.waste += steps;
    if (shape.waste >= bit_cost_ && !shape.bit.has_value() && !shape.pinned()) {
      shape.waste = 0;
      backlog_.wasteful_.emplace_back(shape);
    }
  }

  void MarkStuck(RoughNeed* need) {
    const Stamp now = backlog_.clock_.now();
    if (need == nullptr || need->stuck_at == now) return;
    need->stuck_at = now;
    if (Shape* shape = backlog_.shapes_.ShapeNumbered(need->witness))
      NoteWaste(*shape, 2);
  }

  void MarkStuck(Demand& demand) {
    passed_exposed_ |= demand.exposed;
    if (overtaking_ != nullptr) return;
    MarkStuck(demand.FindRough(want_));
    if (want_ != Want::kRoom) return;
    MarkStuck(demand.FindRough(Want::kReservation));
    demand.tried_in = std::max(demand.tried_in, backlog_.round_);
  }

  // Calls `visit`, in order, on the elements that may hold a candidate.
  template <typename T, typename Visit>
  Outcome Scan(T* at, const Scope& scope, const Visit& visit) {
    Outcome outcome = Outcome::kNothing;
    auto& hook = at->hook;
    if (MayHoldCandidate(hook.below, scope)) {
      if (hook.left != nullptr) outcome = Scan(hook.left, scope, visit);
      if (outcome == Outcome::kStop) return outcome;
      const Outcome own =
          MayHoldCandidate(hook.own, scope) ? visit(*at) : Outcome::kNothing;
      if (own == Outcome::kStop) return own;
      if (own == Outcome::kNothing) MarkStuck(hook.own);
      outcome = std::max(outcome, own);
      if (hook.right != nullptr)
        outcome = std::max(outcome, Scan(hook.right, scope, visit));
    }
    if (outcome == Outcome::kNothing) MarkStuck(hook.below);
    return outcome;
  }

  template <typename T>
  AskGroup* First(const SummaryTree<T, Demand>& tree, const Scope& scope) {
    if (tree.empty()) return nullptr;
    const T* passed = nullptr;
    // Mostly nothing blocks the very first.
    if (T& first = *tree.first();
        overtaking_ == nullptr && MayHoldCandidate(first.hook.own, scope)) {
      if (AskGroup* found = In(first, scope)) return found;
      passed = &first;
    }
    AskGroup* found = nullptr;
    Scan(tree.root(), scope, [&](T& element) {
      found = &element == passed ? nullptr : In(element, scope);
      return found == nullptr ? Outcome::kNothing : Outcome::kStop;
    });
    return found;
  }

  AskGroup* In(AskGroup& group, const Scope& scope) {
    // A group that is too late ends the search for one that is overtaken.
    if (overtaking_ == nullptr ||
        !WalksBefore(group, overtaking_->later, backlog_.types_)) {
      return &group;
    }
    const bool refused =
        group.refused_at != 0 && group.refused_at >= scope.opened_at;
    if (!refused && overtaking_->accept(group)) return &group;
    NoteWaste(*group.first().shape, 2);
    return nullptr;
  }

  AskGroup* In(Application& application, Scope scope) {
    scope.opened_at = std::max(scope.opened_at, application.joined_at);
    return First(application.groups, scope);
  }

  AskGroup* In(Queue& queue, const Scope& outside) {
    return Inside(queue, Behind(queue.gate, outside));
  }

  AskGroup* Inside(Queue& queue, const Scope& scope) {
    if (queue.bases_version != backlog_.bases_version_) backlog_.Rebase(queue);
    // Only a reload leaves a queue with both. Its own applications came first.
    AskGroup* found = AmongCohorts(queue, scope);
    return found != nullptr ? found : First(queue.pending_children, scope);
  }

  // Cohorts stand in the order of their first applications, but a cohort's
  // candidate may come from a later one. So go on until no cohort can beat it.
  AskGroup* AmongCohorts(Queue& queue, Scope scope) {
    Cohort* top = queue.pending_cohorts.root();
    if (top == nullptr ||
        (overtaking_ != nullptr && queue.overtaken != nullptr))
      return nullptr;
    const Demand& all = top->hook.below;
    scope.preempts = scope.preempts && all.tried_in < backlog_.round_ &&
                     (all.preempts_for_node || HasUnusedGuarantee(queue));

    const ApplicationOrder before{queue.policy()};
    AskGroup* best = nullptr;
    Scan(top, scope, [&](Cohort& cohort) {
      const Application* first = cohort.applications.first();
      if (best != nullptr && before(*best->application, *first))
        return Outcome::kStop;
      AskGroup* found = First(cohort.applications, Behind(cohort.gate, scope));
      if (found == nullptr) return Outcome::kNothing;
      if (best == nullptr || before(*found->application, *best->application))
        best = found;
      return best->application == first ? Outcome::kStop : Outcome::kFound;
    });
    return best;
  }

  Backlog& backlog_;
  Want want_;
  const Overtaking* overtaking_;
  int64_t bit_cost_;
  bool passed_exposed_ = false;
  ShapeBits fitting_;
  ShapeBits reservable_;
  Sketch root_room_ = Sketch::Unbounded();
};

AskGroup* BacklogWalk::Next() const {
  backlog_.Flush();
  if (!backlog_.wasteful_.empty()) backlog_.GrantBits();
  Backlog::Search search(backlog_, Want::kRoom);
  AskGroup* found = search.Run();
  backlog_.unrivalled_ = search.passed_exposed() ? nullptr : found;
  return found;
}

AskGroup* BacklogWalk::NextHolder() const {
  backlog_.Flush();
  if (!backlog_.wasteful_.empty()) backlog_.GrantBits();
  return Backlog::Search(backlog_, Want::kReservedRoom).Run();
}

AskGroup* BacklogWalk::FindOvertaken(
    const AskGroup& later, const Node& node,
    absl::FunctionRef<bool(AskGroup&)> accept) const {
  backlog_.Flush();
  if (&later == backlog_.unrivalled_ ||
      !backlog_.root_.pending_children.root()->hook.below.exposed)
    return nullptr;
  const Backlog::Search::Overtaking overtaking{
      .later = later,
      .capacity = Sketch(*node.capacity),
      .covered = backlog_.nodes_.CoveredShapes(node),
      .accept = accept};
  AskGroup* found =
      Backlog::Search(backlog_, Want::kReservation, &overtaking).Run();
  return found != nullptr && WalksBefore(*found, later, backlog_.types_)
             ? found
             : nullptr;
}

}  // namespace berth
