#include "tests/reference/preemption.h"

#include <algorithm>
#include <functional>
#include <set>
#include <tuple>

#include "absl/numeric/int128.h"
#include "tests/reference/room.h"

namespace berth::reference {
namespace {

using Victims = std::vector<Allocation*>;
using Types = std::set<TypeId>;

absl::int128 SumUnder(const Queue& queue, const Victims& victims, TypeId type) {
  absl::int128 sum = 0;
  for (const Allocation* victim : victims) {
    if (IsUnder(victim->application->queue, &queue))
      sum += victim->size().Get(type);
  }
  return sum;
}

void AddExceeded(const Queue& queue, const Resource& size,
                 const Victims& victims, Types& types) {
  for (const auto& [type, wanted] : size) {
    const absl::int128 usage =
        absl::int128(queue.allocated.Get(type)) - queue.leaving.Get(type) +
        queue.promised.Get(type) - SumUnder(queue, victims, type);
    if (queue.own_max->Find(type) && usage + wanted > queue.own_max->Get(type))
      types.insert(type);
  }
}

Types ShortOfQuota(const Unit& unit, const Victims& victims) {
  Types types;
  for (const Queue* queue = unit.application->queue; queue != nullptr;
       queue = queue->parent) {
    AddExceeded(*queue, unit.total, victims, types);
  }
  return types;
}

// The types that `node` lacks for the first members, which go to `nodes`.
Types ShortOn(const Node& node, const Unit& unit,
              const std::vector<Node*>& nodes, const Victims& victims) {
  Resource wanted;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (nodes[i] == &node) wanted.Add(unit.members[i]->size());
  }
  Types types;
  for (const auto& [type, amount] : wanted) {
    absl::int128 room = absl::int128(node.room.free().Get(type)) +
                        node.room.leaving().Get(type) -
                        node.room.promised().Get(type);
    for (const Allocation* victim : victims)
      room += victim->node == &node ? victim->size().Get(type) : 0;
    if (amount > room) types.insert(type);
  }
  return types;
}

bool IsEntitled(const std::vector<const Queue*>& side, const Resource& size) {
  bool any = false;
  for (const auto& [type, wanted] : size) {
    const auto lowest =
        std::ranges::find_if(side, [type = type](const Queue* queue) {
          return queue->guaranteed->Find(type).has_value();
        });
    if (lowest == side.end()) continue;
    const Queue& queue = **lowest;
    if (absl::int128(queue.allocated.Get(type)) - queue.preempting.Get(type) +
            queue.promised.Get(type) + wanted >
        queue.guaranteed->Get(type)) {
      return false;
    }
    any = true;
  }
  return any;
}

// The laws about the ask's side alone.
std::string BrokenOnOwnSide(const std::vector<const Queue*>& side,
                            const Resource& total) {
  for (const Queue* queue : side) {
    if (queue->policy().preemption == PreemptionPolicy::kFence) return "Fence";
    Types exceeded;
    AddExceeded(*queue, total, {}, exceeded);
    if (!exceeded.empty()) return "Maximum";
  }
  return IsEntitled(side, total) ? "" : "Entitled";
}

bool IsCandidate(const Allocation& one) {
  return one.application != nullptr && one.departure == Departure::kNone &&
         one.shape->terms.required_node.empty();
}

void SortVictims(Victims& victims, bool for_required_node) {
  const auto key = [&](const Allocation* one) {
    const int originator =
        one->traits.originator ? (for_required_node ? 2 : 1) : 0;
    const int opted_out =
        one->traits.allow_preempt_self ? 0 : (for_required_node ? 1 : 2);
    return std::tuple(originator + opted_out, one->traits.priority,
                      absl::UnixEpoch() - one->created, one->key, one->arrival);
  };
  std::ranges::sort(victims, {}, key);
}

// Adds candidates to `victims` until nothing is short. Returns whether it got
// there.
bool TakeUntilEnough(
    const Victims& candidates,
    const std::function<Types(const Victims&)>& short_of,
    const std::function<bool(const Allocation&, const Victims&)>& allowed,
    Victims& victims) {
  for (Allocation* candidate : candidates) {
    const bool helps = std::ranges::any_of(short_of(victims), [&](TypeId type) {
      return candidate->size().Get(type) > 0;
    });
    if (helps && std::ranges::count(victims, candidate) == 0 &&
        allowed(*candidate, victims))
      victims.push_back(candidate);
  }
  return short_of(victims).empty();
}

void SpareFrom(size_t first, const std::function<bool(const Victims&)>& enough,
               Victims& victims) {
  for (size_t i = victims.size(); i-- > first;) {
    Victims without = victims;
    std::erase(without, victims[i]);
    if (enough(without)) victims = without;
  }
}

// `victims` and those that the last of `nodes` needs beside them.
std::optional<Victims> ClearNode(const Unit& unit,
                                 const std::vector<Node*>& nodes,
                                 Victims victims, bool for_required_node) {
  const Node& node = *nodes.back();
  const Allocation& ask = *unit.members[nodes.size() - 1];
  Victims candidates = node.allocations;
  std::erase_if(candidates,
                [](const Allocation* one) { return !IsCandidate(*one); });
  SortVictims(candidates, for_required_node);

  // A gang's member lacks only the types that it names itself.
  const auto short_of = [&](const Victims& gone) {
    Types types = ShortOn(node, unit, nodes, gone);
    std::erase_if(types,
                  [&](TypeId type) { return ask.size().Get(type) == 0; });
    return types;
  };
  const auto allowed = [&](const Allocation& victim, const Victims& gone) {
    return for_required_node
               ? victim.traits.priority <= ask.traits.priority
               : BrokenLaw(unit, ask.size(), ask.traits.priority, victim, gone)
                     .empty();
  };
  const size_t before = victims.size();
  if (!TakeUntilEnough(candidates, short_of, allowed, victims))
    return std::nullopt;
  SpareFrom(
      before, [&](const Victims& gone) { return short_of(gone).empty(); },
      victims);
  return victims;
}

bool MayUse(const Node& node, const Unit& unit, const Allocation& ask,
            absl::Time now) {
  return node.schedulable && CapacityCovers(node, ask) &&
         (!ask.shape->pinned() || ask.shape->terms.required_node == node.id) &&
         node.reservations.empty() &&
         (node.claim == nullptr || ask.shape->pinned() ||
          MayBorrow(unit, *node.claim->reservation, now)) &&
         std::ranges::none_of(node.allocations, [](const Allocation* one) {
           return one->departure == Departure::kOverdue;
         });
}

bool ChooseNextNode(const Partition& partition, const Unit& unit,
                    absl::Time now, Preempt& plan) {
  std::optional<std::tuple<bool, bool, size_t, std::string>> least;
  Preempt best = plan;
  for (const auto& [id, node] : partition.nodes) {
    if (!MayUse(*node, unit, *unit.members[plan.placements.size()], now))
      continue;
    std::vector<Node*> nodes = NodesOf(plan.placements);
    nodes.push_back(node.get());
    const std::optional<Victims> victims =
        ClearNode(unit, nodes, plan.victims, /*for_required_node=*/false);
    if (!victims) continue;
    std::tuple cost(false, false, victims->size(), node->id);
    for (size_t i = plan.victims.size(); i < victims->size(); ++i) {
      std::get<0>(cost) |= !(*victims)[i]->traits.allow_preempt_self;
      std::get<1>(cost) |= (*victims)[i]->traits.originator;
    }
    if (least && *least < cost) continue;
    least = cost;
    best = {plan.ask, On(nodes), *victims};
  }
  plan = best;
  return least.has_value();
}

}  // namespace

