#include "scheduler/books/usage_meter.h"

namespace berth {
namespace {

// After a reload, a queue may have both applications and children.
Resource OwnUsage(const Queue& queue) {
  Resource own = queue.allocated;
  for (const auto& child : queue.children)
    own.Subtract(child.second->allocated);
  return own;
}

Resource AvailableOn(const NodesById& nodes) {
  Resource available;
  for (const auto& [id, node] : nodes) {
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
    integral.unit_seconds[types_.name(type)] +=
        seconds * static_cast<double>(amount);
}

UsageSample UsageMeter::TakeSample(bool always) {
  const absl::Time now = journal_.now;
  UsageSample sample;
  ForEachQueue(root_, [&](const Queue& queue) {
    sample.orders_by_history |= queue.policy().order_by_history;
  });
  sample.capacity = types_.Named(root_.total);
  if (!always && !sample.orders_by_history) {
    started_.reset();
    integrals_.clear();
    return sample;
  }
  sample.available = types_.Named(AvailableOn(nodes_));

  // With no time to take a mean over, the present usage stands for it.
  if (!started_.has_value() || *started_ >= now) {
    started_ = now - absl::Seconds(1);
    integrals_.clear();
  }
  ForEachQueue(root_, [&](const Queue& queue) {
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
