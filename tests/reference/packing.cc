#include "tests/reference/packing.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace berth::reference {

Kinds KindsOf(const Partition& partition, const Unit& unit) {
  Kinds kinds;
  for (size_t i = 0; i < unit.members.size(); ++i) {
    const auto like = std::ranges::find_if(kinds, [&](const auto& kind) {
      return unit.members[kind[0]]->shape == unit.members[i]->shape;
    });
    (like == kinds.end() ? kinds.emplace_back() : *like).push_back(i);
  }
  std::ranges::sort(kinds, {}, [&](const std::vector<size_t>& kind) {
    const Allocation& ask = *unit.members[kind[0]];
    double part = 0;
    for (const auto& [type, amount] : ask.size()) {
      const int64_t all = std::max<int64_t>(partition.root.total.Get(type), 1);
      part = std::max(part,
                      static_cast<double>(amount) / static_cast<double>(all));
    }
    return std::tuple(-int64_t{ask.traits.priority}, !ask.shape->pinned(),
                      ask.shape->terms.selector.empty(), -part, kind[0]);
  });
  return kinds;
}

bool TryEveryWay(
    const Unit& unit, const Kinds& kinds,
    const std::function<std::vector<Node*>(const Allocation&)>& with_room,
    const std::function<Resource(const Node&)>& room,
    std::vector<Node*>& nodes) {
  std::vector<size_t> members;
  for (const auto& kind : kinds)
    members.insert(members.end(), kind.begin(), kind.end());
  std::vector<Node*> order;
  std::set<std::pair<size_t, Node*>> allowed;
  for (const size_t member : members) {
    size_t seen = 0;
    for (Node* node : with_room(*unit.members[member])) {
      allowed.emplace(member, node);
      if (++seen <= members.size() && std::ranges::count(order, node) == 0)
        order.push_back(node);
    }
  }

  // Each node in turn takes, or else leaves, each member that is left.
  using Members = std::vector<size_t>;
  std::set<std::pair<size_t, Members>> tried;
  std::function<bool(size_t, const Members&)> start;
  const std::function<bool(size_t, const Members&, size_t, const Resource&)>
      fill = [&](size_t at, const Members& left, size_t next,
                 const Resource& free) {
        if (next == left.size()) return start(at + 1, left);
        const Allocation& ask = *unit.members[left[next]];
        if (allowed.contains({left[next], order[at]}) &&
            ask.size().FitsIn(free)) {
          Members others = left;
          std::erase(others, left[next]);
          Resource rest = free;
          rest.Subtract(ask.size());
          nodes[left[next]] = order[at];
          if (fill(at, others, next, rest)) return true;
        }
        while (next < left.size() &&
               unit.members[left[next]]->shape == ask.shape)
          ++next;
        return fill(at, left, next, free);
      };
  start = [&](size_t at, const Members& left) {
    return left.empty() ||
           (at < order.size() && tried.emplace(at, left).second &&
            fill(at, left, 0, room(*order[at])));
  };
  return start(0, members);
}

}  // namespace berth::reference
