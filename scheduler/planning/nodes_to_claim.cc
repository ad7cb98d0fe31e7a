#include "scheduler/planning/nodes_to_claim.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/domains.h"
#include "scheduler/planning/packing.h"

namespace berth {
namespace {

using Placements = std::vector<Placement>;

// Gives each member a node, one set of like members after another.
class Assignment {
 public:
  // With a `turn`, it keeps off the nodes that earlier ones claim. `domain` is
  // null for anywhere.
  Assignment(const Partition& partition, const AskGroup& group,
             const Domain* domain, std::optional<Turn> turn,
             Refusals refusals = Refusals::kHeed)
      : partition_(partition),
        kinds_(HardestFirst(partition, group, refusals)),
        domain_(domain),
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
      return IsClaimedBefore(node) ? Room() : EmptyRoom(node);
    };
    if (kinds_.size() == 1 ||
        !Pack(kinds_, {for_each_node, room_on}, placements_))
      return std::nullopt;
    return std::move(placements_);
  }

 private:
  std::optional<Placements> Run(
      Placements (Assignment::*take)(const LikeMembers&)) {
    for (const LikeMembers& like : kinds_) {
      const Placements nodes =
          like.ask->shape->pinned() ? TakeEmpty(like) : (this->*take)(like);
      if (nodes.size() < like.indexes.size()) return std::nullopt;
      for (size_t i = 0; i < nodes.size(); ++i) {
        const auto& [node, devices] = placements_[like.indexes[i]] = nodes[i];
        taken_.try_emplace(node, node->devices)
            .first->second.Add(like.ask->size(), devices);
      }
    }
    return std::move(placements_);
  }

  bool IsClaimedBefore(const Node& node) const {
    return turn_.has_value() && node.claim != nullptr &&
           node.claim->reservation->turn < *turn_;
  }

  // Null if the members may not have the node.
  const Room* TakenOn(const Node& node, const LikeMembers& like) const {
    if (!like.verdicts.Allows(node) || IsClaimedBefore(node)) return nullptr;
    const auto found = taken_.find(&node);
    return found == taken_.end() ? &nothing_ : &found->second;
  }

  // The last slot that is needed sets the start. Of the slots that are ready by
  // then, the latest are taken, since keeping those leaves the least room idle.
  Placements TakeSoonest(const LikeMembers& like) {
    const size_t count = like.indexes.size();
    Placements nodes;
    Seconds last = 0;
    size_t at_last = 0;
    partition_.outlook.ForEachSlot(
        *like.ask->shape, domain_, now_,
        [&](const Node& node) { return TakenOn(node, like); },
        [&](NodeOutlook::Slot slot) {
          if (slot.ready > last) {
            if (nodes.size() >= count) return false;
            last = slot.ready;
            at_last = 0;
          }
          nodes.push_back(slot.placement);
          return ++at_last < count;
        });
    if (nodes.size() > count)
      nodes.erase(nodes.begin(), nodes.end() - std::ssize(like.indexes));
    return nodes;
  }

  Placements TakeEmpty(const LikeMembers& like) {
    Placements nodes;
    ForEachCovering(*like.ask, [&](Node& node) {
      FillEmpty(node, like, nodes);
      return nodes.size() < like.indexes.size();
    });
    return nodes;
  }

  void ForEachCovering(const Allocation& member,
                       RoomSource::Visit visit) const {
    Shape& shape = *member.shape;
    if (!shape.pinned() && domain_ == nullptr)
      return partition_.outlook.ForEachCovering(shape, now_, visit);
    std::vector<Node*> nodes =
        shape.pinned()
            ? std::vector{partition_.FindNode(shape.terms.required_node)}
            : NodesIn(*domain_);
    std::ranges::sort(nodes, {}, &Node::id);
    for (Node* node : nodes) {
      if (node != nullptr && node->schedulable && Covers(*node, shape) &&
          IsIn(*node, domain_) && !visit(*node))
        return;
    }
  }

  // Adds the node to `nodes` once for each further member that it could hold.
  void FillEmpty(Node& node, const LikeMembers& like, Placements& nodes) const {
    const Room* taken = TakenOn(node, like);
    if (taken == nullptr) return;
    Room room = EmptyRoom(node);
    room.Add(*taken, -1);
    const Resource& size = like.ask->size();
    while (nodes.size() < like.indexes.size() && room.Fits(size)) {
      nodes.push_back({&node, room.Choose(size)});
      room.Add(size, nodes.back().devices, -1);
    }
  }

