#include <algorithm>

#include "absl/numeric/int128.h"
#include "scheduler/planning/preemption/preemption.h"
#include "scheduler/planning/preemption/victims.h"

namespace berth {
namespace {

// In all of this file, a part of the excess names each type that is in excess,
// even if with 0. The other types are not limited.

void TakeOwn(const Partition& partition, Queue& leaf, Resource part,
             VictimChoice& choice) {
  const auto is_left = [](const Resource::Amount& amount) {
    return amount.value > 0;
  };
  if (std::ranges::none_of(part, is_left)) return;
  for (Allocation* candidate : VictimIndex::VictimsIn(leaf)) {
    const std::optional<Victim> victim = VictimOf(partition, *candidate);
    // A whole gang has its turn at its first member.
    if (!victim.has_value() || victim->first != candidate) continue;
    bool helps = false;
    bool within = true;
    for (const auto& [type, left] : part) {
      helps |= victim->size->Get(type) > 0;
      within &= victim->size->Get(type) <= left;
    }
    if (!helps || !within || IsTooYoung(partition, *candidate)) continue;
    choice.victims.push_back(*victim);
    for (const auto& [type, left] : Resource(part))
      part.Set(type, left - victim->size->Get(type));
    if (std::ranges::none_of(part, is_left)) return;
  }
}

int64_t AboveGuarantee(const Queue& queue, TypeId type) {
  return std::max<int64_t>(NetUsage(queue, type) - queue.guaranteed->Get(type),
                           0);
}

void Take(const Partition& partition, Queue& queue, const Resource& excess,
          VictimChoice& choice) {
  // Its own applications, which in a parent only a reload leaves, have no
  // guarantee.
  Resource own;
  Resource all;
  for (const auto& amount : excess) {
    int64_t direct = NetUsage(queue, amount.type);
    int64_t above = 0;
    for (const auto& child : queue.children) {
      direct -= NetUsage(*child.second, amount.type);
      above += AboveGuarantee(*child.second, amount.type);
    }
    own.Set(amount.type, direct);
    all.Set(amount.type, direct + above);
  }

  // No child gives more than it has above its guarantee.
  const auto part_for = [&](const auto& above) {
    Resource part;
    for (const auto& [type, amount] : excess) {
      const int64_t sum = all.Get(type);
      part.Set(type, sum == 0 ? 0
                              : static_cast<int64_t>(
                                    absl::int128(std::min(amount, sum)) *
                                    above(type) / sum));
    }
    return part;
  };
  TakeOwn(partition, queue,
          part_for([&](TypeId type) { return own.Get(type); }), choice);
  for (const auto& child : queue.children) {
    Take(partition, *child.second, part_for([&](TypeId type) {
           return AboveGuarantee(*child.second, type);
         }),
         choice);
  }
}

}  // namespace

std::vector<Allocation*> PlanAboveMaximum(const Partition& partition,
                                          Queue& queue) {
  Resource excess;
  for (const auto& [type, max] : *queue.own_max) {
    if (NetUsage(queue, type) > max)
      excess.Set(type, NetUsage(queue, type) - max);
  }
  VictimChoice choice;
  if (!excess.empty()) Take(partition, queue, excess, choice);
  return AllocationsOf(partition, choice);
}

}  // namespace berth
