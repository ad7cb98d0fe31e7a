#include <variant>

#include "absl/types/span.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/gang.h"
#include "scheduler/planning/placement.h"
#include "scheduler/planning/preemption/preemption.h"
#include "scheduler/planning/reserving.h"

namespace berth {
namespace {

using Outcome = std::optional<Decision>;

absl::Span<const Placement> PlacementsOf(const Decision& decision) {
  if (const auto* single = std::get_if<PlaceAsk>(&decision))
    return {&single->placement, 1};
  if (const auto* gang = std::get_if<PlaceGang>(&decision))
    return gang->placements;
  return {};
}

// Each public method returns a decision, or else adds at least one setback.
class Planner {
 public:
  Planner(const Partition& partition, Plan& plan)
      : partition_(partition), plan_(plan) {}

  Outcome PlaceHolder(AskGroup& holder) {
    return WaitsForOutside(holder) ? std::nullopt : TryToPlace(holder);
  }

  Outcome Replace(Allocation& ask) {
    const bool waits =
        ask.rare->token_request != 0 || partition_.predicates.AwaitsAnswer(ask);
    Outcome outcome = waits ? std::nullopt : PlanReplacement(partition_, ask);
    if (!outcome.has_value())
      plan_.setbacks.emplace_back(
          ReplacementDelayed{&ask, /*lacks_node=*/!waits});
    return outcome;
  }

  // A planned holder that fits goes before the walk, unless what the walk would
  // do next is for an ask that outranks it.
  Outcome PlacePlanned(AskGroup& holder) {
    Outcome placed = PlaceHolder(holder);
    AskGroup* rival = placed.has_value() ? partition_.walk.Next() : nullptr;
    if (rival == nullptr) return placed;
    Outcome acted = Act(*rival);
    if (!acted.has_value()) return std::nullopt;
    plan_.setbacks.clear();
    return Outranks(*rival, holder)
               ? UnlessOvertaking(*rival, *std::move(acted))
               : placed;
  }

  Outcome Visit(AskGroup& group) {
    Outcome acted = Act(group);
    return acted.has_value() ? UnlessOvertaking(group, *std::move(acted))
                             : std::nullopt;
  }

 private:
  // Places the group, or else reserves its required node, or else preempts.
  Outcome Act(AskGroup& group) {
    if (WaitsForOutside(group)) return std::nullopt;
    if (PlannedFor(group) != nullptr && TryToPlace(group).has_value()) {
      // It is here only to preempt, and need not.
      plan_.setbacks.emplace_back(NoVictims{&group});
      return std::nullopt;
    }
    if (group.reservation == nullptr) {
      if (Outcome placed = TryToPlace(group)) return placed;
      if (partition_.tokens.IsRefused(group.first())) {
        plan_.setbacks.emplace_back(AwaitsPool{&group.first()});
        return std::nullopt;
      }
      if (Outcome reserved = lacks_nodes_ ? TryToReserve(group) : std::nullopt)
        return reserved;
    }
    return TryToPreempt(group);
  }

  std::nullopt_t Block(AskGroup& group, const Obstacle& obstacle) {
    plan_.setbacks.emplace_back(Blocked{&group, obstacle});
    return std::nullopt;
  }

  // For the shim's answer, or for its pool. A holder asks its pool regardless,
  // rather than sit on its node.
  bool WaitsForOutside(AskGroup& group) {
    Allocation& ask = group.first();
    if (partition_.predicates.AwaitsAnswer(ask)) {
      plan_.setbacks.emplace_back(AwaitsPredicates{&ask});
      return true;
    }
    if (!NeedsToken(ask) || group.reservation != nullptr ||
        partition_.tokens.MayRequest(ask))
      return false;
    plan_.setbacks.emplace_back(AwaitsPool{&ask});
    return true;
  }

  Outcome TryToPlace(AskGroup& group) {
    if (group.kind != GroupKind::kGang)
      return Search<PlaceAsk>(
          group, [&] { return TryAsk(partition_, group.first()); });
    const Gang& gang = *group.application->gang;
    if (!gang.deadline.has_value()) return TryToStartClock(group);
    if (!gang.IsComplete()) return std::nullopt;
    return Search<PlaceGang>(group, [&] { return TryGang(partition_, group); });
  }

