#include "scheduler/planning/preemption/victims.h"

#include "scheduler/planning/preemption/preemption.h"

namespace berth {

std::optional<std::vector<Allocation*>> ChooseVictims(
    std::vector<Allocation*> candidates, VictimOrder order, Deficit deficit,
    absl::FunctionRef<bool(const Allocation&)> take) {
  // Few of them are ever looked at, so a heap beats sorting.
  const auto later = [&](const Allocation* a, const Allocation* b) {
    return order(b, a);
  };
  std::ranges::make_heap(candidates, later);
  std::vector<Allocation*> victims;
  for (; !deficit.met(); candidates.pop_back()) {
    if (candidates.empty()) return std::nullopt;
    std::ranges::pop_heap(candidates, later);
    Allocation* candidate = candidates.back();
    if (!deficit.IsReducedBy(candidate->size()) || !take(*candidate)) continue;
    victims.push_back(candidate);
    deficit.Reduce(candidate->size());
  }

  for (auto at = victims.rbegin(); at != victims.rend(); ++at) {
    if (deficit.IsMetWithout((*at)->size()))
      deficit.Reduce(std::exchange(*at, nullptr)->size(), -1);
  }
  std::erase(victims, nullptr);
  return victims;
}

std::optional<std::vector<Allocation*>> VictimSearch::VictimsOn(
    Node& node) const {
  // A node whose victims do not stop may well be out of order.
  if (!node.schedulable || node.overdue > 0 || !Covers(node, shape) ||
      !node.reservations.empty()) {
    return std::nullopt;
  }
  const Deficit deficit = node.room.DeficitFor(shape.size);
  std::vector<Allocation*> candidates;
  if (deficit.met()) return candidates;
  candidates.reserve(node.allocations.size());
  for (Allocation* allocation : node.allocations) {
    if (IsInScope(scope, shape.terms.priority, *allocation))
      candidates.push_back(allocation);
  }
  Surplus surplus(
      scope, shape.size,
      [this, &node](Queue& queue, TypeId type, absl::int128 threshold) {
        partition.victim_cache.Watch(node, queue, type, threshold);
      });
  return ChooseVictims(
      std::move(candidates), {}, deficit,
      [&](const Allocation& victim) { return surplus.Take(victim); });
}

Node* VictimSearch::FindCheapest(absl::FunctionRef<bool(Node&)> accept) const {
  const auto cost_of = [&](Node& node) -> std::optional<VictimCache::Cost> {
    const auto victims = VictimsOn(node);
    if (!victims.has_value()) return std::nullopt;
    bool opted_out = false;
    bool originator = false;
    for (const Allocation* victim : *victims) {
      opted_out |= !victim->traits.allow_preempt_self;
      originator |= victim->traits.originator;
    }
    return VictimCache::Cost(opted_out, originator, victims->size());
  };
  return partition.victim_cache.FindCheapest(
      {scope.leaf->number, scope.shallowest, scope.deepest}, shape, cost_of,
      accept);
}

std::optional<Preempt> PlanForRequiredNode(const Partition& partition,
                                           Allocation& ask) {
  // The partition's sums could not hold it, so it could not be placed.
  if (partition.root.allocated.FindOverflow(ask.size()).has_value())
    return std::nullopt;

  Node& node = *ask.group->reservation->placements.front().node;
  if (!partition.predicates.VerdictsOn(ask).AllowsPreempting(node))
    return std::nullopt;
  std::vector<Allocation*> candidates;
  for (Allocation* allocation : node.allocations) {
    if (YieldsToPinned(*allocation, ask)) {
      candidates.push_back(allocation);
    }
  }
  auto victims =
      ChooseVictims(std::move(candidates), {.originators_last = true},
                    node.room.DeficitFor(ask.size()),
                    [](const Allocation& /*victim*/) { return true; });
  if (!victims.has_value() || (victims->empty() && node.room.leaving().empty()))
    return std::nullopt;
  return Preempt{&ask, {{&node}}, *std::move(victims)};
}

}  // namespace berth
