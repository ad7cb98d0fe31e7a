#include <algorithm>

#include "absl/functional/function_ref.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/preemption/preemption.h"
#include "scheduler/planning/preemption/victims.h"

namespace berth {
namespace {

constexpr size_t kMostFurtherVictims = 128;

}  // namespace

VictimOffer OfferOfPlan(const AskGroup& group, const Node& node,
                        const std::vector<Allocation*>& victims) {
  VictimOffer offer;
  for (Allocation* victim : victims) {
    if (victim->node == &node) offer.victims.push_back(victim);
  }
  offer.needed = offer.victims.size();
  if (offer.needed == 0 || group.kind == GroupKind::kGang) return offer;

  const Allocation& ask = group.first();
  const bool pinned = IsPinned(group);
  const std::optional<VictimScope> scope =
      pinned ? std::nullopt
             : FindVictimScope(*ask.application->queue, ask.size());
  std::vector<Allocation*> others;
  for (Allocation* other : node.allocations) {
    const bool allowed = pinned
                             ? YieldsToPinned(*other, ask)
                             : IsInScope(*scope, ask.traits.priority, *other);
    if (allowed && std::ranges::count(offer.victims, other) == 0)
      others.push_back(other);
  }
  std::ranges::sort(others, VictimOrder{.originators_last = pinned});
  others.resize(std::min(others.size(), kMostFurtherVictims));

  std::optional<Surplus> surplus;
  if (!pinned) {
    surplus.emplace(*scope, ask.size());
    for (const Allocation* victim : victims) surplus->Take(*victim);
  }
  for (Allocation* other : others) {
    if (pinned || surplus->Take(*other)) offer.victims.push_back(other);
  }
  return offer;
}

void ForEachOtherOffer(
    const Partition& partition, const AskGroup& group, Shape& shape,
    absl::FunctionRef<bool(const Node&)> accept,
    absl::FunctionRef<bool(const Node&, const VictimOffer&)> visit) {
  const VictimScope scope =
      *FindVictimScope(*group.application->queue, TotalOf(group));
  const VictimSearch search{partition, scope, shape};
  search.FindCheapest([&](Node& node) {
    if (!MayPreemptOn(partition, group, node) || !accept(node)) return false;
    const auto victims = search.VictimsOn(node);
    return victims.has_value() &&
           !visit(node, OfferOfPlan(group, node, *victims));
  });
}

}  // namespace berth