  // A gang's clock starts once one placeholder alone could be placed.
  Outcome TryToStartClock(AskGroup& group) {
    // The shim would have to be asked about that, and a proposal asks as much.
    if (partition_.predicates.enabled() &&
        group.application->gang->IsComplete()) {
      auto whole = TryGang(partition_, group);
      if (auto* placements = std::get_if<std::vector<Placement>>(&whole))
        return PlaceGang{&group.first(), std::move(*placements)};
    }
    const auto outcome = TryEachAlone(partition_, group);
    if (const auto* alone = std::get_if<PlaceAsk>(&outcome))
      return StartGangClock{group.application, *alone};
    for (const Obstacle& obstacle : std::get<std::vector<Obstacle>>(outcome))
      Block(group, obstacle);
    return std::nullopt;
  }

  // `search` gives what a `Place` names, or an obstacle.
  template <typename Place, typename Function>
  Outcome Search(AskGroup& group, const Function& search) {
    auto found = partition_.journal.Time(Phase::kNodeSearch, search);
    const Obstacle* obstacle = std::get_if<Obstacle>(&found);
    if (obstacle == nullptr)
      return Place{&group.first(), std::get<0>(std::move(found))};
    lacks_nodes_ = obstacle->kind == Obstacle::Kind::kNoNode;
    return Block(group, *obstacle);
  }

  // For a group that lacks only nodes.
  Outcome TryToReserve(const AskGroup& group) const {
    if (!IsPinned(group)) return std::nullopt;
    Allocation& ask = group.first();
    Node* node = partition_.FindNode(ask.shape->terms.required_node);
    if (node == nullptr || !Covers(*node, *ask.shape) ||
        !partition_.predicates.VerdictsOn(ask).Allows(*node))
      return std::nullopt;
    return ReserveRequiredNode{&ask,
                               {node, node->room.free().Choose(ask.size())}};
  }

  Outcome TryToPreempt(AskGroup& group) {
    if (!partition_.backlog.MayPreempt(group)) return std::nullopt;
    auto preempt = partition_.journal.Time(Phase::kPreemptionAttempt, [&] {
      return IsPinned(group) ? PlanForRequiredNode(partition_, group.first())
                             : PlanPreemption(partition_, group);
    });
    if (preempt.has_value()) return *std::move(preempt);
    plan_.setbacks.emplace_back(NoVictims{&group});
    return std::nullopt;
  }

  // Returns `decision`, unless it places `later` at the cost of an earlier ask.
  // That one then gets its reservation first.
  Outcome UnlessOvertaking(const AskGroup& later, Decision decision) {
    const absl::Span<const Placement> placements = PlacementsOf(decision);
    Plan instead;
    if (placements.empty() ||
        !ProtectOvertaken(partition_, later, placements, instead))
      return decision;
    plan_.setbacks = std::move(instead.setbacks);
    return std::move(instead.decision);
  }

  const Partition& partition_;
  Plan& plan_;
  // Whether the group was within its quota, and found no nodes.
  bool lacks_nodes_ = false;
};

}  // namespace

std::optional<Plan> PlanNext(const Partition& partition) {
  std::optional<Plan> plan(std::in_place);
  Planner planner(partition, *plan);
  const Reservations& reservations = partition.reservations;
  if (auto refused = reservations.FindOutOfQuota(); !refused.empty()) {
    plan->decision = Unreserve{std::move(refused)};
  } else if (AskGroup* holder = reservations.size() == 0
                                    ? nullptr
                                    : partition.walk.NextHolder()) {
    plan->decision = planner.PlaceHolder(*holder);
  } else if (reservations.any_waits() && partition.root.leaving.empty()) {
    plan->decision = EndWaits{};
  } else if (Allocation* ask = partition.gangs.NextToReplace()) {
    plan->decision = planner.Replace(*ask);
  } else if (AskGroup* planned = reservations.size() == 0
                                     ? nullptr
                                     : partition.walk.NextPlanned()) {
    plan->decision = planner.PlacePlanned(*planned);
  } else if (const Reservation* due = partition.claims.NextToBook()) {
    plan->decision = Review(partition, *due);
  } else if (AskGroup* group = partition.walk.Next()) {
    plan->decision = planner.Visit(*group);
  } else if (!ReserveForFirst(partition, *plan)) {
    plan.reset();
  }
  return plan;
}

}  // namespace berth
