#include "scheduler/planning/preemption/laws.h"

#include <algorithm>

namespace berth {
namespace {

bool IsLacking(const Lacks& lacks, TypeId type) {
  return std::ranges::count(lacks, type, &Lack::type) > 0;
}

// What there is for the children of `queue`.
int64_t MostFor(const Queue& queue, TypeId type) {
  int64_t most = INT64_MAX;
  for (const Queue* at = &queue; at != nullptr; at = at->parent)
    most = std::min(most, at->max().Find(type).value_or(most));
  return most;
}

// The ground on which an ask of `scope` would take work in `other`, and the
// queue above the two sides.
std::pair<PreemptionCause, const Queue*> SidesOf(const VictimScope& scope,
                                                 const Queue& other) {
  const Queue& leaf = *scope.leaf;
  const Queue* ancestor = &CommonAncestor(leaf, other);
  if (!scope.of_any_sibling || ancestor != &leaf)
    return {CauseBetween(leaf, other), ancestor};
  return {
      &other == &leaf ? PreemptionCause::kGuarantee : CauseBetween(leaf, other),
      leaf.parent};
}

}  // namespace

Lacks LacksUnderLimits(const Application& application, const Resource& size) {
  Lacks lacks;
  ForEachLimit(application, [&](Limit limit) {
    const Account* account = limit.account;
    const Resource& leaving =
        account != nullptr ? account->leaving : limit.queue->leaving;
    const Resource& promised =
        account != nullptr ? account->promised : limit.queue->promised;
    for (const auto& [type, wanted] : size) {
      const std::optional<int64_t> max = MaxOf(limit).Find(type);
      if (!max.has_value()) continue;
      const absl::int128 excess = absl::int128(wanted) +
                                  UsageOf(limit).Get(type) - leaving.Get(type) +
                                  promised.Get(type) - *max;
      if (excess > 0)
        lacks.push_back({.limit = limit, .type = type, .amount = excess});
    }
  });
  return lacks;
}

void AddLacksByType(const Node& node, const Resource& size, Lacks& lacks) {
  for (const auto& [type, wanted] : size) {
    if (const absl::int128 amount = node.room.DeficitOf(type, wanted);
        amount > 0)
      lacks.push_back({.node = &node, .type = type, .amount = amount});
  }
}

void AddLacksOn(const Node& node, const Resource& size, Lacks& lacks) {
  AddLacksByType(node, size, lacks);
  for (const DeviceBank& bank : node.devices) {
    Lacks on_devices;
    size_t needed = bank.CountFor(size);
    for (size_t device = bank.first; needed > 0 && device < bank.end();
         ++device) {
      const absl::int128 amount =
          node.room.DeficitOn(device, bank.ShareOf(size));
      if (amount > 0) {
        on_devices.push_back({.node = &node,
                              .type = bank.type,
                              .amount = amount,
                              .device = device});
      } else {
        --needed;
      }
    }
    if (needed == 0) continue;
    for (Lack& lack : on_devices) lack.needed = needed;
    lacks.insert(lacks.end(), on_devices.begin(), on_devices.end());
  }
}

PreemptionCause CauseBetween(const Queue& leaf, const Queue& other) {
  if (&leaf == &other) return PreemptionCause::kPriority;
  return other.policy().scavenger && !leaf.policy().scavenger
             ? PreemptionCause::kScavenger
             : PreemptionCause::kGuarantee;
}

VictimScope FindVictimScope(const Application& application,
                            const Resource& size) {
  const Queue& leaf = *application.queue;
  VictimScope scope{.application = &application,
                    .leaf = &leaf,
                    .quota = LacksUnderLimits(application, size)};
  const auto close = [&](size_t depth, Law law) {
    if (depth <= scope.shallowest) return;
    scope.shallowest = depth;
    scope.closed_by = law;
  };
  for (const Lack& lack : scope.quota)
    close(lack.limit.account != nullptr ? leaf.depth : lack.limit.queue->depth,
          Law::kMaximum);

  TypeSet guaranteed;
  const Queue* queue = &leaf;
  for (; !queue->is_root(); queue = queue->parent) {
    if (queue->policy().preemption == PreemptionPolicy::kFence)
      close(queue->depth, Law::kFence);
    for (const auto& [type, wanted] : size) {
      // The lowest guarantee of each type counts.
      if (!queue->guaranteed->Find(type).has_value() ||
          !guaranteed.Insert(type))
        continue;
      if (wanted <= UnusedGuarantee(*queue, type)) {
        scope.entitled_above = std::max(scope.entitled_above, queue->depth);
      } else {
        scope.over.emplace_back(type, queue->depth);
      }
    }
    const Queue& ancestor = *queue->parent;
    if (scope.entitled_above == 0 || ancestor.depth < scope.shallowest)
      continue;
    for (const auto& amount : size) {
      if (GuaranteedInside(ancestor).Get(amount.type) >
          MostFor(ancestor, amount.type))
        scope.overcommitted.emplace_back(amount.type, ancestor.depth);
    }
  }
  const bool finds_scavengers =
      queue->preemption.scavengers > 0 && !leaf.policy().scavenger;
  scope.has_ground =
      leaf.policy().preempts_within ||
      scope.shallowest < (finds_scavengers ? leaf.depth : scope.entitled_above);
  return scope;
}

std::optional<Law> FindLawAgainst(const VictimScope& scope, const Lacks& lacks,
                                  const Queue& other) {
  const Queue& leaf = *scope.leaf;
  if (other.policy().preemption == PreemptionPolicy::kDisabled)
    return Law::kOtherQueue;
  if (&other == &leaf && leaf.policy().preempts_within) return std::nullopt;
  const auto [cause, ancestor] = SidesOf(scope, other);
  const size_t depth = ancestor->depth;
  if (depth == leaf.depth) return Law::kOtherQueue;
  if (depth < scope.shallowest) return scope.closed_by;
  // Its work would be taken back at once, and so for ever.
  if (leaf.policy().scavenger && !other.policy().scavenger)
    return Law::kScavenger;
  if (cause == PreemptionCause::kScavenger) return std::nullopt;
  const auto forfeits = [&](const VictimScope::TypeAtDepth& over) {
    return over.second > depth && IsLacking(lacks, over.first);
  };
  if (depth >= scope.entitled_above ||
      std::ranges::any_of(scope.over, forfeits))
    return Law::kEntitled;
  return std::nullopt;
}

bool PriorityAllows(const VictimScope& scope, int32_t priority,
                    const Queue& other, int32_t its_priority) {
  const auto [cause, ancestor] = SidesOf(scope, other);
  if (cause == PreemptionCause::kScavenger) return true;
  if (cause == PreemptionCause::kPriority) return its_priority < priority;

  return CarryUp(its_priority, &other, ancestor) <=
         CarryUp(priority, scope.leaf, ancestor);
}

Surplus::Verdict Surplus::Push(const Victim& victim) {
  marks_.push_back(taken_.size());
  Queue* queue = victim.application().queue;
  const auto [cause, ancestor] = SidesOf(scope_, *queue);
  const bool bound = cause == PreemptionCause::kGuarantee;
  const Resource& size = *victim.size;
  Verdict verdict = Verdict::kAllows;
  for (; queue != ancestor; queue = queue->parent) {
    if (queue->guaranteed->empty()) continue;
    const auto last =
        std::find_if(taken_.rbegin(), taken_.rend(),
                     [&](const Taken& one) { return one.queue == queue; });
    Taken taken = last == taken_.rend() ? Taken{.queue = queue} : *last;
    taken.sum.Add(size);
    for (const auto& [type, amount] : size)
      taken.largest.Set(type, std::max(amount, taken.largest.Get(type)));
    const auto is_alike = [&](const Resource* kind) {
      return std::ranges::all_of(*queue->guaranteed,
                                 [&](Resource::Amount guarantee) {
                                   return (kind->Get(guarantee.type) > 0) ==
                                          (size.Get(guarantee.type) > 0);
                                 });
    };
    if (bound && std::ranges::none_of(taken.kinds, is_alike))
      taken.kinds.push_back(&size);
    for (const Resource* kind : taken.kinds)
      verdict = std::max(verdict, Judge(taken, *kind, ancestor->depth));
    taken_.push_back(std::move(taken));
  }
  return verdict;
}

void Surplus::Pop() {
  taken_.resize(marks_.back());
  marks_.pop_back();
}

bool Surplus::Take(const Victim& victim) {
  if (Push(victim) == Verdict::kAllows) return true;
  Pop();
  return false;
}

// One type that the ask lacks is enough. Where the victim holds none of those,
// every type must have a surplus, or two queues could each be entitled in one
// type and take turns for ever.
Surplus::Verdict Surplus::Judge(const Taken& taken, const Resource& kind,
                                size_t ancestor_depth) const {
  Queue& queue = *taken.queue;
  std::optional<Verdict> by_lacking;
  bool keeps_all = true;
  for (const auto& [type, guarantee] : *queue.guaranteed) {
    if (kind.Get(type) == 0) continue;
    const absl::int128 enough = absl::int128(guarantee) + taken.sum.Get(type);
    const bool keeps = Reaches(queue, type, enough);
    keeps_all &= keeps;
    if (!IsLacking(lacks_, type)) continue;
    if (keeps) return Verdict::kAllows;
    // It must still be above its guarantee when the last victim goes.
    const bool may_fall =
        std::ranges::count(scope_.overcommitted,
                           VictimScope::TypeAtDepth(type, ancestor_depth)) ==
            0 &&
        Reaches(queue, type, enough - taken.largest.Get(type) + 1);
    if (may_fall || !by_lacking.has_value())
      by_lacking = may_fall ? Verdict::kLastResort : Verdict::kForbids;
  }
  return by_lacking.value_or(keeps_all ? Verdict::kAllows : Verdict::kForbids);
}

bool Surplus::Reaches(Queue& queue, TypeId type, absl::int128 threshold) const {
  if (watcher_ != nullptr) watcher_(queue, type, threshold);
  return NetUsage(queue, type) >= threshold;
}

}  // namespace berth
