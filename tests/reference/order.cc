#include "tests/reference/order.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <string>
#include <tuple>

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
  std::vector<double> shares;
  const Application* application = nullptr;
  const Queue* queue = nullptr;
};

Branch BranchOf(Application& application) {
  Branch branch{.application = &application};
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
                      fair ? branch.shares : std::vector<double>(),
                      fair ? absl::UnixEpoch() : submitted, -branch.priority,
                      submitted, branch.application->arrival);
  };
  return key(a) < key(b);
}

bool QueueBefore(const Partition& partition, const Branch& a, const Branch& b) {
  const auto key = [](const Branch& branch) {
    return std::tuple(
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
    if (!entry.second->pending.empty())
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

std::vector<Unit> Walk(const Partition& partition) {
  return BranchOf(partition, partition.root).units;
}

}  // namespace berth::reference
