#include "scheduler/planning/nodes_to_claim.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/packing.h"

namespace berth {
namespace {

using Placements = std::vector<Placement>;

Resource EmptyRoom(const Node& node) {
  Resource room = *node.capacity;
  room.Subtract(*node.reported_occupied);
  return room;
}

// Gives each member a node, one set of like members after another.
class Assignment {
 public:
  // With a `turn`, it keeps off the nodes that earlier ones claim.
  Assignment(const Partition& partition, const AskGroup& group,
             std::optional<Turn> turn, Refusals refusals = Refusals::kHeed)
      : partition_(partition),
        kinds_(HardestFirst(partition, group, refusals)),
        turn_(turn),
        now_(partition.claims.now()),
        placements_(CountOf(group)) {}

  std::optional<Placements> Soonest() && {
    return Run(&Assignment::TakeSoonest);
  }
  std::optional<Placements> WhenEmpty() && {
    if (auto placements = Run(&Assignment::TakeEmpty)) return placements;
    const auto for_each_node = [&](const Allocation& member,
                                   RoomSource::Visit visit) {
      ForEachCovering(member, visit);
    };
    const auto room_on = [&](const Node& node) {
      return IsClaimedBefore(node) ? Resource() : EmptyRoom(node);
    };
    if (kinds_.size() == 1 ||
        !Pack(kinds_, {for_each_node, room_on}, placements_))
      return std::nullopt;
    return std::move(placements_);
  }

 private:
  using Nodes = std::vector<Node*>;

  std::optional<Placements> Run(Nodes (Assignment::*take)(const LikeMembers&)) {
    for (const LikeMembers& like : kinds_) {
      const Nodes nodes =
          like.ask->shape->pinned() ? TakeEmpty(like) : (this->*take)(like);
      if (nodes.size() < like.indexes.size()) return std::nullopt;
      for (size_t i = 0; i < nodes.size(); ++i) {
        placements_[like.indexes[i]].node = nodes[i];
        taken_[nodes[i]].Add(like.ask->size());
      }
    }
    return std::move(placements_);
  }

  bool IsClaimedBefore(const Node& node) const {
    return turn_.has_value() && node.claim != nullptr &&
           node.claim->reservation->turn < *turn_;
  }

  // Null if the members may not have the node.
  const Resource* TakenOn(const Node& node, const LikeMembers& like) const {
    if (!like.verdicts.Allows(node) || IsClaimedBefore(node)) return nullptr;
    const auto found = taken_.find(&node);
    return found == taken_.end() ? &nothing_ : &found->second;
  }

  // The last slot that is needed sets the start. Of the slots that are ready by
  // then, the latest are taken, since keeping those leaves the least room idle.
  Nodes TakeSoonest(const LikeMembers& like) {
    const size_t count = like.indexes.size();
    Nodes nodes;
    Seconds last = 0;
    size_t at_last = 0;
    partition_.outlook.ForEachSlot(
        *like.ask->shape, now_,
        [&](const Node& node) { return TakenOn(node, like); },
        [&](NodeOutlook::Slot slot) {
          if (slot.ready > last) {
            if (nodes.size() >= count) return false;
            last = slot.ready;
            at_last = 0;
          }
          nodes.push_back(slot.node);
          return ++at_last < count;
        });
    if (nodes.size() > count)
      nodes.erase(nodes.begin(), nodes.end() - std::ssize(like.indexes));
    return nodes;
  }

  Nodes TakeEmpty(const LikeMembers& like) {
    Nodes nodes;
    ForEachCovering(*like.ask, [&](Node& node) {
      FillEmpty(node, like, nodes);
      return nodes.size() < like.indexes.size();
    });
    return nodes;
  }

  void ForEachCovering(const Allocation& member,
                       RoomSource::Visit visit) const {
    Shape& shape = *member.shape;
    if (!shape.pinned())
      return partition_.outlook.ForEachCovering(shape, now_, visit);
    Node* node = partition_.FindNode(shape.terms.required_node);
    if (node != nullptr && node->schedulable && Covers(*node, shape))
      visit(*node);
  }

  // Adds the node to `nodes` once for each further member that it could hold.
  void FillEmpty(Node& node, const LikeMembers& like, Nodes& nodes) const {
    const Resource* taken = TakenOn(node, like);
    if (taken == nullptr) return;
    Resource room = EmptyRoom(node);
    room.Subtract(*taken);
    for (const Resource& size = like.ask->size();
         nodes.size() < like.indexes.size() && size.FitsIn(room);
         room.Subtract(size))
      nodes.push_back(&node);
  }

  const Partition& partition_;
  const std::vector<LikeMembers> kinds_;
  const std::optional<Turn> turn_;
  const Seconds now_;
  const Resource nothing_;
  Placements placements_;
  absl::flat_hash_map<const Node*, Resource> taken_;
};

NodesToClaim WithStart(const AskGroup& group, Placements placements,
                       Seconds now) {
  absl::flat_hash_map<const Node*, Resource> sums;
  ForEachPlaced(group, placements,
                [&](const Allocation& ask, const Node& node) {
                  sums[&node].Add(ask.size());
                });
  Seconds start = now;
  for (const auto& [node, sum] : sums)
    start = std::max(start, FutureRoom(*node, now).Take(sum));
  return {std::move(placements), start};
}

}  // namespace

bool FitsEmptyNodes(const Partition& partition, const AskGroup& group) {
  return TotalOf(group).FitsIn(partition.root.total) &&
         Assignment(partition, group, std::nullopt).WhenEmpty().has_value();
}

bool IsTooLarge(const Partition& partition, const AskGroup& group) {
  return !Assignment(partition, group, std::nullopt, Refusals::kIgnore)
              .WhenEmpty()
              .has_value();
}

std::optional<NodesToClaim> FindNodesToClaim(const Partition& partition,
                                             const Reservation& reservation) {
  const AskGroup& group = *reservation.group;
  const Seconds now = partition.claims.now();
  std::optional<Placements> placements =
      Assignment(partition, group, reservation.turn).Soonest();
  // With mixed shapes, the early members may take what only the later could
  // use. So they may find no nodes, or worse than they have.
  if (!placements.has_value())
    placements = Assignment(partition, group, reservation.turn).WhenEmpty();
  std::optional<NodesToClaim> best;
  if (placements.has_value())
    best = WithStart(group, *std::move(placements), now);
  if (group.kind == GroupKind::kGang && !reservation.placements.empty()) {
    NodesToClaim present = WithStart(group, reservation.placements, now);
    if (!best.has_value() || present.start < best->start) return present;
  }
  return best;
}

}  // namespace berth
