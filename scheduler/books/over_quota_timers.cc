#include "scheduler/books/over_quota_timers.h"

namespace berth {
namespace {

std::pair<absl::Time, uint64_t> EndOfDelay(const Queue& queue) {
  return {*queue.preemption.over_since + queue.policy().quota_preemption_delay,
          queue.number};
}

bool IsAboveMaximum(const Queue& queue) {
  return std::ranges::any_of(*queue.own_max, [&](const Resource::Amount& max) {
    return queue.allocated.Get(max.type) > max.value;
  });
}

}  // namespace

void OverQuotaTimers::Reset(Queue& root, bool enabled) {
  unchecked_.clear();
  due_.clear();
  ForEachQueue(root, [&](Queue& queue) {
    QueuePreemption& preemption = queue.preemption;
    preemption.enforced = preemption.unchecked =
        enabled && queue.config != nullptr && !queue.draining &&
        !queue.own_max->empty() &&
        queue.policy().quota_preemption_delay > absl::ZeroDuration();
    if (preemption.enforced) {
      unchecked_.push_back(&queue);
    } else {
      SetOverSince(queue, std::nullopt);
    }
  });
}

void OverQuotaTimers::On(UsageChanged change) {
  for (Queue* queue = &change.leaf; queue != nullptr; queue = queue->parent) {
    if (queue->preemption.enforced &&
        !std::exchange(queue->preemption.unchecked, true))
      unchecked_.push_back(queue);
  }
}

void OverQuotaTimers::SetOverSince(Queue& queue,
                                   std::optional<absl::Time> since) {
  if (std::exchange(queue.preemption.over_since, since) != since)
    changes_.Note(queue);
}

void OverQuotaTimers::Check(Queue& queue, absl::Time now) {
  QueuePreemption& preemption = queue.preemption;
  preemption.unchecked = false;
  if (IsAboveMaximum(queue)) {
    SetOverSince(queue, preemption.over_since.value_or(now));
    due_.emplace(EndOfDelay(queue), &queue);
  } else if (preemption.over_since.has_value()) {
    due_.erase(EndOfDelay(queue));
    SetOverSince(queue, std::nullopt);
  }
}

std::vector<Queue*> OverQuotaTimers::TakeDue(absl::Time now) {
  for (Queue* queue : unchecked_) Check(*queue, now);
  unchecked_.clear();

  std::vector<Queue*> due;
  for (; NextDeadline() <= now; due_.erase(due_.begin())) {
    due.push_back(due_.begin()->second);
    SetOverSince(*due.back(), std::nullopt);
  }
  std::ranges::stable_sort(due, {}, &Queue::depth);
  return due;
}

absl::Time OverQuotaTimers::NextDeadline() const {
  return due_.empty() ? absl::InfiniteFuture() : due_.begin()->first.first;
}

}  // namespace berth
