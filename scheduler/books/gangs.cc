#include "scheduler/books/gangs.h"

namespace berth {
namespace {

// However often nodes change, waiting gangs are looked at no more often.
constexpr absl::Duration kReviewDelay = absl::Minutes(1);

template <typename Counts, typename Key>
void AddToCount(Counts& counts, Key key, int64_t change) {
  const int64_t count = counts[key] += change;
  if (count == 0) counts.erase(key);
}

void NotePendingPlaceholder(Gang& gang, const Allocation& ask, int32_t change) {
  gang.pending.Add(ask.size(), change);
  gang.pending_count += change;
  if (!gang.all_or_none()) return;
  AddToCount(gang.shapes, &*ask.shape, change);
  AddToCount(gang.estimates, ask.run_time.expected, change);
  if (!ask.traits.allow_preempt_other) gang.non_preempting += change;
  if (ask.shape->pinned()) gang.pinned += change;
  gang.smallest.LowerTo(ask.shape->sketch);
  if (gang.pending_count == 0) gang.smallest = Sketch::Unbounded();
}

}  // namespace

GroupKind Gangs::NotePending(Allocation& ask, int32_t change) {
  TaskGroup& group = TaskGroupOf(ask);
  Gang& gang = *ask.application->gang;
  if (ask.traits.placeholder) {
    EndOpenWait(*ask.application);
    NotePendingPlaceholder(gang, ask, change);
    group.pending_placeholders += change;
    Update(group);
    return gang.all_or_none() ? GroupKind::kGang : GroupKind::kSameShape;
  }

  if (ask.remaining == 0) group.asks.emplace(ask.rank(), &ask);
  if (ask.remaining + change == 0) {
    group.asks.erase(ask.rank());
    group.delayed.erase(ask.rank());
    if (group.delayed.empty()) with_delayed_.erase(&group);
  }
  Update(group);
  const GroupKind kind =
      group.holds_asks ? GroupKind::kAwaitsPlaceholder : GroupKind::kSameShape;
  if (group.asks.empty() && !group.holds_asks && group.tally.size == nullptr) {
    gang.task_groups.erase(ask.details->task_group);
  }
  return kind;
}

void Gangs::NotePlaced(const Allocation& member, int sign) {
  Gang* gang = member.application->gang.get();
  if (gang == nullptr) return;
  EndOpenWait(*member.application);
  if (member.is_placeholder()) {
    gang->placed.Add(member.size(), sign);
    gang->placed_count += sign;
  } else if (gang->all_or_none()) {
    gang->running.Add(member.size(), sign);
  }
}

void Gangs::On(AllocationEntered change) {
  Allocation& allocation = change.allocation;
  if (allocation.departure != Departure::kNone || !allocation.is_placeholder())
    return;
  if (allocation.is_held()) {
    NoteHeld(allocation, change.sign);
  } else {
    NoteIdle(allocation, change.sign);
  }
}

void Gangs::NoteIdle(Allocation& placeholder, int sign) {
  TaskGroup& group = TaskGroupOf(placeholder);
  const std::pair key(placeholder.created, placeholder.arrival);
  if (sign > 0) {
    group.idle.emplace(key, &placeholder);
    ResumeAll(group);
  } else {
    group.idle.erase(key);
  }
  AddToCount(group.idle_shapes, &*placeholder.shape, sign);
  Update(group);
}

void Gangs::NoteHeld(const Allocation& placeholder, int sign) {
  Gang& gang = *placeholder.application->gang;
  gang.held_count += sign;
  // Placeholders that came late have waited for these.
  if (gang.held_count == 0 && gang.group != nullptr)
    backlog_.Resume(*gang.group);
  TaskGroup& group = TaskGroupOf(placeholder);
  group.pending_placeholders += sign;
  Update(group);
}

void Gangs::Update(TaskGroup& group) {
  const bool holds = group.pending_placeholders > 0 || !group.idle.empty();
  if (std::exchange(group.holds_asks, holds) != holds) {
    ResumeAll(group);
    for (const auto& entry : group.asks) {
      if (Reservation* held = entry.second->group->reservation)
        reservations_.End(*held);
      backlog_.Regroup(*entry.second, holds ? GroupKind::kAwaitsPlaceholder
                                            : GroupKind::kSameShape);
    }
  }

  std::optional<AskRank> ready;
  if (!group.idle.empty() && !group.asks.empty())
    ready = group.asks.begin()->first;
  if (ready == group.ready_as) return;
  if (group.ready_as.has_value()) ready_.erase(*group.ready_as);
  if (ready.has_value()) ready_.emplace(*ready, &group);
  group.ready_as = ready;
}

Allocation* Gangs::NextToReplace() const {
  return ready_.empty() ? nullptr
                        : ready_.begin()->second->asks.begin()->second;
}

void Gangs::DelayReplacement(Allocation& ask) {
  TaskGroup& group = TaskGroupOf(ask);
  if (group.asks.erase(ask.rank()) > 0) group.delayed.emplace(ask.rank(), &ask);
  with_delayed_.insert(&group);
  Update(group);
}

void Gangs::ResumeReplacement(Allocation& ask) {
  TaskGroup& group = TaskGroupOf(ask);
  if (group.delayed.erase(ask.rank()) == 0) return;
  group.asks.emplace(ask.rank(), &ask);
  if (group.delayed.empty()) with_delayed_.erase(&group);
  Update(group);
}

void Gangs::ResumeAll(TaskGroup& group) {
  if (group.delayed.empty()) return;
  group.asks.merge(group.delayed);
  with_delayed_.erase(&group);
}

void Gangs::RetryDelayed() {
  for (TaskGroup* group : std::exchange(with_delayed_, {})) {
    ResumeAll(*group);
    Update(*group);
  }
}

void Gangs::SetDeadline(Application& application,
                        std::optional<absl::Time> deadline) {
  Gang& gang = *application.gang;
  const bool was_running = gang.deadline.has_value();
  if (was_running) clocks_.erase({*gang.deadline, application.arrival});
  gang.deadline = deadline;
  changes_.Note(application);
  if (deadline.has_value())
    clocks_[{*deadline, application.arrival}] = &application;
  if (gang.group != nullptr && !was_running) backlog_.Unpark(*gang.group);
}

Application* Gangs::FindOverdue(absl::Time now) const {
  return !clocks_.empty() && clocks_.begin()->first.first <= now
             ? clocks_.begin()->second
             : nullptr;
}

void Gangs::EndOpenWait(Application& application) {
  if (application.gang->deadline == absl::InfiniteFuture())
    SetDeadline(application, std::nullopt);
}

std::vector<Application*> Gangs::TakeDueForReview(absl::Time now) {
  std::vector<Application*> due;
  if (!std::exchange(nodes_changed_, false) && now < review_at_) return due;
  auto open = clocks_.lower_bound({absl::InfiniteFuture(), 0});
  if (now >= review_at_) {
    review_at_ = absl::InfiniteFuture();
    for (; open != clocks_.end(); ++open) due.push_back(open->second);
  } else if (open != clocks_.end()) {
    review_at_ = std::min(review_at_, now + kReviewDelay);
  }
  return due;
}

absl::Time Gangs::NextDeadline() const {
  return clocks_.empty() ? review_at_
                         : std::min(review_at_, clocks_.begin()->first.first);
}

}  // namespace berth
