#include <algorithm>
#include <variant>

#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/gang.h"
#include "scheduler/planning/placement.h"
#include "scheduler/planning/preemption/preemption.h"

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

bool CoversAnyMember(const Node& node, const AskGroup& group) {
  if (group.kind != GroupKind::kGang) return Covers(node, *group.first().shape);
  return std::ranges::any_of(
      group.application->gang->shapes,
      [&](const auto& entry) { return Covers(node, *entry.first); });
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
        ask.token_request != 0 || partition_.predicates.AwaitsAnswer(ask);
    Outcome outcome = waits ? std::nullopt : PlanReplacement(partition_, ask);
    if (!outcome.has_value())
      plan_.setbacks.emplace_back(
          ReplacementDelayed{&ask, /*lacks_node=*/!waits});
    return outcome;
  }

  // Places the group, or else reserves nodes for it, or else preempts.
  Outcome Visit(AskGroup& group) {
    if (WaitsForOutside(group)) return std::nullopt;
    if (group.reservation == nullptr) {
      if (Outcome placed = TryToPlace(group))
        return UnlessOvertaking(group, *std::move(placed));
      if (partition_.tokens.IsRefused(group.first())) {
        plan_.setbacks.emplace_back(AwaitsPool{&group.first()});
        return std::nullopt;
      }
      if (Outcome reserved = lacks_nodes_ ? TryToReserve(group) : std::nullopt)
        return reserved;
    }
    return TryToPreempt(group);
  }

 private:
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
    if (!gang.deadline.has_value()) {
      // Its clock starts once one placeholder alone could be placed.
      const auto obstacles = TryEachAlone(partition_, group);
      if (!obstacles.has_value()) return StartGangClock{group.application};
      for (const Obstacle& obstacle : *obstacles) Block(group, obstacle);
    }
    if (!gang.IsComplete()) return std::nullopt;
    return Search<PlaceGang>(group, [&] { return TryGang(partition_, group); });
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

  // Only one gang at a time reserves without having preempted.
  bool MustWaitForItsTurn(const AskGroup& group) const {
    return group.kind == GroupKind::kGang &&
           partition_.reservations.gang_holds();
  }

  // For a group that lacks only nodes.
  Outcome TryToReserve(AskGroup& group) {
    Allocation& ask = group.first();
    if (IsPinned(group)) {
      Node* node = partition_.FindNode(ask.shape->terms.required_node);
      if (node == nullptr || !Covers(*node, *ask.shape) ||
          !partition_.predicates.VerdictsOn(ask).Allows(*node))
        return std::nullopt;
      return Reserve{&ask, ReservationReason::kRequiredNode, {{node}}};
    }
    if (!Backlog::MayReserve(group) || MustWaitForItsTurn(group))
      return std::nullopt;
    if (const auto full = CheckRootHeadroom(*group.application, TotalOf(group),
                                            Claimant::kOrdinary))
      return Block(group, *full);
    return ReserveNodes(group, ReservationReason::kFragments);
  }

  Outcome ReserveNodes(AskGroup& group, ReservationReason reason) {
    if (auto placements = PlanReservation(partition_, group))
      return Reserve{&group.first(), reason, *std::move(placements)};
    return Block(group, {.kind = Obstacle::Kind::kNoNodeToReserve});
  }

  Outcome TryToPreempt(AskGroup& group) {
    if (!partition_.backlog.MayPreempt(group)) return std::nullopt;
    auto preempt = partition_.journal.Time(Phase::kPreemptionAttempt, [&] {
      return IsPinned(group) ? PlanForRequiredNode(partition_, group.first())
                             : PlanBetweenQueues(partition_, group);
    });
    if (preempt.has_value()) return *std::move(preempt);
    plan_.setbacks.emplace_back(NoVictims{&group});
    return std::nullopt;
  }

  // Whether a reservation that includes `node` could be of use to the group.
  bool CouldWaitFor(const AskGroup& group, const Node& node) const {
    const Allocation& ask = group.first();
    if (MustWaitForItsTurn(group) || !CoversAnyMember(node, group) ||
        partition_.tokens.IsRefused(ask) ||
        !partition_.predicates.VerdictsOn(ask).Allows(node) ||
        partition_.predicates.AwaitsAnswer(ask))
      return false;
    // One that only root's headroom holds back has no use for a reservation.
    return group.kind == GroupKind::kGang ||
           !FindPlacement(partition_, ask).has_value();
  }

  // Returns `placed`, unless `later` would thereby overtake an earlier ask on
  // some node. That one then gets its reservation first.
  Outcome UnlessOvertaking(const AskGroup& later, Decision placed) {
    const auto check_quota = [](const AskGroup& group) {
      return CheckQuota(*group.application, TotalOf(group),
                        Claimant::kOrdinary);
    };
    absl::flat_hash_set<const AskGroup*> unable;
    for (const Placement& placement : PlacementsOf(placed)) {
      AskGroup* earlier = partition_.walk.FindOvertaken(
          later, *placement.node, [&](AskGroup& group) {
            if (unable.contains(&group) ||
                !CouldWaitFor(group, *placement.node))
              return false;
            if (check_quota(group).has_value() ||
                ReserveNodes(group, ReservationReason::kOvertaken).has_value())
              return true;
            unable.insert(&group);
            return false;
          });
      if (earlier == nullptr) continue;
      // The limit may hold back many more. Rather than meet each of them, let
      // its gate close, and come to `later` again.
      if (const auto obstacle = check_quota(*earlier))
        return Block(*earlier, *obstacle);
      return ReserveNodes(*earlier, ReservationReason::kOvertaken);
    }
    return placed;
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
  } else if (AskGroup* group = partition.walk.Next()) {
    plan->decision = planner.Visit(*group);
  } else {
    plan.reset();
  }
  return plan;
}

}  // namespace berth