std::string BrokenLaw(const Unit& unit, const Resource& size, int32_t priority,
                      const Allocation& victim, const Victims& gone) {
  if (!IsCandidate(victim)) return "never a victim";
  const Queue* ours = unit.application->queue;
  const Queue* theirs = victim.application->queue;
  if (ours == theirs ||
      theirs->policy().preemption == PreemptionPolicy::kDisabled)
    return "Other queue";
  if (std::string law = BrokenOnOwnSide(Side(ours, theirs), unit.total);
      !law.empty())
    return law;

  int64_t ask_priority = priority;
  for (const Queue* queue : Side(ours, theirs))
    ask_priority = Shown(*queue, ask_priority);
  int64_t victim_priority = victim.traits.priority;
  for (const Queue* queue : Side(theirs, ours)) {
    victim_priority = Shown(*queue, victim_priority);
    const bool keeps = std::ranges::any_of(
        *queue->guaranteed, [&](const Resource::Amount& guarantee) {
          const TypeId type = guarantee.type;
          return size.Get(type) > 0 && victim.size().Get(type) > 0 &&
                 queue->allocated.Get(type) - queue->preempting.Get(type) -
                         SumUnder(*queue, gone, type) -
                         victim.size().Get(type) >=
                     guarantee.value;
        });
    if (!keeps && !queue->guaranteed->empty()) return "Surplus";
  }
  return victim_priority <= ask_priority ? "" : "Priority";
}

