#include "scheduler/planning/gang.h"

#include "scheduler/model/members.h"
#include "scheduler/planning/packing.h"
#include "scheduler/planning/placement.h"

namespace berth {
namespace {

// Whether every member may go where any other may.
bool AreAllAlike(const AskGroup& group) {
  const Gang* gang = group.application->gang.get();
  return group.kind != GroupKind::kGang ||
         (gang->IsUniform() && !gang->has_predicate_state);
}

// Many gangs share a shape, and what one that failed has found out spares the
// others their search. Null where it says nothing: for mixed shapes, or beside
// reserved or refused nodes.
Slots* SlotsOf(const AskGroup& group, const NodeScope& scope) {
  if (!scope.only_spare_room || group.kind != GroupKind::kGang ||
      group.reservation != nullptr || !AreAllAlike(group)) {
    return nullptr;
  }
  return &group.first().shape->spare_slots;
}

// Its own reserved node if that has the room, else wherever it would go alone.
std::optional<Placement> FindFreeRoom(const Partition& partition,
                                      const Allocation& member, size_t index) {
  const Reservation* own = member.group->reservation;
  if (own != nullptr && !own->placements.empty()) {
    const Placement& kept = own->placements[index];
    const bool has_room = own->planned()
                              ? NodeIndex::Offers(*kept.node, *member.shape,
                                                  {member.group->reservation})
                              : Fits(*kept.node, *member.shape);
    if (has_room && partition.predicates.VerdictsOn(member).Allows(*kept.node))
      return kept;
  }
  return FindPlacement(partition, member);
}

// A sum rules out most gangs, at less cost than a trial.
bool MayFitInAll(NodeIndex& nodes, const AskGroup& group,
                 bool only_spare_room) {
  if (group.application->gang->pinned > 0) return true;
  Resource room = nodes.FreeRoom();
  if (only_spare_room) room.Subtract(nodes.IdleRoom());
  return TotalOf(group).FitsIn(room);
}

// Searches the free room. Members with a required node have no choice, and may
// use room that the others may not, so they take theirs first.
std::optional<std::vector<Placement>> PackFreeRoom(const Partition& partition,
                                                   const AskGroup& group) {
  // Its own nodes are closed to a search, and will have the room.
  if (group.reservation != nullptr && !group.reservation->planned())
    return std::nullopt;
  Trial trial(partition.notifier);
  std::vector<Placement> placements(CountOf(group));
  std::vector<LikeMembers> kinds = HardestFirst(partition, group);
  const auto is_pinned = [](const LikeMembers& like) {
    return like.ask->shape->pinned();
  };
  for (const LikeMembers& like : kinds) {
    if (!is_pinned(like)) continue;
    for (const size_t index : like.indexes) {
      const auto placement = FindPlacement(partition, *like.ask);
      if (!placement.has_value()) return std::nullopt;
      trial.Place(*like.ask, placements[index] = *placement);
    }
  }
  std::erase_if(kinds, is_pinned);

  NodeIndex& nodes = partition.node_index;
  const Lenders lenders = partition.claims.LendersOf(group);
  const auto for_each_node = [&](const Allocation& member,
                                 RoomSource::Visit visit) {
    const auto is_last = [&](const Node& node) {
      return !visit(*nodes.NodeNumbered(node.number));
    };
    if (nodes.FindLent(*member.shape, lenders, is_last) == nullptr)
      nodes.FindNode(*member.shape, /*since=*/0, is_last);
  };
  const auto room_on = [&](const Node& node) {
    const bool lent = node.claim != nullptr &&
                      std::ranges::count(lenders, node.claim->reservation) > 0;
    return lent ? LendableRoom(node) : SpareRoom(node);
  };
  if (!Pack(kinds, {for_each_node, room_on}, placements)) return std::nullopt;
  return placements;
}

}  // namespace

std::optional<std::vector<Placement>> PlanGang(const Partition& partition,
                                               const AskGroup& group,
                                               const NodeScope& scope,
                                               Trial& trial) {
  Slots* slots = SlotsOf(group, scope);
  if (slots != nullptr && slots->counted_at != 0 &&
      CountOf(group) > slots->count &&
      !partition.node_index.MayFit(group.first().shape->sketch,
                                   slots->counted_at))
    return std::nullopt;

  const size_t mark = trial.mark();
  std::vector<Placement> placements;
  const auto claim = [&](const Allocation& member, size_t index) {
    const std::optional<Placement> placement =
        scope.claim(member, index, trial);
    if (!placement.has_value()) return false;
    if (index >= placements.size()) placements.resize(index + 1);
    placements[index] = *placement;
    return true;
  };
  const auto claim_all = [&](const LikeMembers& like) {
    return std::ranges::all_of(
        like.indexes, [&](size_t index) { return claim(*like.ask, index); });
  };
  const bool complete =
      AreAllAlike(group)
          ? AllMembers(group, claim)
          : std::ranges::all_of(HardestFirst(partition, group), claim_all);
  if (complete) return placements;
  trial.RollBack(mark);
  if (slots != nullptr)
    *slots = {.count = placements.size(), .counted_at = partition.stamps.now()};
  return std::nullopt;
}

std::variant<std::vector<Placement>, Obstacle> TryGang(
    const Partition& partition, const AskGroup& group) {
  if (auto obstacle = CheckAllLimits(partition, group, TotalOf(group)))
    return *obstacle;
  const bool only_spare_room =
      group.reservation == nullptr && partition.claims.LendersOf(group).empty();
  if (!MayFitInAll(partition.node_index, group, only_spare_room))
    return Obstacle{.kind = Obstacle::Kind::kNoNode};
  if (auto obstacle = CheckOverflow(*group.application, TotalOf(group)))
    return *obstacle;
  const auto place = [&](const Allocation& member, size_t index, Trial& trial) {
    const auto placement = FindFreeRoom(partition, member, index);
    if (placement.has_value()) trial.Place(member, *placement);
    return placement;
  };
  Trial trial(partition.notifier);
  if (auto placements =
          PlanGang(partition, group, {place, only_spare_room}, trial))
    return *std::move(placements);
  if (auto placements =
          AreAllAlike(group) ? std::nullopt : PackFreeRoom(partition, group))
    return *std::move(placements);
  return Obstacle{.kind = Obstacle::Kind::kNoNode};
}

std::variant<PlaceAsk, std::vector<Obstacle>> TryEachAlone(
    const Partition& partition, const AskGroup& group) {
  const size_t shapes = group.application->gang->shapes.size();
  absl::flat_hash_set<const Shape*> tried;
  std::vector<Obstacle> obstacles;
  for (auto at = group.asks.begin(); tried.size() < shapes; ++at) {
    Allocation& ask = *at->second;
    if (!tried.insert(&*ask.shape).second) continue;
    const std::variant<Placement, Obstacle> outcome = TryAsk(partition, ask);
    const Obstacle* obstacle = std::get_if<Obstacle>(&outcome);
    if (obstacle == nullptr)
      return PlaceAsk{&ask, std::get<Placement>(outcome)};
    if (obstacle->kind != Obstacle::Kind::kNoNode)
      obstacles.push_back(*obstacle);
  }
  if (obstacles.empty()) obstacles.push_back({.kind = Obstacle::Kind::kNoNode});
  return obstacles;
}

}  // namespace berth
