#include <algorithm>

#include "absl/functional/function_ref.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/preemption/preemption.h"
#include "scheduler/planning/preemption/victims.h"

namespace berth {
namespace {

constexpr size_t kMostFurtherVictims = 128;

}  // namespace

VictimOffer OfferOfPlan(const Partition& partition, const AskGroup& group,
                        const Node& node,
                        const std::vector<Allocation*>& victims) {
  VictimOffer offer;
  for (Allocation* victim : victims) {
    if (victim->node == &node) offer.victims.push_back(victim);
  }
  offer.needed = offer.victims.size();
  if (offer.needed == 0 || group.kind == GroupKind::kGang) return offer;

  const Allocation& ask = group.first();
  const bool pinned = IsPinned(group);
  const VictimScope scope = FindVictimScope(*ask.application, ask.size());
  const VictimSearch search{partition, scope, *ask.shape};
  const Lacks lacks = search.LacksOn(node);
  std::vector<Allocation*> others;
  for (Allocation* other : node.allocations) {
    // The shim may stop at any of them, which could part a gang.
    if (!CanBeVictim(*other) || other->application->stops_whole ||
        std::ranges::count(offer.victims, other) > 0)
      continue;
    if (pinned ? YieldsToPinned(*other->application->queue,
                                other->traits.priority, ask)
               : std::holds_alternative<Victim>(search.Judge(*other, lacks)))
      others.push_back(other);
  }
  std::ranges::sort(others, VictimOrder());
  if (others.size() > kMostFurtherVictims) others.resize(kMostFurtherVictims);

  Surplus surplus(scope, lacks);
  if (!pinned) {
    for (Allocation* victim : victims) surplus.Push({victim, &victim->size()});
  }
  for (Allocation* other : others) {
    if (pinned || surplus.Take({other, &other->size()}))
      offer.victims.push_back(other);
  }
  return offer;
}

void ForEachOtherOffer(
    const Partition& partition, const AskGroup& group, Shape& shape,
    absl::FunctionRef<bool(const Node&)> accept,
    absl::FunctionRef<bool(const Node&, const VictimOffer&)> visit) {
  const VictimScope scope = FindVictimScope(*group.application, TotalOf(group));
  const VictimSearch search{partition, scope, shape};
  search.FindCheapest([&](Node& node) {
    if (!MayPreemptOn(partition, group, node) || !accept(node)) return false;
    const std::optional<VictimChoice> choice = search.VictimsOn(node);
    if (!choice.has_value()) return false;
    return !visit(node, OfferOfPlan(partition, group, node,
                                    AllocationsOf(partition, *choice)));
  });
}

}  // namespace berth