bool CanRun(const Unit& unit, const std::vector<Node*>& nodes,
            const Victims& victims) {
  return ShortOfQuota(unit, victims).empty() &&
         std::ranges::all_of(nodes, [&](const Node* node) {
           return ShortOn(*node, unit, nodes, victims).empty();
         });
}

std::optional<Preempt> PreemptBetweenQueues(const Partition& partition,
                                            const Unit& unit, absl::Time now) {
  bool may_look = false;
  for (const Queue* ancestor = unit.application->queue->parent;
       ancestor != nullptr; ancestor = ancestor->parent) {
    may_look |=
        BrokenOnOwnSide(Side(unit.application->queue, ancestor), unit.total)
            .empty();
  }
  if (!may_look ||
      !WithinLimits(*unit.application, unit.total, /*holder=*/false))
    return std::nullopt;

  Preempt plan{.ask = &unit.first()};
  while (plan.placements.size() < unit.members.size()) {
    if (!ChooseNextNode(partition, unit, now, plan)) return std::nullopt;
  }

  Victims anywhere;
  for (const auto& entry : partition.nodes) {
    std::ranges::copy_if(
        entry.second->allocations, std::back_inserter(anywhere),
        [](const Allocation* one) { return IsCandidate(*one); });
  }
  SortVictims(anywhere, /*for_required_node=*/false);
  const auto allowed = [&](const Allocation& victim, const Victims& gone) {
    return BrokenLaw(unit, unit.total, unit.members.back()->traits.priority,
                     victim, gone)
        .empty();
  };
  if (!TakeUntilEnough(
          anywhere,
          [&](const Victims& gone) { return ShortOfQuota(unit, gone); },
          allowed, plan.victims)) {
    return std::nullopt;
  }
  SpareFrom(
      0,
      [&](const Victims& gone) {
        return CanRun(unit, NodesOf(plan.placements), gone);
      },
      plan.victims);
  if (plan.victims.empty() && partition.root.leaving.empty())
    return std::nullopt;
  return plan;
}

std::optional<Preempt> PreemptForRequiredNode(const Unit& unit) {
  const std::vector<Node*> nodes = NodesOf(unit.reservation()->placements);
  const std::optional<Victims> victims =
      ClearNode(unit, nodes, {}, /*for_required_node=*/true);
  if (!victims || (victims->empty() && nodes.front()->room.leaving().empty()))
    return std::nullopt;
  return Preempt{&unit.first(), On(nodes), *victims};
}

}  // namespace berth::reference
