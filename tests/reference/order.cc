#include "tests/reference/order.h"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "scheduler/model/members.h"

namespace berth::reference {
namespace {

double Ratio(const Queue& queue, TypeId type, int64_t used) {
  std::optional<int64_t> base = queue.guaranteed->Find(type);
  for (const Queue* at = &queue; at != nullptr && !base; at = at->parent)
    base = at->max().Find(type);
  if (!base) return 0;
  return *base == 0 ? 1
                    : static_cast<double>(used) / static_cast<double>(*base);
}

// The units of an application or a queue, and what it is sorted by.
struct Branch {
  std::vector<Unit> units;
  int64_t priority = std::numeric_limits<int64_t>::min();
  double user_share = 0;
  std::vector<double> shares;
  const Application* application = nullptr;
  const Queue* queue = nullptr;
};

double UserShare(const Application& application) {
  const Queue& leaf = *application.queue;
  if (!leaf.policy().share_by_user) return 0;
  Resource used;
  for (const auto& [arrival, other] : leaf.applications) {
    if (other->submitter.user == application.submitter.user)
      used.Add(other->allocated);
  }
  double share = 0;
  for (const auto& [type, amount] : used)
    share = std::max(share, Ratio(leaf, type, amount));
  return share;
}

bool IsBelow(const Queue* queue) {
  const Resource& guaranteed = *queue->guaranteed;
  return !guaranteed.Positive().empty() &&
         std::ranges::all_of(guaranteed, [&](const Resource::Amount& amount) {
           const int64_t used = queue->allocated.Get(amount.type);
           return used == 0 || used < amount.value;
         });
}

Branch BranchOf(Application& application) {
  Branch branch{.user_share = UserShare(application),
                .application = &application};
  std::vector<Allocation*> asks;
  Resource real;
  for (Allocation* one : application.allocations.All()) {
    if (one->pending()) asks.push_back(one);
    if (one->placed() && !one->traits.placeholder) real.Add(one->size());
  }
  if (asks.empty()) return branch;
  std::ranges::sort(asks, AskBefore);
  branch.priority = asks.front()->traits.priority;

  std::optional<size_t> gang;
  for (Allocation* ask : asks) {
    const bool member =
        ask->traits.placeholder && !application.gang->wanted->empty();
    if (!member || !gang) branch.units.emplace_back();
    if (member && !gang) gang = branch.units.size() - 1;
    Unit& unit = member ? branch.units[*gang] : branch.units.back();
    unit.application = &application;
    unit.gang = member;
    const int32_t count = member ? ask->remaining : 1;
    unit.members.insert(unit.members.end(), count, ask);
    unit.total.Add(ask->size(), count);
    unit.estimate = std::max(unit.estimate, ask->run_time.expected);
  }

  for (const auto& [type, used] : real)
    branch.shares.push_back(Ratio(*application.queue, type, used));
  std::ranges::sort(branch.shares, std::greater());
  while (!branch.shares.empty() && branch.shares.back() == 0)
    branch.shares.pop_back();
  return branch;
}

bool ApplicationBefore(const QueuePolicy& policy, const Branch& a,
                       const Branch& b) {
  const bool fair = policy.sort == SortPolicy::kFair;
  const auto key = [&](const Branch& branch) {
    const absl::Time submitted = branch.application->submitted;
    return std::tuple(policy.priority_first ? -branch.priority : 0,
                      branch.user_share,
                      fair ? branch.shares : std::vector<double>(),
                      fair ? absl::UnixEpoch() : submitted, -branch.priority,
                      submitted, branch.application->arrival);
  };
  return key(a) < key(b);
}

bool QueueBefore(const Partition& partition, const Branch& a, const Branch& b) {
  const auto key = [](const Branch& branch) {
    return std::tuple(
        branch.queue->policy().scavenger,
        branch.queue->parent->policy().priority_first ? -branch.priority : 0,
        branch.shares, -branch.priority);
  };
  if (key(a) != key(b)) return key(a) < key(b);
  Resource difference = a.queue->pending;
  difference.Subtract(b.queue->pending);
  if (!difference.empty())
    return partition.types.Named(difference).begin()->second > 0;
  return a.queue->name < b.queue->name;
}

Branch BranchOf(const Partition& partition, const Queue& queue) {
  std::vector<Branch> applications;
  for (const auto& entry : queue.applications) {
    if (!entry.second->pending.empty() && !entry.second->on_hold)
      applications.push_back(BranchOf(*entry.second));
  }
  std::ranges::sort(applications, [&](const Branch& a, const Branch& b) {
    return ApplicationBefore(queue.policy(), a, b);
  });
  std::vector<Branch> children;
  for (const auto& entry : queue.children) {
    if (!entry.second->pending.empty())
      children.push_back(BranchOf(partition, *entry.second));
  }
  // All that waits in such a queue is on hold.
  std::erase_if(children,
                [](const Branch& child) { return child.units.empty(); });
  std::ranges::sort(children, [&](const Branch& a, const Branch& b) {
    return QueueBefore(partition, a, b);
  });

  Branch branch{.shares = {0}, .queue = &queue};
  for (std::vector<Branch>* parts : {&applications, &children}) {
    for (Branch& part : *parts) {
      std::ranges::move(part.units, std::back_inserter(branch.units));
      branch.priority = std::max(branch.priority, part.priority);
    }
  }
  if (!branch.units.empty()) branch.priority = Shown(queue, branch.priority);
  for (const auto& [type, used] : queue.allocated) {
    branch.shares[0] = std::max(branch.shares[0], Ratio(queue, type, used));
  }
  return branch;
}

}  // namespace

bool AskBefore(const Allocation* a, const Allocation* b) {
  return std::tuple(-int64_t{a->traits.priority}, a->created, a->arrival) <
         std::tuple(-int64_t{b->traits.priority}, b->created, b->arrival);
}

int64_t Shown(const Queue& queue, int64_t priority) {
  const QueuePolicy& policy = queue.policy();
  return std::clamp<int64_t>(
      policy.priority_offset + (policy.priority_fence ? 0 : priority),
      INT32_MIN, INT32_MAX);
}

std::vector<Unit> UnitsOf(Application& application) {
  return BranchOf(application).units;
}

std::vector<Unit> Walk(const Partition& partition) {
  return BranchOf(partition, partition.root).units;
}
std::vector<const Unit*> WithBackfill(const std::vector<Unit>& walk) {
  std::map<CohortKey, const Unit*> firsts;
  std::set<CohortKey> backfilling;
  for (const Unit& unit : walk) {
    firsts.try_emplace(CohortOf(unit), &unit);
    if (unit.planned() != nullptr &&
        unit.application->queue->policy().sort != SortPolicy::kFair)
      backfilling.insert(CohortOf(unit));
  }
  using Key = std::tuple<const Unit*, int64_t, Seconds, absl::Time, uint64_t,
                         const Unit*>;
  std::vector<Key> keys;
  for (const Unit& unit : walk) {
    const Application& application = *unit.application;
    const CohortKey cohort = CohortOf(unit);
    const bool by_priority = application.queue->policy().priority_first;
    keys.emplace_back(backfilling.contains(cohort) ? firsts[cohort] : &unit,
                      by_priority ? -int64_t{unit.first().traits.priority} : 0,
                      unit.estimate, application.submitted, application.arrival,
                      &unit);
  }
  std::ranges::sort(keys);
  std::vector<const Unit*> order(keys.size());
  std::ranges::transform(keys, order.begin(),
                         [](const Key& key) { return std::get<5>(key); });
  return order;
}

CohortKey CohortOf(const Unit& unit) {
  const Application& application = *unit.application;
  bool counted = std::ranges::any_of(
      application.accounts,
      [](const Account* one) { return one->limit->max_applications > 0; });
  for (const Queue* queue : Side(application.queue, nullptr))
    counted |= queue->settings.max_applications > 0;
  return {application.queue, application.accounts,
          counted && !application.admitted()};
}

bool IsUnder(const Queue* queue, const Queue* ancestor) {
  while (queue != nullptr && queue != ancestor) queue = queue->parent;
  return queue != nullptr;
}

std::vector<const Queue*> Side(const Queue* leaf, const Queue* other) {
  std::vector<const Queue*> side;
  for (; leaf != nullptr && !IsUnder(other, leaf); leaf = leaf->parent)
    side.push_back(leaf);
  return side;
}

bool YieldsTo(const Unit& unit, const Allocation& holder) {
  const Queue* leaf = unit.application->queue;
  const std::vector<const Queue*> ours = Side(leaf, holder.application->queue);
  const std::vector<const Queue*> theirs =
      Side(holder.application->queue, leaf);
  const auto shown = [](int64_t priority,
                        const std::vector<const Queue*>& side) {
    for (const Queue* queue : side) priority = Shown(*queue, priority);
    return priority;
  };
  if (leaf->policy().scavenger != holder.application->queue->policy().scavenger)
    return !leaf->policy().scavenger;
  const Queue* ancestor = ours.empty() ? leaf : ours.back()->parent;
  const auto is_owed = [&](Resource::Amount wanted) {
    const auto is_below = [&](const Queue* queue) {
      return queue->allocated.Get(wanted.type) <
             queue->guaranteed->Get(wanted.type);
    };
    return std::ranges::any_of(ours, is_below) &&
           std::ranges::none_of(theirs, is_below);
  };
  return (ancestor->policy().priority_first &&
          shown(unit.first().traits.priority, ours) >
              shown(holder.traits.priority, theirs)) ||
         ((std::ranges::any_of(ours, IsBelow) ||
           std::ranges::any_of(TotalOf(*holder.group), is_owed)) &&
          std::ranges::none_of(theirs, IsBelow));
}

}  // namespace berth::reference
