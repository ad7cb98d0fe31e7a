#include "scheduler/planning/preemption/laws.h"

namespace berth {
namespace {

// Returns whether `queue` would exceed its maximum with `size`.
bool AddExcess(const Queue& queue, const Resource& size, Deficit& deficit) {
  bool exceeds = false;
  for (const auto& [type, wanted] : size) {
    const std::optional<int64_t> max = queue.own_max->Find(type);
    if (!max.has_value()) continue;
    const absl::int128 excess =
        absl::int128(wanted) + queue.allocated.Get(type) -
        queue.leaving.Get(type) + queue.promised.Get(type) - *max;
    if (excess > 0) deficit.RaiseTo(type, excess);
    exceeds |= excess > 0;
  }
  return exceeds;
}

// Calls `visit` with the top queue of each side that an ask in `leaf` may have,
// shortest first, and with the law that this side breaks, if any. Returns what
// the maximums lack.
template <typename Visit>
Deficit ForEachSide(const Queue& leaf, const Resource& size,
                    const Visit& visit) {
  Deficit quota;
  TypeSet guaranteed;
  // Once a law fails, it fails for all longer sides.
  std::optional<Law> broken;
  const auto require = [&](Law law, bool holds) {
    if (!holds && !broken.has_value()) broken = law;
  };
  for (const Queue* queue = &leaf; queue != nullptr; queue = queue->parent) {
    require(Law::kMaximum, !AddExcess(*queue, size, quota));
    if (queue->is_root()) break;
    require(Law::kFence,
            queue->policy().preemption != PreemptionPolicy::kFence);
    for (const auto& [type, wanted] : size) {
      if (queue->guaranteed->Find(type).has_value() && guaranteed.Insert(type))
        require(Law::kEntitled, wanted <= UnusedGuarantee(*queue, type));
    }
    visit(*queue,
          guaranteed.empty() ? broken.value_or(Law::kEntitled) : broken);
  }
  return quota;
}

}  // namespace

std::optional<VictimScope> FindVictimScope(const Queue& leaf,
                                           const Resource& size) {
  std::optional<VictimScope> scope;
  const Deficit quota =
      ForEachSide(leaf, size, [&](const Queue& top, std::optional<Law> broken) {
        if (broken.has_value()) return;
        if (!scope.has_value())
          scope = VictimScope{.leaf = &leaf, .deepest = top.depth - 1};
        scope->shallowest = top.depth - 1;
      });
  if (scope.has_value()) scope->quota = quota;
  return scope;
}

std::optional<Law> FindLawAgainst(const Queue& leaf, const Resource& size,
                                  const Queue& ancestor) {
  std::optional<Law> law;
  ForEachSide(leaf, size, [&](const Queue& top, std::optional<Law> broken) {
    if (top.parent == &ancestor) law = broken;
  });
  return law;
}

const Queue* FindCommonAncestor(const VictimScope& scope,
                                const Queue& victim_queue) {
  if (victim_queue.policy().preemption == PreemptionPolicy::kDisabled)
    return nullptr;
  const Queue* ours = &CommonAncestor(*scope.leaf, victim_queue);
  return ours->depth >= scope.shallowest && ours->depth <= scope.deepest
             ? ours
             : nullptr;
}

bool IsInScope(const VictimScope& scope, int32_t priority,
               const Allocation& victim) {
  if (!CanBeVictim(victim)) return false;
  const Queue* victim_queue = victim.application->queue;
  const Queue* ancestor = FindCommonAncestor(scope, *victim_queue);
  return ancestor != nullptr &&
         CarryUp(victim.traits.priority, victim_queue, ancestor) <=
             CarryUp(priority, scope.leaf, ancestor);
}

bool Surplus::Take(const Allocation& victim) {
  Queue* victim_queue = victim.application->queue;
  const Queue* ancestor = FindCommonAncestor(scope_, *victim_queue);
  for (Queue* queue = victim_queue; queue != ancestor; queue = queue->parent) {
    if (!queue->guaranteed->empty() && !KeepsGuarantee(*queue, victim.size()))
      return false;
  }
  // All the way up, since a later victim may have another common ancestor.
  for (const Queue* queue = victim_queue; queue != nullptr;
       queue = queue->parent) {
    if (!queue->guaranteed->empty()) TakenFrom(*queue).Add(victim.size());
  }
  return true;
}

bool Surplus::KeepsGuarantee(Queue& queue, const Resource& victim) {
  const Resource& taken = TakenFrom(queue);
  return std::ranges::any_of(
      *queue.guaranteed, [&](const Resource::Amount& guarantee) {
        const TypeId type = guarantee.type;
        if (victim.Get(type) == 0 || ask_.Get(type) == 0) return false;
        const absl::int128 needed =
            absl::int128(guarantee.value) + taken.Get(type) + victim.Get(type);
        if (watcher_ != nullptr) watcher_(queue, type, needed);
        return NetUsage(queue, type) >= needed;
      });
}

Resource& Surplus::TakenFrom(const Queue& queue) {
  for (auto& [known, taken] : taken_) {
    if (known == &queue) return taken;
  }
  taken_.emplace_back().first = &queue;
  return taken_.back().second;
}

}  // namespace berth
