#include "scheduler/planning/gang.h"

#include "scheduler/model/members.h"
#include "scheduler/planning/placement.h"

namespace berth {
namespace {

// Many gangs share a shape, and what one that failed has found out spares the
// others their search. Null where it says nothing: for mixed shapes, or beside
// reserved or refused nodes.
Slots* SlotsOf(const AskGroup& group, std::optional<Room> room) {
  if (!room.has_value() || group.kind != GroupKind::kGang ||
      group.reservation != nullptr || !group.application->gang->IsUniform() ||
      group.application->gang->has_predicate_state) {
    return nullptr;
  }
  Shape& shape = *group.first().shape;
  return room == Room::kFree ? &shape.free_slots : &shape.reservable_slots;
}

// Its own reserved node if that has the room, else wherever it would go alone.
std::optional<Placement> FindFreeRoom(const Partition& partition,
                                      const Allocation& member, size_t index) {
  if (const Reservation* reservation = member.group->reservation) {
    const Placement& kept = reservation->placements[index];
    if (Fits(*kept.node, *member.shape) &&
        partition.predicates.VerdictsOn(member).Allows(*kept.node))
      return kept;
  }
  return FindPlacement(partition, member);
}

std::optional<Placement> FindRoomToReserve(const Partition& partition,
                                           const Allocation& member,
                                           const Trial& trial) {
  const Shape& shape = *member.shape;
  const NodeVerdicts verdicts = partition.predicates.VerdictsOn(member);
  const auto can_serve = [&](const Node& node) {
    if (!verdicts.Allows(node)) return false;
    const Resource* reserved = trial.ReservedOn(node);
    if (reserved == nullptr) return true;
    Resource sum = *reserved;
    sum.Add(shape.size);
    return sum.FitsIn(*node.capacity);
  };
  Node* node = shape.pinned()
                   ? partition.FindNode(shape.terms.required_node)
                   : partition.node_index.FindNodeToReserve(shape, can_serve);
  if (node == nullptr || !node->reservable() || !Covers(*node, shape) ||
      !can_serve(*node))
    return std::nullopt;
  return Placement{node};
}

}  // namespace

std::optional<std::vector<Placement>> PlanGang(const Partition& partition,
                                               const AskGroup& group,
                                               const NodeScope& scope,
                                               Trial& trial) {
  Slots* slots = SlotsOf(group, scope.room);
  if (slots != nullptr && slots->counted_at != 0 &&
      CountOf(group) > slots->count &&
      !partition.node_index.MayFit(*scope.room, group.first().shape->sketch,
                                   slots->counted_at))
    return std::nullopt;

  const size_t mark = trial.mark();
  std::vector<Placement> placements;
  const bool complete =
      AllMembers(group, [&](const Allocation& member, size_t index) {
        const std::optional<Placement> placement =
            scope.claim(member, index, trial);
        if (placement.has_value()) placements.push_back(*placement);
        return placement.has_value();
      });
  if (complete) return placements;
  trial.RollBack(mark);
  if (slots != nullptr)
    *slots = {.count = placements.size(), .counted_at = partition.stamps.now()};
  return std::nullopt;
}

std::variant<std::vector<Placement>, Obstacle> TryGang(
    const Partition& partition, const AskGroup& group) {
  const Claimant claimant = ClaimantOf(group.first());
  if (auto obstacle = CheckQuota(*group.application, TotalOf(group), claimant))
    return *obstacle;
  if (auto obstacle =
          CheckRootHeadroom(*group.application, TotalOf(group), claimant))
    return *obstacle;
  const auto place = [&](const Allocation& member, size_t index, Trial& trial) {
    const auto placement = FindFreeRoom(partition, member, index);
    if (placement.has_value()) trial.Place(member, *placement);
    return placement;
  };
  Trial trial(partition.notifier);
  if (auto placements = PlanGang(partition, group, {place, Room::kFree}, trial))
    return *std::move(placements);
  return Obstacle{.kind = Obstacle::Kind::kNoNode};
}

std::optional<std::vector<Obstacle>> TryEachAlone(const Partition& partition,
                                                  const AskGroup& group) {
  const size_t shapes = group.application->gang->shapes.size();
  absl::flat_hash_set<const Shape*> tried;
  std::vector<Obstacle> obstacles;
  for (auto at = group.asks.begin(); tried.size() < shapes; ++at) {
    const Allocation& ask = *at->second;
    if (!tried.insert(&*ask.shape).second) continue;
    const std::variant<Placement, Obstacle> outcome = TryAsk(partition, ask);
    const Obstacle* obstacle = std::get_if<Obstacle>(&outcome);
    if (obstacle == nullptr) return std::nullopt;
    if (obstacle->kind != Obstacle::Kind::kNoNode)
      obstacles.push_back(*obstacle);
  }
  if (obstacles.empty()) obstacles.push_back({.kind = Obstacle::Kind::kNoNode});
  return obstacles;
}

std::optional<std::vector<Placement>> PlanReservation(
    const Partition& partition, const AskGroup& group) {
  const auto reserve = [&](const Allocation& member, size_t /*index*/,
                           Trial& trial) {
    const auto placement = FindRoomToReserve(partition, member, trial);
    if (placement.has_value()) trial.Reserve(member, *placement);
    return placement;
  };
  Trial trial(partition.notifier);
  return PlanGang(partition, group, {reserve, Room::kReservable}, trial);
}

}  // namespace berth
