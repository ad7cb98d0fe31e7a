#include "scheduler/planning/gang.h"

#include "scheduler/model/members.h"
#include "scheduler/planning/domains.h"
#include "scheduler/planning/packing.h"
#include "scheduler/planning/placement.h"

namespace berth {
namespace {

using Placements = std::vector<Placement>;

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

// The member's own reserved node, if that has the room.
std::optional<Placement> FindOwnRoom(const Partition& partition,
                                     const Allocation& member, size_t index) {
  Reservation* own = member.group->reservation;
  if (own == nullptr || own->placements.empty()) return std::nullopt;
  const auto& [node, devices] = own->placements[index];
  const Shape& shape = *member.shape;
  if (!partition.predicates.VerdictsOn(member).Allows(*node) ||
      !(own->planned() ? NodeIndex::Offers(*node, shape, {own})
                       : Fits(*node, shape)))
    return std::nullopt;
  if (own->planned())
    return NodeIndex::PlacementOn(*node, shape, {own}, devices);
  return Placement{node, node->room.free().Choose(shape.size, devices)};
}

// Places the members one after another, wherever `find` says.
std::optional<Placements> PlaceInTurn(
    const Partition& partition, const AskGroup& group,
    absl::FunctionRef<std::optional<Placement>(const Allocation&, size_t index)>
        find,
    bool only_spare_room = false) {
  const auto place = [&](const Allocation& member, size_t index, Trial& trial) {
    const std::optional<Placement> placement = find(member, index);
    if (placement.has_value()) trial.Place(member, *placement);
    return placement;
  };
  Trial trial(partition.notifier);
  return PlanGang(partition, group, {place, only_spare_room}, trial);
}

// For a member with a required node.
std::optional<Placement> FindPinnedRoom(const Partition& partition,
                                        const Allocation& member,
                                        const Domain* domain) {
  const std::optional<Placement> placement = FindPlacement(partition, member);
  return placement.has_value() && IsIn(*placement->node, domain) ? placement
                                                                 : std::nullopt;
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
std::optional<Placements> PackFreeRoom(const Partition& partition,
                                       const AskGroup& group,
                                       const Lenders& lenders,
                                       const Domain* domain,
                                       RoomSource::ForEachNode for_each_node) {
  if (AreAllAlike(group)) return std::nullopt;
  Trial trial(partition.notifier);
  std::vector<Placement> placements(CountOf(group));
  std::vector<LikeMembers> kinds = HardestFirst(partition, group);
  const auto is_pinned = [](const LikeMembers& like) {
    return like.ask->shape->pinned();
  };
  for (const LikeMembers& like : kinds) {
    if (!is_pinned(like)) continue;
    for (const size_t index : like.indexes) {
      const auto placement = FindPinnedRoom(partition, *like.ask, domain);
      if (!placement.has_value()) return std::nullopt;
      trial.Place(*like.ask, placements[index] = *placement);
    }
  }
  std::erase_if(kinds, is_pinned);

  const auto room_on = [&](const Node& node) {
    return NodeIndex::RoomOffered(node, lenders);
  };
  if (!Pack(kinds, {for_each_node, room_on}, placements)) return std::nullopt;
  return placements;
}

bool AwaitsVictims(const AskGroup& group) {
  return group.reservation != nullptr && !group.reservation->planned();
}

std::optional<Placements> PlaceAnywhere(const Partition& partition,
                                        const AskGroup& group,
                                        const Lenders& lenders) {
  const auto find = [&](const Allocation& member, size_t index) {
    const std::optional<Placement> own = FindOwnRoom(partition, member, index);
    return own.has_value() ? own : FindPlacement(partition, member);
  };
  auto placements = PlaceInTurn(
      partition, group, find, group.reservation == nullptr && lenders.empty());
  // Its own nodes are closed to a search, and will have the room.
  if (placements.has_value() || AwaitsVictims(group)) return placements;
  NodeIndex& nodes = partition.node_index;
  return PackFreeRoom(
      partition, group, lenders, /*domain=*/nullptr,
      [&](const Allocation& member, RoomSource::Visit visit) {
        const auto is_last = [&](const Node& node) {
          return !visit(*nodes.NodeNumbered(node.number));
        };
        if (nodes.FindLent(*member.shape, lenders, is_last) == nullptr)
          nodes.FindNode(*member.shape, /*since=*/0, is_last);
      });
}

// Each member takes the first of `nodes` that has room, which are all in
// `domain`.
std::optional<Placements> PlaceAmong(const Partition& partition,
                                     const AskGroup& group,
                                     const Lenders& lenders,
                                     const Domain& domain,
                                     const std::vector<Node*>& nodes) {
  // The nodes before this have no room for that shape.
  const Shape* shape = nullptr;
  auto first = nodes.begin();
  const auto find = [&](const Allocation& member,
                        size_t /*index*/) -> std::optional<Placement> {
    if (member.shape->pinned())
      return FindPinnedRoom(partition, member, &domain);
    const auto has_room = [&](const Node* node) {
      return NodeIndex::Offers(*node, *shape, lenders);
    };
    if (std::exchange(shape, &*member.shape) != &*member.shape)
      first = nodes.begin();
    first = std::find_if(first, nodes.end(), has_room);
    const NodeVerdicts verdicts = partition.predicates.VerdictsOn(member);
    const auto found = std::find_if(first, nodes.end(), [&](const Node* node) {
      return verdicts.Allows(*node) && has_room(node);
    });
    if (found == nodes.end()) return std::nullopt;
    return NodeIndex::PlacementOn(**found, *shape, lenders);
  };
  if (auto placements = PlaceInTurn(partition, group, find)) return placements;
  return PackFreeRoom(
      partition, group, lenders, &domain,
      [&](const Allocation& /*member*/, RoomSource::Visit visit) {
        for (auto node = nodes.begin(); node != nodes.end() && visit(**node);)
          ++node;
      });
}

std::optional<Placements> PlaceCloseTogether(const Partition& partition,
                                             const AskGroup& group,
                                             const Lenders& lenders) {
  std::optional<Placements> placements;
  if (!AwaitsVictims(group)) {
    ForEachNeighbourhood(
        partition, group, lenders,
        [&](const Domain& domain, const std::vector<Node*>& nodes) {
          placements = PlaceAmong(partition, group, lenders, domain, nodes);
          return !placements.has_value();
        });
  }
  // It keeps the domain that its victims are in. And a search that has reached
  // its bound must not keep a holder from the nodes that have drained for it.
  if (!placements.has_value() && HasReservedNodes(group)) {
    placements = PlaceInTurn(partition, group,
                             [&](const Allocation& member, size_t index) {
                               return FindOwnRoom(partition, member, index);
                             });
  }
  if (placements.has_value() && !AwaitsVictims(group))
    LineUp(partition, group, *placements);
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
      !partition.node_index.FitsGrown(*group.first().shape, slots->counted_at))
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
  const Lenders lenders = partition.claims.LendersOf(group);
  const bool only_spare_room = group.reservation == nullptr && lenders.empty();
  if (!MayFitInAll(partition.node_index, group, only_spare_room))
    return Obstacle{.kind = Obstacle::Kind::kNoNode};
  if (auto obstacle = CheckOverflow(*group.application, TotalOf(group)))
    return *obstacle;
  std::optional<Placements> placements =
      LocalityOf(group) != nullptr
          ? PlaceCloseTogether(partition, group, lenders)
          : PlaceAnywhere(partition, group, lenders);
  if (placements.has_value()) return *std::move(placements);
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
