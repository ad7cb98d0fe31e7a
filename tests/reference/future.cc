#include "tests/reference/future.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "tests/reference/packing.h"
#include "tests/reference/room.h"

namespace berth::reference {
namespace {

// The first time at which `size` is free, or kForever.
Seconds FreeAt(const Node& node, const Resource& size, Seconds now) {
  std::multimap<Seconds, const Allocation*> ends;
  for (const Allocation* one : node.allocations)
    ends.emplace(ExpectedEnd(*one, now), one);
  for (const Allocation* ask : node.incoming)
    ends.emplace(now + ask->run_time.expected, ask);
  Resource room = node.room.free().amounts();
  Seconds time = now;
  for (const auto& [end, one] : ends) {
    if (size.FitsIn(room)) break;
    room.Add(one->size());
    time = end;
  }
  return size.FitsIn(room) ? time : kForever;
}

using Slot = std::tuple<Seconds, absl::string_view, Node*>;

// When each further one of `ask` fits `node`, after those that are `taken`.
void AddSlots(Node& node, const Allocation& ask, const Resource& taken,
              size_t most, Seconds now, std::vector<Slot>& slots) {
  Resource sum;
  for (const auto& amount : ask.size())
    sum.Set(amount.type, taken.Get(amount.type));
  for (size_t i = 0; i < most; ++i) {
    sum.Add(ask.size());
    const Seconds time = FreeAt(node, sum, now);
    if (time == kForever) return;
    slots.emplace_back(time, node.id, &node);
  }
}

bool MayClaim(const Node& node, const Allocation& ask,
              std::optional<Turn> turn) {
  return node.schedulable && CapacityCovers(node, ask) &&
         (!ask.shape->pinned() || ask.shape->terms.required_node == node.id) &&
         !(turn && node.claim && node.claim->reservation->turn < *turn);
}

std::optional<std::vector<Node*>> SearchEmptyNodes(const Partition& partition,
                                                   const Unit& unit,
                                                   std::optional<Turn> turn) {
  const auto room = [](const Node& node) {
    Resource all = *node.capacity;
    all.Subtract(*node.reported_occupied);
    return all;
  };
  const auto with_room = [&](const Allocation& ask) {
    std::vector<Node*> found;
    for (const auto& [id, node] : partition.nodes) {
      if (MayClaim(*node, ask, turn) && ask.size().FitsIn(room(*node)))
        found.push_back(node.get());
    }
    std::ranges::sort(found, {}, &Node::id);
    return found;
  };
  std::vector<Node*> nodes(unit.members.size());
  if (!TryEveryWay(unit, KindsOf(partition, unit), with_room, room, nodes))
    return std::nullopt;
  return nodes;
}

}  // namespace

Seconds ExpectedEnd(const Allocation& allocation, Seconds now) {
  const RunTime& run_time = allocation.run_time;
  const bool stopping = run_time.stopping_since != 0;
  const Seconds from =
      stopping ? run_time.stopping_since : RoundUp(run_time.started);
  Seconds length = stopping ? 30 : run_time.expected;
  while (from + length <= now) length += length;
  return from + length;
}

Seconds StartOn(const Unit& unit, const std::vector<Node*>& nodes,
                Seconds now) {
  std::map<const Node*, Resource> sums;
  for (size_t i = 0; i < nodes.size(); ++i)
    sums[nodes[i]].Add(unit.members[i]->size());
  Seconds start = now;
  for (const auto& [node, sum] : sums)
    start = std::max(start, FreeAt(*node, sum, now));
  return start;
}

std::optional<std::vector<Node*>> ChooseNodes(const Partition& partition,
                                              const Unit& unit, Choice choice,
                                              std::optional<Turn> turn,
                                              Seconds now) {
  std::vector<Node*> nodes(unit.members.size());
  std::map<const Node*, Resource> taken;
  for (const std::vector<size_t>& kind : KindsOf(partition, unit)) {
    const Allocation& ask = *unit.members[kind[0]];
    const auto count = std::ssize(kind);

    std::vector<Slot> slots;
    for (const auto& [id, node] : partition.nodes) {
      if (MayClaim(*node, ask, turn))
        AddSlots(*node, ask, taken[node.get()], 2 * count, now, slots);
    }
    if (std::ssize(slots) < count) {
      return choice == Choice::kFirstWhenEmpty && unit.gang
                 ? SearchEmptyNodes(partition, unit, turn)
                 : std::nullopt;
    }
    if (choice == Choice::kFirstWhenEmpty) {
      for (Slot& slot : slots) std::get<0>(slot) = now;
    }
    std::ranges::sort(slots);
    // Those that are ready at the very start, and if they are too few, the last
    // to be ready before it.
    const Seconds start = std::get<0>(slots[count - 1]);
    const auto at_start = std::ranges::equal_range(
        slots, start, {}, [](const Slot& slot) { return std::get<0>(slot); });
    auto slot = std::min(at_start.begin(), at_start.end() - count);
    for (const size_t i : kind) {
      nodes[i] = std::get<Node*>(*slot++);
      taken[nodes[i]].Add(ask.size());
    }
  }
  return nodes;
}

}  // namespace berth::reference
