#include "scheduler/usage/meter.h"

#include <algorithm>
#include <utility>

#include "scheduler/partition.h"
#include "scheduler/queues/queue_tree.h"

namespace berth {
namespace {

// After a reload, a queue may have both applications and children.
Resource OwnUsage(const Queue& queue) {
  Resource own = queue.allocated;
  for (const auto& child : queue.children)
    own.Subtract(child.second->allocated);
  return own;
}

Resource AvailableIn(const Partition& partition) {
  Resource available;
  for (const auto& [id, node] : partition.nodes) {
    if (!node->schedulable) continue;
    for (const auto& [type, capacity] : *node->capacity) {
      const int64_t left =
          std::max<int64_t>(capacity - node->occupied.Get(type), 0);
      available.Set(type, available.Get(type) + left);
    }
  }
  return available;
}

}  // namespace

void UsageMeter::Advance(const Queue& leaf, absl::Time now) {
  const auto [entry, is_new] = integrals_.try_emplace(leaf.number);
  Integral& integral = entry->second;
  if (is_new) integral = {.name = UsageNameOf(leaf), .up_to = *started_};
  if (now <= integral.up_to) return;
  const double seconds =
      absl::ToDoubleSeconds(now - std::exchange(integral.up_to, now));
  for (const auto& [type, amount] : OwnUsage(leaf))
    integral.unit_seconds[partition_.types.name(type)] +=
        seconds * static_cast<double>(amount);
}

UsageSample UsageMeter::TakeSample(absl::Time now, bool always) {
  const TypeTable& types = partition_.types;
  UsageSample sample{.cluster = partition_.qualified_name,
                     .partition = partition_.name};
  ForEachQueue(partition_.root, [&](const Queue& queue) {
    sample.orders_by_history |= queue.policy().order_by_history;
  });
  sample.capacity = types.Named(partition_.root.total);
  if (!always && !sample.orders_by_history) {
    started_.reset();
    integrals_.clear();
    return sample;
  }
  sample.available = types.Named(AvailableIn(partition_));

  // With no time to take a mean over, the present usage stands for it.
  if (!started_.has_value() || *started_ >= now) {
    started_ = now - absl::Seconds(1);
    integrals_.clear();
  }
  ForEachQueue(partition_.root, [&](const Queue& queue) {
    if (!queue.applications.empty()) Advance(queue, now);
  });
  const double seconds =
      absl::ToDoubleSeconds(now - *std::exchange(started_, now));
  for (const auto& [number, integral] : std::exchange(integrals_, {})) {
    for (const auto& [type, sum] : integral.unit_seconds)
      sample.queues[integral.name][type] += sum / seconds;
  }
  return sample;
}

}  // namespace berth
