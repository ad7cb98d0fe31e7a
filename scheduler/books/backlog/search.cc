#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "scheduler/books/backlog/backlog.h"
#include "scheduler/books/backlog/order.h"

namespace berth {

// One descent through the backlog, to the first ask group that nothing is known
// to block. It stamps the subtrees that it finds stuck, so that the next search
// skips them unless something has changed.
class Backlog::Search {
 public:
  // For kRoom, it also finds groups that may preempt.
  Search(Backlog& backlog, Want want) : backlog_(backlog), want_(want) {}

  AskGroup* Run() {
    Queue& root = backlog_.root_;
    SurveyNodes();
    return Inside(root, Behind(root.gate, {.preempts = want_ == Want::kRoom}));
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
    // Inside a cohort that claims on limits have refused.
    const std::vector<ClaimBarrier>* claim_barriers = nullptr;
    // Inside a cohort.
    const Failures* no_room = nullptr;
    const Failures* no_victims = nullptr;
    // Inside a leaf.
    const Queue* leaf = nullptr;
    absl::Span<const Reach> reaches;
    // What may outrank a reservation that claims nodes: a priority above this,
    // as it reads at this level, or being inside a queue below its guarantee.
    int64_t outranks_above = kNoPriority;
    bool below_guarantee = false;
  };

  // Beyond every priority, however many offsets are taken from it.
  static constexpr int64_t kNoPriority = int64_t{1} << 62;

  // What the reservations that claim nodes could lend, all together.
  struct Loans {
    Supply supply;
    // To work that is no longer than this.
    Seconds longest = 0;
    bool yield_to_guarantees = false;
    bool of_scavenger = false;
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

  // To whoever could not borrow before a guarantee was crossed, it is new
  // since.
  Supply SupplyOf(const Reservation& claimer) const {
    Supply supply = claimer.nodes.summary();
    supply.grown_at = std::max(supply.grown_at, backlog_.guarantee_crossed_at_);
    return supply;
  }
  Seconds LentFor(const Reservation& claimer) const {
    return claimer.booking.horizon - RoundUp(backlog_.now_);
  }

  void SurveyNodes() {
    NodeIndex& nodes = backlog_.nodes_;
    if (nodes.IdleRoom().empty()) return;
    for (const Reservation* claimer : nodes.claimers()) {
      Loans& loans = loans_.has_value() ? *loans_ : loans_.emplace(Loans{});
      const Queue& leaf = *claimer->group->application->queue;
      loans.supply.Merge(SupplyOf(*claimer));
      loans.longest = std::max(loans.longest, LentFor(*claimer));
      loans.of_scavenger |= leaf.policy().scavenger;
      loans.yield_to_guarantees |=
          !leaf.below_guarantee || !leaf.children.empty();
    }
  }

  bool MayBorrow(const Demand& demand, const Scope& scope) const {
    return loans_.has_value() &&
           (demand.shortest <= loans_->longest ||
            demand.priority > scope.outranks_above || demand.outranks_inside ||
            (loans_->of_scavenger && demand.outranks_scavengers) ||
            (loans_->yield_to_guarantees &&
             (demand.below_guarantee || scope.below_guarantee)));
  }

  // For those that MayBorrow(): whether `offers` holds for room that they may
  // have. Inside a leaf, it is known which reservation would lend to them.
  template <typename Offers>
  bool MayGetLoan(const Demand& demand, const Scope& scope,
                  const Offers& offers) const {
    const auto lends = [&](const Reservation* claimer) {
      return offers(SupplyOf(*claimer)) &&
             (demand.shortest <= LentFor(*claimer) ||
              Outranks(*scope.leaf, demand.priority, *claimer->group));
    };
    return offers(loans_->supply) &&
           (scope.leaf == nullptr || want_ != Want::kRoom ||
            std::ranges::any_of(backlog_.nodes_.claimers(), lends));
  }

  static Failures::Likes Failed(const Failures* failures,
                                const Demand& demand) {
    return failures == nullptr ? Failures::Likes()
                               : failures->For(demand.shortest);
  }

  bool MayFindVictims(const Demand& demand, const Scope& scope) const {
    if (scope.no_victims == nullptr || demand.holds ||
        demand.Wants(Want::kReservedRoom) || demand.preempts_for_node)
      return true;
    const auto within_reach = [&](const auto& size) {
      return std::ranges::all_of(scope.reaches, [&](const Reach& reach) {
        return !reach.Binds(demand.priority, demand.shortest) ||
               reach.Includes(size);
      });
    };
    const Failures::Likes failed = scope.no_victims->For(demand.shortest);
    const RoughNeed* need = demand.FindRough(Want::kRoom);
    if (need != nullptr && (need->kinds & ~failed.gangs) != 0 &&
        (need->pinned || within_reach(need->piece)))
      return true;
    return (demand.bits(Want::kRoom) & ~failed.shapes).AnyOf([&](size_t bit) {
      const Shape* shape = backlog_.shapes_.bit_holders()[bit];
      return shape == nullptr || within_reach(shape->sketch);
    });
  }

