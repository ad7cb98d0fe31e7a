#include <algorithm>

#include "absl/numeric/int128.h"
#include "scheduler/planning/preemption/preemption.h"

namespace berth {
namespace {

// In all of this file, a part of the excess names each type that is in excess,
// even if with 0. The other types are not limited.

void TakeOwn(Queue& leaf, Resource part, std::vector<Allocation*>& victims) {
  const auto is_left = [](const Resource::Amount& amount) {
    return amount.value > 0;
  };
  if (std::ranges::none_of(part, is_left)) return;
  for (Allocation* candidate : VictimIndex::VictimsIn(leaf)) {
    bool helps = false;
    bool within = true;
    for (const auto& [type, left] : part) {
      helps |= candidate->size().Get(type) > 0;
      within &= candidate->size().Get(type) <= left;
    }
    if (!helps || !within) continue;
    victims.push_back(candidate);
    for (const auto& [type, left] : Resource(part))
      part.Set(type, left - candidate->size().Get(type));
    if (std::ranges::none_of(part, is_left)) return;
  }
}

int64_t AboveGuarantee(const Queue& queue, TypeId type) {
  return std::max<int64_t>(NetUsage(queue, type) - queue.guaranteed->Get(type),
                           0);
}

void Take(Queue& queue, const Resource& excess,
          std::vector<Allocation*>& victims) {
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
  TakeOwn(queue, part_for([&](TypeId type) { return own.Get(type); }), victims);
  for (const auto& child : queue.children) {
    Take(*child.second, part_for([&](TypeId type) {
      return AboveGuarantee(*child.second, type);
    }),
         victims);
  }
}

}  // namespace

std::vector<Allocation*> PlanAboveMaximum(Queue& queue) {
  Resource excess;
  for (const auto& [type, max] : *queue.own_max) {
    if (NetUsage(queue, type) > max)
      excess.Set(type, NetUsage(queue, type) - max);
  }
  std::vector<Allocation*> victims;
  if (!excess.empty()) Take(queue, excess, victims);
  return victims;
}

}  // namespace berth
