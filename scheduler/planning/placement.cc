#include "scheduler/planning/placement.h"

namespace berth {
namespace {

// Several pinned asks may wait for one node. What victims leave there goes to
// those that they were stopped for.
std::optional<Placement> PlaceOnRequiredNode(Node& node,
                                             const Allocation& ask) {
  const Reservation* own = ask.group->reservation;
  const bool yields =
      (own == nullptr || !own->waits_until.has_value()) &&
      !node.reservations.empty() &&
      node.reservations.front()->reason == ReservationReason::kRequiredNode;
  const Room room = yields ? node.room.BesidePromises() : node.room.free();
  if (!room.Fits(ask.size()) || !Matches(node, *ask.shape)) return std::nullopt;
  return Placement{
      &node, room.Choose(ask.size(), own == nullptr || own->planned()
                                         ? 0
                                         : own->placements.front().devices)};
}

// The first node that the shim has accepted, else the first that it has not
// refused.
Node* FindAcceptedNode(NodeIndex& nodes, const Allocation& ask,
                       const Lenders& lenders, NodeVerdicts verdicts) {
  // Brings their order up to date.
  nodes.tree();
  Node* first = nullptr;
  verdicts.ForEachAccepted([&](uint32_t number) {
    Node* node = nodes.NodeNumbered(number);
    if (node != nullptr && verdicts.Allows(*node) &&
        NodeIndex::Offers(*node, *ask.shape, lenders) &&
        (first == nullptr || TriedBefore(*node, *first))) {
      first = node;
    }
  });
  const auto allows = [&](const Node& node) { return verdicts.Allows(node); };
  if (first == nullptr) first = nodes.FindLent(*ask.shape, lenders, allows);
  if (first != nullptr) return first;
  // What a single ask has lacked since, only a node that has grown can give it.
  const Stamp since =
      ask.group->kind == GroupKind::kGang ? 0 : ask.group->unfit_at;
  return nodes.FindNode(*ask.shape, since, allows);
}

Node* ChooseNode(const Partition& partition, const Allocation& ask,
                 const Lenders& lenders, NodeVerdicts verdicts) {
  NodeIndex& nodes = partition.node_index;
  if (!verdicts.empty()) return FindAcceptedNode(nodes, ask, lenders, verdicts);
  // Borrowing first leaves the spare room to work that cannot borrow.
  Node* lent = lenders.empty()
                   ? nullptr
                   : nodes.FindLent(*ask.shape, lenders,
                                    [](const Node& /*node*/) { return true; });
  if (lent != nullptr) return lent;
  // Without a bit, to find no node again may take a look at all.
  const AskGroup& group = *ask.group;
  Shape& shape = *ask.shape;
  if (group.unfit_at != 0 && group.kind == GroupKind::kSameShape &&
      !shape.bit.has_value() && !nodes.FitsGrown(shape, group.unfit_at))
    return nullptr;
  return nodes.FindNode(shape);
}

// The oldest idle placeholder of its task group on a node that the shim has
// called suitable, or null.
Allocation* FindSuitablePlaceholder(const Partition& partition,
                                    const Allocation& ask,
                                    NodeVerdicts verdicts) {
  Allocation* oldest = nullptr;
  verdicts.ForEachSuitable([&](uint32_t number) {
    const Node* node = partition.node_index.NodeNumbered(number);
    if (node == nullptr || !verdicts.Allows(*node) || !Suits(*node, *ask.shape))
      return;
    for (Allocation* one : node->allocations) {
      if (one->application == ask.application && one->is_placeholder() &&
          !one->is_held() && one->departure == Departure::kNone &&
          one->details->task_group == ask.details->task_group &&
          (oldest == nullptr ||
           std::tie(one->created, one->arrival) <
               std::tie(oldest->created, oldest->arrival))) {
        oldest = one;
      }
    }
  });
  return oldest;
}

}  // namespace

std::optional<Obstacle> CheckAllLimits(const Partition& partition,
                                       const AskGroup& group,
                                       const Resource& size) {
  if (auto obstacle =
          CheckQuota(*group.application, size, ClaimantOf(group.first())))
    return obstacle;
  return partition.claims.Check(group, size);
}

std::optional<Placement> FindPlacement(const Partition& partition,
                                       const Allocation& ask) {
  const Shape& shape = *ask.shape;
  const NodeVerdicts verdicts = partition.predicates.VerdictsOn(ask);
  if (shape.pinned()) {
    Node* node = partition.FindNode(shape.terms.required_node);
    return node != nullptr && verdicts.Allows(*node)
               ? PlaceOnRequiredNode(*node, ask)
               : std::nullopt;
  }
  const Reservation* reservation = ask.group->reservation;
  if (reservation != nullptr && !reservation->planned()) {
    for (const auto& [node, devices] : reservation->placements) {
      if (Fits(*node, shape) && verdicts.Allows(*node))
        return Placement{node, node->room.free().Choose(shape.size, devices)};
    }
    // If the shim refused another node, the victims would have stopped in vain.
    if (partition.predicates.enabled()) return std::nullopt;
  }
  const Lenders lenders = partition.claims.LendersOf(*ask.group);
  Node* node = ChooseNode(partition, ask, lenders, verdicts);
  if (node == nullptr) return std::nullopt;
  return NodeIndex::PlacementOn(*node, shape, lenders);
}

std::variant<Placement, Obstacle> TryAsk(const Partition& partition,
                                         const Allocation& ask) {
  if (auto obstacle = CheckAllLimits(partition, *ask.group, ask.size()))
    return *obstacle;
  const std::optional<Placement> placement = FindPlacement(partition, ask);
  if (!placement.has_value()) return Obstacle{.kind = Obstacle::Kind::kNoNode};
  if (auto obstacle = CheckOverflow(*ask.application, ask.size()))
    return *obstacle;
  return *placement;
}

std::optional<Decision> PlanReplacement(const Partition& partition,
                                        Allocation& ask) {
  const TaskGroup& group = TaskGroupOf(ask);
  const auto too_small = [&](const Shape& shape) {
    return !ask.size().FitsIn(shape.size);
  };
  if (std::ranges::any_of(group.idle_shapes, [&](const auto& entry) {
        return too_small(*entry.first);
      })) {
    DropPlaceholders drop{&ask};
    for (const auto& [age, placeholder] : group.idle) {
      if (too_small(*placeholder->shape))
        drop.placeholders.push_back(placeholder);
    }
    return drop;
  }

  const NodeVerdicts verdicts = partition.predicates.VerdictsOn(ask);
  if (Allocation* suitable =
          verdicts.empty() ? nullptr
                           : FindSuitablePlaceholder(partition, ask, verdicts))
    return StartReplacement{&ask, suitable, {suitable->node}};
  for (const auto& [age, placeholder] : group.idle) {
    if (Suits(*placeholder->node, *ask.shape) &&
        verdicts.Allows(*placeholder->node))
      return StartReplacement{&ask, placeholder, {placeholder->node}};
  }
  const std::optional<Placement> elsewhere = FindPlacement(partition, ask);
  if (!elsewhere.has_value()) return std::nullopt;
  return StartReplacement{&ask, group.idle.begin()->second, *elsewhere};
}

}  // namespace berth