  // They have found no room at `unfit_at`, if that is not 0.
  bool MayBePlaced(const Demand& demand, const Scope& scope, Stamp unfit_at) {
    const ShapeBits bits = demand.bits(want_) & ~scope.refused;
    if (bits.any() && backlog_.nodes_.FitsAny(bits)) return true;
    const bool borrows = MayBorrow(demand, scope);
    if (borrows && bits.any()) {
      const ShapeBits untried = bits & ~Failed(scope.no_room, demand).shapes;
      if (MayGetLoan(demand, scope, [&](const Supply& lent) {
            return (untried & lent.fits).any() && unfit_at < lent.grown_at;
          }))
        return true;
    }
    const RoughNeed* need = demand.FindRough(want_);
    return need != nullptr &&
           (need->kinds & ~Failed(scope.no_room, demand).gangs) != 0 &&
           MayBePlacedRoughly(demand, borrows, scope);
  }

  bool MayBePlacedRoughly(const Demand& demand, bool borrows,
                          const Scope& scope) {
    const RoughNeed& need = *demand.FindRough(want_);
    if (!need.floor.FitsIn(scope.room) ||
        (!need.pinned && !need.floor.FitsIn(RoomInAll(borrows))))
      return false;
    // Unless a gate has opened since these were stuck, only a node that has
    // grown since then can help them.
    const bool stuck = need.stuck_at >= scope.opened_at;
    const Stamp since = std::max(stuck ? need.stuck_at : 0, need.unfit_at);
    return since == 0 ||
           backlog_.nodes_.MayFit(need.piece, need.nodes, since) ||
           (borrows && MayGetLoan(demand, scope, [&](const Supply& lent) {
              return lent.MayOffer(need.piece, need.nodes, since);
            }));
  }

  const Sketch& RoomInAll(bool borrows) {
    std::optional<Sketch>& room = room_in_all_[borrows ? 1 : 0];
    if (room.has_value()) return *room;
    Resource sum = backlog_.nodes_.FreeRoom();
    if (!borrows) sum.Subtract(backlog_.nodes_.IdleRoom());
    return room.emplace(sum);
  }

  bool MayHoldCandidate(const Demand& demand, const Scope& scope,
                        Stamp unfit_at = 0) {
    if (scope.preempts && demand.tried_in < backlog_.round_ &&
        MayFindVictims(demand, scope))
      return true;
    if (scope.claim_barriers == nullptr)
      return MayBePlaced(demand, scope, unfit_at);
    Demand passed = demand;
    for (const ClaimBarrier& barrier : *scope.claim_barriers)
      backlog_.PassThrough(barrier, passed);
    return MayBePlaced(passed, scope, unfit_at);
  }

  void MarkStuck(RoughNeed* need) {
    const Stamp now = backlog_.clock_.now();
    if (need == nullptr || need->stuck_at == now) return;
    need->stuck_at = now;
    if (Shape* shape = backlog_.shapes_.ShapeNumbered(need->witness))
      backlog_.NoteWaste(*shape, 2);
  }

