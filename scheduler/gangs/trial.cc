#include "scheduler/gangs/trial.h"

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "scheduler/asks/members.h"

namespace berth {

namespace {

// Null where slots say nothing: for mixed shapes, or beside reserved or refused
// nodes.
Slots* SlotsOf(const AskGroup& group, Room room) {
  if (group.role != Role::kGang || group.reservation != nullptr ||
      !group.application->gang->IsUniform() ||
      group.application->gang->vetted) {
    return nullptr;
  }
  Shape& shape = *group.first().shape;
  return room == Room::kFree ? &shape.free_slots : &shape.reservable_slots;
}

}  // namespace

bool ExceedsKnownSlots(Partition& partition, const AskGroup& group, Room room) {
  const Slots* slots = SlotsOf(group, room);
  return slots != nullptr && slots->counted_at != 0 &&
         CountOf(group) > slots->count &&
         !partition.node_index.MayFit(room, group.first().shape->sketch,
                                      slots->counted_at);
}

void NoteSlots(Partition& partition, const AskGroup& group, Room room,
               size_t found) {
  if (Slots* slots = SlotsOf(group, room))
    *slots = {.count = found, .counted_at = partition.stamps.now()};
}

std::variant<std::vector<Node*>, Obstacle> TryGang(Partition& partition,
                                                   const AskGroup& group) {
  const Resource& total = TotalOf(group);
  const Footing footing = FootingOf(group.first());
  if (auto obstacle = CheckQuota(*group.application, total, footing))
    return *obstacle;
  if (auto obstacle = CheckRootHeadroom(partition.root, total, footing))
    return *obstacle;
  const Obstacle no_node{.kind = Obstacle::Kind::kNoNode};
  if (ExceedsKnownSlots(partition, group, Room::kFree)) return no_node;

  const Reservation* reservation = group.reservation;
  std::vector<Node*> nodes =
      ChooseForMembers(group, [&](const Allocation& ask, size_t index) {
        Node* node =
            reservation != nullptr ? reservation->nodes[index] : nullptr;
        if (node == nullptr || !Fits(*node, *ask.shape) ||
            BarsUse(partition.vettings.FindingsOf(ask), *node))
          node = FindNodeFor(partition, ask);
        if (node != nullptr)
          partition.ledger.SupposePlaced(ask.size(), *node, 1);
        return node;
      });
  ForEachChosen(group, nodes, [&](const Allocation& ask, Node& node) {
    partition.ledger.SupposePlaced(ask.size(), node, -1);
  });

  if (nodes.size() == CountOf(group)) return nodes;
  NoteSlots(partition, group, Room::kFree, nodes.size());
  return no_node;
}

std::optional<std::vector<Obstacle>> TryEachAlone(Partition& partition,
                                                  const AskGroup& group) {
  const size_t shapes = group.application->gang->shapes.size();
  absl::flat_hash_set<const Shape*> tried;
  std::vector<Obstacle> obstacles;
  for (auto at = group.asks.begin(); tried.size() < shapes; ++at) {
    const Allocation& ask = *at->second;
    if (!tried.insert(&*ask.shape).second) continue;
    const std::variant<Node*, Obstacle> outcome = TryAsk(partition, ask);
    const Obstacle* obstacle = std::get_if<Obstacle>(&outcome);
    if (obstacle == nullptr) return std::nullopt;
    if (obstacle->kind != Obstacle::Kind::kNoNode)
      obstacles.push_back(*obstacle);
  }
  if (obstacles.empty()) obstacles.push_back({.kind = Obstacle::Kind::kNoNode});
  return obstacles;
}

}  // namespace berth
