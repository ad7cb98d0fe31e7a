#include "scheduler/preemption/overruns.h"

#include <algorithm>

#include "scheduler/queues/queue_tree.h"

namespace berth {

namespace {

std::pair<absl::Time, uint64_t> EndOfDelay(const Queue& queue) {
  return {*queue.lending.over_since + queue.policy().quota_preemption_delay,
          queue.number};
}

bool IsAboveMaximum(const Queue& queue) {
  return std::ranges::any_of(*queue.own_max, [&](const Resource::Amount& max) {
    return queue.allocated.Get(max.type) > max.value;
  });
}

}  // namespace

void Overruns::Reset(Queue& root, bool enabled) {
  unchecked_.clear();
  due_.clear();
  ForEachQueue(root, [&](Queue& queue) {
    Lending& lending = queue.lending;
    lending.enforced = lending.unchecked =
        enabled && queue.config != nullptr && !queue.draining &&
        !queue.own_max->empty() &&
        queue.policy().quota_preemption_delay > absl::ZeroDuration();
    if (lending.enforced) {
      unchecked_.push_back(&queue);
    } else {
      lending.over_since.reset();
    }
  });
}

void Overruns::NoteUsage(Queue& leaf) {
  for (Queue* queue = &leaf; queue != nullptr; queue = queue->parent) {
    if (queue->lending.enforced &&
        !std::exchange(queue->lending.unchecked, true))
      unchecked_.push_back(queue);
  }
}

void Overruns::Check(Queue& queue, absl::Time now) {
  Lending& lending = queue.lending;
  lending.unchecked = false;
  if (IsAboveMaximum(queue)) {
    lending.over_since = lending.over_since.value_or(now);
    due_.emplace(EndOfDelay(queue), &queue);
  } else if (lending.over_since.has_value()) {
    due_.erase(EndOfDelay(queue));
    lending.over_since.reset();
  }
}

std::vector<Queue*> Overruns::TakeDue(absl::Time now) {
  for (Queue* queue : unchecked_) Check(*queue, now);
  unchecked_.clear();

  std::vector<Queue*> due;
  for (; NextDeadline() <= now; due_.erase(due_.begin())) {
    due.push_back(due_.begin()->second);
    due.back()->lending.over_since.reset();
  }
  std::ranges::stable_sort(due, {}, &Queue::depth);
  return due;
}

absl::Time Overruns::NextDeadline() const {
  return due_.empty() ? absl::InfiniteFuture() : due_.begin()->first.first;
}

}  // namespace berth
