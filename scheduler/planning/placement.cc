#include "scheduler/planning/placement.h"

namespace berth {
namespace {

// Several pinned asks may wait for one node. What victims leave there goes to
// those that they were stopped for.
bool FitsRequiredNode(const Node& node, const Allocation& ask) {
  if (!Fits(node, *ask.shape)) return false;
  const Reservation* own = ask.group->reservation;
  if (own != nullptr && own->waits_until.has_value()) return true;
  const bool rivals =
      !node.reservations.empty() &&
      node.reservations.front()->reason == ReservationReason::kRequiredNode;
  return !rivals || node.room.FitsBesidePromises(ask.size());
}

// The first node that the shim has accepted, else the first that it has not
// refused.
Node* FindAcceptedNode(NodeIndex& nodes, const Allocation& ask,
                       NodeVerdicts verdicts) {
  Node* first = nullptr;
  verdicts.ForEachAccepted([&](uint32_t number) {
    Node* node = nodes.NodeNumbered(number);
    if (node != nullptr && verdicts.Allows(*node) &&
        nodes.Offers(*node, *ask.shape) &&
        (first == nullptr || TriedBefore(*node, *first))) {
      first = node;
    }
  });
  if (first != nullptr) return first;
  // What a single ask has lacked since, only a node that has grown can give it.
  const Stamp since =
      ask.group->kind == GroupKind::kGang ? 0 : ask.group->unfit_at;
  return nodes.FindNode(*ask.shape, since, [&](const Node& node) {
    return verdicts.Allows(node);
  });
}

Node* ChooseNode(const Partition& partition, const Allocation& ask) {
  Shape& shape = *ask.shape;
  const NodeVerdicts verdicts = partition.predicates.VerdictsOn(ask);
  if (shape.pinned()) {
    Node* node = partition.FindNode(shape.terms.required_node);
    return node != nullptr && FitsRequiredNode(*node, ask) &&
                   verdicts.Allows(*node)
               ? node
               : nullptr;
  }
  if (const Reservation* reservation = ask.group->reservation) {
    for (const Placement& kept : reservation->placements) {
      if (Fits(*kept.node, shape) && verdicts.Allows(*kept.node))
        return kept.node;
    }
    // If the shim refused another node, the victims would have stopped in vain.
    if (reservation->waits_until.has_value() && partition.predicates.enabled())
      return nullptr;
  }
  return verdicts.empty()
             ? partition.node_index.FindNode(shape)
             : FindAcceptedNode(partition.node_index, ask, verdicts);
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

std::optional<Placement> FindPlacement(const Partition& partition,
                                       const Allocation& ask) {
  Node* node = ChooseNode(partition, ask);
  if (node == nullptr) return std::nullopt;
  return Placement{node};
}

std::variant<Placement, Obstacle> TryAsk(const Partition& partition,
                                         const Allocation& ask) {
  const Claimant claimant = ClaimantOf(ask);
  if (auto obstacle = CheckQuota(*ask.application, ask.size(), claimant))
    return *obstacle;
  const std::optional<Placement> placement = FindPlacement(partition, ask);
  if (!placement.has_value()) return Obstacle{.kind = Obstacle::Kind::kNoNode};
  // With a node that fits, root refuses only while another node is overfull. A
  // pinned ask is exempt, as long as the sums can hold it.
  if (ask.shape->pinned() &&
      !partition.root.allocated.FindOverflow(ask.size()).has_value())
    return *placement;
  if (auto obstacle = CheckRootHeadroom(*ask.application, ask.size(), claimant))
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
