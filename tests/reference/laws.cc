#include "tests/reference/laws.h"

#include <algorithm>
#include <bit>
#include <map>

namespace berth::reference {
namespace {

bool IsScavenger(const Queue* queue) { return queue->policy().scavenger; }

int64_t SumUnder(const Queue& queue, const Victims& victims, TypeId type) {
  int64_t sum = 0;
  for (const Allocation* victim : victims) {
    if (IsUnder(victim->application->queue, &queue))
      sum += victim->size().Get(type);
  }
  return sum;
}

Victims Staying(const Application& application) {
  Victims staying = application.allocations.All();
  std::erase_if(staying, [](const Allocation* one) {
    return !one->placed() || one->departure != Departure::kNone;
  });
  return staying;
}

bool IsGang(const Application& application) {
  return application.stops_whole ||
         (application.gang != nullptr && !application.gang->wanted->empty());
}

bool IsEntitled(const std::vector<const Queue*>& side, const Resource& size,
                const Types& lacking) {
  bool any = false;
  for (const auto& [type, wanted] : size) {
    const auto lowest =
        std::ranges::find_if(side, [type = type](const Queue* queue) {
          return queue->guaranteed->Find(type).has_value();
        });
    if (lowest == side.end()) continue;
    const Queue& queue = **lowest;
    const bool within = queue.allocated.Get(type) - queue.preempting.Get(type) +
                            queue.promised.Get(type) + wanted <=
                        queue.guaranteed->Get(type);
    if (!within && lacking.contains(type)) return false;
    any |= within;
  }
  return any;
}

Resource ShortUnder(Limit limit, const Unit& unit, const Victims& victims) {
  const Account* account = limit.account;
  Resource used = UsageOf(limit);
  used.Add(account != nullptr ? account->promised : limit.queue->promised);
  used.Subtract(account != nullptr ? account->leaving : limit.queue->leaving);
  for (const Allocation* victim : victims) {
    const Application& its = *victim->application;
    if (account != nullptr ? std::ranges::count(its.accounts, account) > 0
                           : IsUnder(its.queue, limit.queue))
      used.Subtract(victim->size());
  }
  Resource lack;
  for (const auto& [type, wanted] : unit.total) {
    if (const auto max = MaxOf(limit).Find(type))
      lack.Set(type, used.Get(type) + wanted - *max);
  }
  return lack.Positive();
}

// Fence and Maximum.
std::string BrokenOnOwnSide(const Unit& unit,
                            const std::vector<const Queue*>& side) {
  std::string law;
  ForEachLimit(*unit.application, [&](Limit limit) {
    const bool on_side = std::ranges::count(side, limit.queue) > 0;
    if (on_side && limit.queue->policy().preemption == PreemptionPolicy::kFence)
      law = "Fence";
    if ((on_side || limit.account != nullptr) &&
        !ShortUnder(limit, unit, {}).empty())
      law = "Maximum";
  });
  return law;
}

int64_t GuaranteedBelow(const Queue& queue, TypeId type) {
  int64_t sum = 0;
  for (const auto& [name, child] : queue.children)
    sum +=
        std::max(child->guaranteed->Get(type), GuaranteedBelow(*child, type));
  return sum;
}

bool IsOvercommitted(const Queue& ancestor, TypeId type) {
  return std::ranges::any_of(Side(&ancestor, nullptr), [&](const Queue* queue) {
    return GuaranteedBelow(ancestor, type) >
           (queue->is_root() ? queue->total.Get(type)
                             : queue->max().Find(type).value_or(INT64_MAX));
  });
}

double WorkOf(const Partition& partition, const Victims& work, absl::Time now) {
  std::map<TypeId, int64_t> sums;
  for (const Allocation* one : work) {
    const int64_t run = absl::ToUnixSeconds(now) + 1 -
                        absl::ToUnixSeconds(one->run_time.started);
    for (const auto& [type, amount] : one->size()) sums[type] += amount * run;
  }
  double lost = 0;
  for (const auto& [type, sum] : sums) {
    const auto total = static_cast<uint64_t>(partition.root.total.Get(type));
    if (total > 0)
      lost +=
          static_cast<double>(sum) / static_cast<double>(std::bit_ceil(total));
  }
  return lost;
}

// For one queue on the side of `target`, which is one of `targets`.
std::optional<bool> FallsBelow(const Queue& queue, const Queue& ancestor,
                               const Types& lacking, const Target& target,
                               const std::vector<Target>& targets,
                               const Victims& gone) {
  bool holds_lacking = false;
  bool keeps_all = true;
  bool may_fall = false;
  for (const auto& [type, guarantee] : *queue.guaranteed) {
    if (SumUnder(queue, target, type) == 0) continue;
    const int64_t left =
        queue.allocated.Get(type) - queue.preempting.Get(type) -
        SumUnder(queue, gone, type) - SumUnder(queue, Flatten(targets), type);
    keeps_all &= left >= guarantee;
    if (!lacking.contains(type)) continue;
    if (left >= guarantee) return false;
    holds_lacking = true;
    for (const Target& last : targets)
      may_fall |= left + SumUnder(queue, last, type) > guarantee &&
                  !IsOvercommitted(ancestor, type);
  }
  if (may_fall) return true;
  return !holds_lacking && keeps_all ? std::optional(false) : std::nullopt;
}

}  // namespace

std::vector<Target> TargetsAmong(const Victims& allocations,
                                 const Victims& gone) {
  const auto can_stop = [&](const Allocation* one) {
    return one->departure == Departure::kNone && !one->is_held() &&
           one->shape->terms.required_node.empty() &&
           std::ranges::count(gone, one) == 0;
  };
  const auto is_replaced = [](const Allocation* one) {
    return one->departure == Departure::kReplaced;
  };
  std::vector<Target> targets;
  for (Allocation* one : allocations) {
    if (one->application == nullptr || !can_stop(one)) continue;
    const Application& application = *one->application;
    const Target target =
        application.stops_whole ? Staying(application) : Target{one};
    if (application.stops_whole &&
        (!std::ranges::all_of(target, can_stop) ||
         std::ranges::any_of(application.allocations.All(), is_replaced)))
      continue;
    if (std::ranges::count(targets, target) == 0) targets.push_back(target);
  }
  return targets;
}

Victims Flatten(const std::vector<Target>& targets) {
  Victims all;
  for (const Target& target : targets)
    all.insert(all.end(), target.begin(), target.end());
  return all;
}

Types ShortOfQuota(const Unit& unit, const Victims& victims) {
  Types types;
  ForEachLimit(*unit.application, [&](Limit limit) {
    for (const auto& amount : ShortUnder(limit, unit, victims))
      types.insert(amount.type);
  });
  return types;
}

int64_t QuotaShortfall(const Unit& unit, const Victims& victims) {
  int64_t sum = 0;
  ForEachLimit(*unit.application, [&](Limit limit) {
    for (const auto& amount : ShortUnder(limit, unit, victims))
      sum += amount.value;
  });
  return sum;
}

bool HasGround(const Partition& partition, const Unit& unit) {
  const Queue* leaf = unit.application->queue;
  bool finds_scavengers = false;
  ForEachQueue(partition.root, [&](const Queue& queue) {
    finds_scavengers |=
        IsScavenger(&queue) && !IsScavenger(leaf) &&
        !queue.applications.empty() &&
        queue.policy().preemption != PreemptionPolicy::kDisabled &&
        queue.allocated != queue.preempting;
  });
  return leaf->policy().preempts_within ||
         std::ranges::any_of(
             Side(leaf->parent, nullptr), [&](const Queue* ancestor) {
               const std::vector<const Queue*> side = Side(leaf, ancestor);
               return BrokenOnOwnSide(unit, side).empty() &&
                      (finds_scavengers || IsEntitled(side, unit.total, {}));
             });
}

std::string BrokenLaw(const Unit& unit, int32_t priority, const Types& lacking,
                      const Target& target, absl::Time now) {
  const Application& application = *target.front()->application;
  const Queue* ours = unit.application->queue;
  const Queue* theirs = application.queue;
  if (theirs->policy().preemption == PreemptionPolicy::kDisabled)
    return "Other queue";
  if (&application == unit.application && IsGang(application))
    return "Whole gang";
  int64_t its_priority = INT32_MIN;
  for (const Allocation* one : target) {
    if (now - one->run_time.started < theirs->policy().min_runtime)
      return "Minimum run time";
    its_priority = std::max<int64_t>(its_priority, one->traits.priority);
  }
  if (ours == theirs && ours->policy().preempts_within)
    return its_priority < priority ? "" : "Priority";
  if (IsUnder(theirs, ours)) return "Other queue";

  const std::vector<const Queue*> side = Side(ours, theirs);
  if (std::string law = BrokenOnOwnSide(unit, side); !law.empty()) return law;
  if (IsScavenger(ours) != IsScavenger(theirs))
    return IsScavenger(ours) ? "Scavenger" : "";
  if (!IsEntitled(side, unit.total, lacking)) return "Entitled";
  int64_t own_priority = priority;
  for (const Queue* queue : side) own_priority = Shown(*queue, own_priority);
  for (const Queue* queue : Side(theirs, ours))
    its_priority = Shown(*queue, its_priority);
  return its_priority <= own_priority ? "" : "Priority";
}

VictimCost CostOf(const Partition& partition,
                  const std::vector<Target>& targets, const Victims& gone,
                  absl::Time now) {
  VictimCost cost;
  std::set<const Application*> lost_gangs;
  for (const Allocation* one : gone) lost_gangs.insert(one->application);
  for (const Target& target : targets) {
    const Application& application = *target.front()->application;
    for (const Allocation* one : target) {
      int64_t shown = one->traits.priority;
      for (const Queue* queue : Side(application.queue, &partition.root))
        shown = Shown(*queue, shown);
      cost.Add({.not_scavenged = !IsScavenger(application.queue),
                .opted_out = !one->traits.allow_preempt_self,
                .originator = one->traits.originator,
                .priority = {shown, one->traits.priority},
                .count = 1});
    }
    if (application.stops_whole || !IsGang(application)) {
      cost.lost += WorkOf(partition, target, now);
    } else if (lost_gangs.insert(&application).second &&
               std::ranges::none_of(application.allocations.All(),
                                    &Allocation::is_victim)) {
      cost.lost += WorkOf(partition, Staying(application), now);
    }
  }
  return cost;
}

std::optional<bool> IsLastResort(const Unit& unit, const Types& lacking,
                                 const std::vector<Target>& targets,
                                 const Victims& gone) {
  const Queue* ours = unit.application->queue;
  bool last_resort = false;
  for (const Target& target : targets) {
    const Queue* theirs = target.front()->application->queue;
    if (IsScavenger(theirs) && !IsScavenger(ours)) continue;
    const std::vector<const Queue*> side = Side(theirs, ours);
    for (const Queue* queue : side) {
      const auto falls = FallsBelow(*queue, *side.back()->parent, lacking,
                                    target, targets, gone);
      if (!falls) return std::nullopt;
      last_resort |= *falls;
    }
  }
  return last_resort;
}

}  // namespace berth::reference