  void MarkStuck(Demand& demand) {
    passed_exposed_ |= demand.exposed;
    MarkStuck(demand.FindRough(want_));
    if (want_ == Want::kRoom)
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
    if (T& first = *tree.first(); MayHoldCandidate(first.hook.own, scope)) {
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

  // Loans are summed over all reservations, so their bits may promise a group
  // room that it has already failed to get.
  AskGroup* In(AskGroup& group, const Scope& scope) {
    return In(group, group.hook.own, scope);
  }
  AskGroup* In(BackfillEntry& entry, const Scope& scope) {
    return In(*entry.group, entry.hook.own, scope);
  }
  AskGroup* In(AskGroup& group, const Demand& demand, const Scope& scope) {
    if (!loans_.has_value() || MayHoldCandidate(demand, scope, group.unfit_at))
      return &group;
    backlog_.NoteNoRoomForLikes(group);
    return nullptr;
  }

  AskGroup* In(Application& application, Scope scope) {
    scope.opened_at = std::max(scope.opened_at, application.joined_at);
    return First(application.groups, scope);
  }

  AskGroup* In(Queue& queue, const Scope& outside) {
    Scope scope = Behind(queue.gate, outside);
    if (loans_.has_value()) {
      const QueuePolicy& policy = queue.policy();
      const int64_t above = scope.outranks_above - policy.priority_offset;
      scope.outranks_above = !policy.priority_fence ? above
                             : above < 0            ? -kNoPriority
                                                    : kNoPriority;
      scope.below_guarantee |= !queue.types_below_guarantee.empty();
    }
    return Inside(queue, scope);
  }

  AskGroup* Inside(Queue& queue, Scope scope) {
    if (queue.bases_version != backlog_.bases_version_) backlog_.Rebase(queue);
    if (loans_.has_value() && queue.policy().priority_first) {
      scope.outranks_above = std::min<int64_t>(
          scope.outranks_above, DemandInside(queue).claimer_priority);
    }
    // Only a reload leaves a queue with both. Its own applications came first.
    AskGroup* found = AmongCohorts(queue, scope);
    return found != nullptr ? found : First(queue.pending_children, scope);
  }

  // Cohorts stand in the order of their first applications, but a cohort's
  // candidate may come from a later one. So go on until no cohort can beat it.
  AskGroup* AmongCohorts(Queue& queue, Scope scope) {
    Cohort* top = queue.pending_cohorts.root();
    if (top == nullptr) return nullptr;
    const Demand& all = top->hook.below;
    scope.leaf = &queue;
    scope.preempts = scope.preempts && all.tried_in < backlog_.round_ &&
                     (all.preempts_for_node || HasGroundToPreempt(queue));
    if (scope.preempts) scope.reaches = backlog_.ReachesIn(queue).known;

    scope.below_guarantee =
        scope.below_guarantee &&
        std::ranges::any_of(
            backlog_.nodes_.claimers(), [&](const Reservation* claimer) {
              return OutranksByGuarantee(queue, *claimer->group);
            });
    const ApplicationOrder before{queue.policy()};
    AskGroup* best = nullptr;
    const Application* place = nullptr;
    Scan(top, scope, [&](Cohort& cohort) {
      const Application* first = cohort.applications.first();
      if (best != nullptr && before(*place, *first)) return Outcome::kStop;
      AskGroup* found = In(cohort, scope);
      if (found == nullptr) return Outcome::kNothing;
      const Application* its = Backfills(cohort) ? first : found->application;
      if (best == nullptr || before(*its, *place)) {
        best = found;
        place = its;
      }
      return place == first ? Outcome::kStop : Outcome::kFound;
    });
    return best;
  }

  // Behind a planned reservation, a cohort of a fifo leaf goes shortest first,
  // all at the place of its first application.
  bool Backfills(const Cohort& cohort) const {
    return want_ == Want::kRoom && cohort.hook.own.holds &&
           cohort.queue->policy().sort != SortPolicy::kFair;
  }

  AskGroup* In(Cohort& cohort, const Scope& outside) {
    Scope scope = Behind(cohort.gate, outside);
    if (!cohort.claim_barriers.empty())
      scope.claim_barriers = &cohort.claim_barriers;
    if (want_ == Want::kRoom) {
      scope.no_room = &backlog_.NoRoomIn(cohort);
      if (scope.preempts) scope.no_victims = &backlog_.NoVictimsIn(cohort);
    }
    if (!Backfills(cohort)) return First(cohort.applications, scope);
    // What it finds may be behind heads that the search has not come to.
    passed_exposed_ = true;
    KeepBackfill(cohort);
    return First(cohort.backfill, scope);
  }

  Backlog& backlog_;
  Want want_;
  bool passed_exposed_ = false;
  std::optional<Loans> loans_;
  // Without and with the idle room, once they have been needed.
  std::array<std::optional<Sketch>, 2> room_in_all_;
};

void Backlog::NoteWaste(Shape& shape, int64_t steps) {
  shape.waste += steps;
  if (!shape.bit.has_value() && shape.waste >= nodes_.CostOfLearning() &&
      !shape.pinned()) {
    shape.waste = 0;
    wasteful_.emplace_back(shape);
  }
}

AskGroup* Backlog::FindFreeFront() {
  const Queue* queue = &root_;
  for (;; queue = queue->pending_children.first()) {
    if (queue->gate.active || queue->bases_version != bases_version_)
      return nullptr;
    if (!queue->pending_cohorts.empty()) break;
  }
  const Cohort& cohort = *queue->pending_cohorts.first();
  if (cohort.gate.active || cohort.hook.own.holds ||
      !cohort.claim_barriers.empty())
    return nullptr;
  AskGroup& group = *cohort.applications.first()->groups.first();
  const Shape& shape = *group.first().shape;
  return group.kind == GroupKind::kSameShape && group.suspended_in == nullptr &&
                 !shape.pinned() &&
                 (group.unfit_at == 0 ||
                  nodes_.FirstOffers(shape, group.unfit_at))
             ? &group
             : nullptr;
}

AskGroup* BacklogWalk::Search(Want want) const {
  backlog_.Flush();
  if (!backlog_.wasteful_.empty()) backlog_.GrantBits();
  const SummaryTree<Queue, Demand>& top = backlog_.root_.pending_children;
  if (top.empty() || (want != Want::kRoom && !top.summary().Wants(want)))
    return nullptr;
  AskGroup* found = want == Want::kRoom ? backlog_.FindFreeFront() : nullptr;
  backlog_.unrivalled_ = found;
  if (found == nullptr) {
    Backlog::Search search(backlog_, want);
    found = search.Run();
    if (!search.passed_exposed()) backlog_.unrivalled_ = found;
  }
  if (found != nullptr) backlog_.NoteWaste(*found->first().shape, 1);
  return found;
}

}  // namespace berth