  const Partition& partition_;
  const std::vector<LikeMembers> kinds_;
  const Domain* const domain_;
  const std::optional<Turn> turn_;
  const Seconds now_;
  const Room nothing_;
  Placements placements_;
  absl::flat_hash_map<const Node*, Room> taken_;
};

NodesToClaim WithStart(const AskGroup& group, Placements placements,
                       Seconds now) {
  Seconds start = now;
  for (const auto& [node, sum] : RoomByNode(group, placements))
    start = std::max(start, FutureRoom(*node, now).AwaitRoom(sum));
  return {std::move(placements), start};
}

// The domains of that depth whose empty nodes could hold the members of the
// main shape, by when that is soonest, and then by path. At depth 0, just null.
std::vector<std::pair<Seconds, const Domain*>> DomainsBySoonest(
    const Partition& partition, const AskGroup& group, size_t depth) {
  const Seconds now = partition.claims.now();
  if (depth == 0) return {{now, nullptr}};
  const auto [shape, count] = MainShapeOf(partition, group);
  const auto members = static_cast<size_t>(count);
  const DomainTable<ReadySlots>& ready =
      partition.domain_room.Ready(*shape, members, now);
  std::vector<std::pair<Seconds, const Domain*>> domains;
  for (const Domain* domain : DomainsIn(partition.topology.root(), depth)) {
    const std::vector<Seconds>& times = ready.Of(*domain).times;
    if (times.size() >= members)
      domains.emplace_back(
          members == 0 ? now : std::max(times[members - 1], now), domain);
  }
  std::ranges::stable_sort(domains, {},
                           [](const auto& one) { return one.first; });
  return domains;
}

bool FitsWhenEmpty(const Partition& partition, const AskGroup& group,
                   Refusals refusals) {
  const std::vector<size_t> depths = DepthsToTry(group);
  return !depths.empty() &&
         std::ranges::any_of(DomainsBySoonest(partition, group, depths.back()),
                             [&](const auto& one) {
                               return Assignment(partition, group, one.second,
                                                 std::nullopt, refusals)
                                   .WhenEmpty()
                                   .has_value();
                             });
}

std::optional<NodesToClaim> FindNodesIn(const Partition& partition,
                                        const Reservation& reservation,
                                        const Domain* domain) {
  const AskGroup& group = *reservation.group;
  std::optional<Placements> placements =
      Assignment(partition, group, domain, reservation.turn).Soonest();
  // With mixed shapes, the early members may take what only the later could
  // use. So they may find no nodes, or worse than they have.
  if (!placements.has_value())
    placements =
        Assignment(partition, group, domain, reservation.turn).WhenEmpty();
  if (!placements.has_value()) return std::nullopt;
  return WithStart(group, *std::move(placements), partition.claims.now());
}

}  // namespace

bool FitsEmptyNodes(const Partition& partition, const AskGroup& group) {
  return TotalOf(group).FitsIn(partition.root.total) &&
         FitsWhenEmpty(partition, group, Refusals::kHeed);
}

bool IsTooLarge(const Partition& partition, const AskGroup& group) {
  return !FitsWhenEmpty(partition, group, Refusals::kIgnore);
}

std::optional<NodesToClaim> FindNodesToClaim(const Partition& partition,
                                             const Reservation& reservation) {
  const AskGroup& group = *reservation.group;
  std::optional<NodesToClaim> best;
  const auto is_sooner = [&](Seconds start) {
    return !best.has_value() || start < best->start;
  };
  for (const size_t depth : DepthsToTry(group)) {
    for (const auto& [at_best, domain] :
         DomainsBySoonest(partition, group, depth)) {
      if (!is_sooner(at_best)) break;
      std::optional<NodesToClaim> found =
          FindNodesIn(partition, reservation, domain);
      if (found.has_value() && is_sooner(found->start)) best = std::move(found);
    }
  }
  if (group.kind == GroupKind::kGang && !reservation.placements.empty()) {
    NodesToClaim present =
        WithStart(group, reservation.placements, partition.claims.now());
    if (is_sooner(present.start)) return present;
  }
  return best;
}

}  // namespace berth
