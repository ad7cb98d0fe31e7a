#include "scheduler/reservations/choose_nodes.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "scheduler/asks/members.h"
#include "scheduler/gangs/trial.h"

namespace berth {

std::optional<std::vector<Node*>> ChooseNodesToReserve(Partition& partition,
                                                       const AskGroup& group) {
  if (ExceedsKnownSlots(partition, group, Room::kReservable))
    return std::nullopt;

  // What the members so far take of each node.
  absl::flat_hash_map<const Node*, Resource> taken;
  std::vector<std::pair<const Resource*, Node*>> supposed;
  std::vector<Node*> nodes = ChooseForMembers(group, [&](const Allocation& ask,
                                                         size_t /*index*/) {
    const Shape& shape = *ask.shape;
    const Findings* findings = partition.vettings.FindingsOf(ask);
    const auto can_serve = [&](const Node& node) {
      if (BarsUse(findings, node)) return false;
      const auto found = taken.find(&node);
      if (found == taken.end()) return true;
      Resource sum = found->second;
      sum.Add(shape.size);
      return sum.FitsIn(*node.capacity);
    };

    Node* node = nullptr;
    if (!shape.pinned()) {
      node = partition.node_index.FindNodeToReserve(shape, can_serve);
    } else if (Node* required = partition.FindNode(shape.terms.required_node)) {
      if (required->reservable() && Covers(*required, shape) &&
          can_serve(*required))
        node = required;
    }
    if (node != nullptr && group.role == Role::kGang) {
      taken[node].Add(shape.size);
      // Free room is capacity less a usage that fits in 64 bits, and no more
      // than the capacity is taken from it here, so it cannot overflow.
      partition.ledger.SupposePlaced(shape.size, *node, 1);
      supposed.emplace_back(&shape.size, node);
    }
    return node;
  });
  for (const auto& [size, node] : supposed)
    partition.ledger.SupposePlaced(*size, *node, -1);

  if (nodes.size() == CountOf(group)) return nodes;
  NoteSlots(partition, group, Room::kReservable, nodes.size());
  return std::nullopt;
}

bool CoversAnyMember(const Node& node, const AskGroup& group) {
  if (group.role != Role::kGang) return Covers(node, *group.first().shape);
  return std::ranges::any_of(
      group.application->gang->shapes,
      [&](const auto& entry) { return Covers(node, *entry.first); });
}

}  // namespace berth
