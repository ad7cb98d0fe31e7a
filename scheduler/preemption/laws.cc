#include "scheduler/preemption/laws.h"

#include <algorithm>
#include <bitset>

#include "scheduler/asks/order.h"

namespace berth {

namespace {

using TypeSet = std::bitset<256>;

// Adds the type, and returns whether it was new.
bool Insert(TypeSet& types, TypeId type) {
  const bool known = types[static_cast<size_t>(type)];
  types[static_cast<size_t>(type)] = true;
  return !known;
}

absl::int128 UnusedGuarantee(const Queue& queue, TypeId type) {
  return absl::int128(queue.guaranteed->Get(type)) - NetUsage(queue, type) -
         queue.promised.Get(type);
}

// Returns whether `queue` would exceed its maximum with `size`.
bool AddExcess(const Queue& queue, const Resource& size, Lack& lack) {
  bool exceeds = false;
  for (const auto& [type, wanted] : size) {
    const std::optional<int64_t> max = queue.max().Find(type);
    if (!max.has_value()) continue;
    const absl::int128 excess =
        absl::int128(wanted) + queue.allocated.Get(type) -
        queue.leaving.Get(type) + queue.promised.Get(type) - *max;
    if (excess > 0) lack.RaiseTo(type, excess);
    exceeds |= excess > 0;
  }
  return exceeds;
}

// As the children of `ancestor` show it.
int32_t CarryUp(int32_t priority, const Queue* from, const Queue* ancestor) {
  for (; from != ancestor; from = from->parent)
    priority = PriorityOf(*from, priority);
  return priority;
}

}  // namespace

bool HasUnusedGuarantee(const Queue& leaf) {
  TypeSet seen;
  for (const Queue* queue = &leaf; !queue->is_root(); queue = queue->parent) {
    for (const auto& amount : *queue->guaranteed) {
      if (Insert(seen, amount.type) && UnusedGuarantee(*queue, amount.type) > 0)
        return true;
    }
  }
  return false;
}

bool CanLend(const Queue& leaf) {
  if (leaf.applications.empty() ||
      leaf.policy().preemption == PreemptionPolicy::kDisabled)
    return false;
  // Applications that a reload left in a parent may be the common ancestor's
  // own, and then its guarantee does not count.
  if (!leaf.children.empty()) return true;
  if (leaf.guaranteed->empty()) return leaf.allocated != leaf.preempting;
  return std::ranges::any_of(
      *leaf.guaranteed, [&](const Resource::Amount& amount) {
        return NetUsage(leaf, amount.type) > amount.value;
      });
}

std::optional<Reach> FindReach(const Queue& leaf, const Resource& size) {
  std::optional<Reach> reach;
  Lack quota;
  TypeSet guaranteed;
  bool open = true;
  // Each turn adds one queue to the ask's side. Once a law fails, it fails for
  // all longer sides.
  for (const Queue* queue = &leaf; queue != nullptr; queue = queue->parent) {
    const bool exceeds = AddExcess(*queue, size, quota);
    open = open && !exceeds && !queue->is_root() &&
           queue->policy().preemption != PreemptionPolicy::kFence;
    for (const auto& [type, wanted] : size) {
      if (queue->guaranteed->Find(type).has_value() &&
          Insert(guaranteed, type)) {
        open = open && wanted <= UnusedGuarantee(*queue, type);
      }
    }
    if (!open || guaranteed.none()) continue;
    if (!reach.has_value())
      reach = Reach{.leaf = &leaf, .deepest = queue->depth - 1};
    reach->shallowest = queue->depth - 1;
  }
  if (reach.has_value()) reach->quota = quota;
  return reach;
}

const Queue* FindCommonAncestor(const Reach& reach, const Queue& lender) {
  if (lender.policy().preemption == PreemptionPolicy::kDisabled) return nullptr;
  const Queue* ours = reach.leaf;
  const Queue* theirs = &lender;
  while (ours != theirs) {
    const Queue*& deeper = ours->depth > theirs->depth ? ours : theirs;
    deeper = deeper->parent;
  }
  return ours->depth >= reach.shallowest && ours->depth <= reach.deepest
             ? ours
             : nullptr;
}

bool IsInReach(const Reach& reach, int32_t priority, const Allocation& victim) {
  if (!CanBeVictim(victim)) return false;
  const Queue* lender = victim.application->queue;
  const Queue* ancestor = FindCommonAncestor(reach, *lender);
  return ancestor != nullptr &&
         CarryUp(victim.traits.priority, lender, ancestor) <=
             CarryUp(priority, reach.leaf, ancestor);
}

bool Surplus::Take(const Allocation& victim) {
  Queue* lender = victim.application->queue;
  const Queue* ancestor = FindCommonAncestor(reach_, *lender);
  for (Queue* queue = lender; queue != ancestor; queue = queue->parent) {
    if (!queue->guaranteed->empty() && !KeepsGuarantee(*queue, victim.size()))
      return false;
  }
  // All the way up, since a later victim may have another common ancestor.
  for (const Queue* queue = lender; queue != nullptr; queue = queue->parent) {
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
        const bool holds = NetUsage(queue, type) >= needed;
        if (watcher_ != nullptr) Watch(queue, type, needed, holds);
        return holds;
      });
}

Resource& Surplus::TakenFrom(const Queue& queue) {
  for (auto& [known, taken] : taken_) {
    if (known == &queue) return taken;
  }
  taken_.emplace_back().first = &queue;
  return taken_.back().second;
}

void Surplus::Watch(Queue& queue, TypeId type, absl::int128 needed,
                    bool holds) const {
  SurplusWatch& watch = queue.lending.watch;
  if (watch.epoch != epoch_) {
    watch.Clear();
    watch.epoch = epoch_;
  }
  watch.nodes.insert(watcher_);
  auto range =
      std::ranges::find(watch.ranges, type, &SurplusWatch::Range::type);
  if (range == watch.ranges.end())
    range = watch.ranges.insert(range, {.type = type});
  if (holds) {
    range->low = std::max(range->low, needed);
  } else {
    range->high = std::min(range->high, needed);
  }
}

}  // namespace berth
