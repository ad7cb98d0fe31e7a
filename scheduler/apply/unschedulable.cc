#include <algorithm>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "scheduler/apply/decide.h"
#include "scheduler/books/backlog/order.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/gang.h"
#include "scheduler/planning/placement.h"
#include "scheduler/planning/wait_reasons.h"

namespace berth {
namespace {

// What has been reported under each limit, and so would run there if nodes
// came. No sum exceeds what is pending.
class Reported {
 public:
  void Add(const Application& application, const Resource& size) {
    const bool starts = WouldStart(application);
    if (starts) starting_.insert(&application);
    ForEachLimit(application, [&](Limit limit) {
      Sum& sum = sums_[&HoldersOf(limit)];
      sum.size.Add(size);
      sum.starting += starts ? 1 : 0;
    });
  }

  bool HasRoomFor(const Application& application, const Resource& size) {
    const bool starts = WouldStart(application);
    const auto refuses = [&](Limit limit) {
      const Sum& sum = sums_[&HoldersOf(limit)];
      if (starts && sum.starting >= StartsLeft(limit).value_or(INT64_MAX))
        return true;
      return std::ranges::any_of(size, [&](const Resource::Amount& amount) {
        return MaxOf(limit).Find(amount.type).has_value() &&
               sum.size.Get(amount.type) + amount.value >
                   Headroom(limit, amount.type, Claimant::kHolder);
      });
    };
    return !FindLimit(application, refuses).has_value();
  }

 private:
  struct Sum {
    Resource size;
    // Applications that do not count as running yet.
    int64_t starting = 0;
  };

  bool WouldStart(const Application& application) const {
    return !application.admitted() && !starting_.contains(&application);
  }

  absl::flat_hash_map<const Holders*, Sum> sums_;
  absl::flat_hash_set<const Application*> starting_;
};

bool IsUntold(const Allocation& ask) {
  return !ask.told.unschedulable && !ask.shape->pinned();
}

// What the limits must allow for `ask` to be reported. A gang starts whole or
// not at all, so for its member that is all which has not been reported.
Resource SizeToReport(const Allocation& ask) {
  Resource size;
  if (ask.group->kind != GroupKind::kGang) {
    size.Add(ask.size(), ask.remaining);
    return size;
  }
  for (const auto& [rank, member] : ask.group->asks) {
    if (!member->told.unschedulable)
      size.Add(member->size(), member->remaining);
  }
  return size;
}

bool LacksOnlyNodes(const Partition& partition, const AskGroup& group) {
  const Allocation& ask = group.first();
  if (group.kind == GroupKind::kAwaitsPlaceholder || IsPinned(group) ||
      partition.tokens.IsRefused(ask) ||
      CheckQuota(*group.application, TotalOf(group), ClaimantOf(ask))
          .has_value() ||
      partition.claims.Check(group, TotalOf(group)).has_value())
    return false;
  if (group.kind == GroupKind::kGang && !group.application->gang->IsComplete())
    return false;
  if (const auto refusal = partition.predicates.RefusalOf(ask);
      refusal.has_value() && refusal->exhausted)
    return true;
  return group.kind == GroupKind::kGang
             ? std::holds_alternative<Obstacle>(TryGang(partition, group))
             : !FindPlacement(partition, ask).has_value();
}

void Report(const StepContext& step, const AskGroup& group,
            Reported& reported) {
  const Application& application = *group.application;
  std::string reason;
  bool first = true;
  for (const auto& [rank, ask] : group.asks) {
    if (!IsUntold(*ask)) continue;
    if (first || group.kind != GroupKind::kGang) {
      const Resource size = SizeToReport(*ask);
      if (!reported.HasRoomFor(application, size)) return;
      reported.Add(application, size);
    }
    if (std::exchange(first, false))
      reason = FindBriefReason(step.partition, group).message;
    ask->told.unschedulable = true;
    step.partition.changes.Note(*ask);
    step.Send(Unschedulable{
        .application = application.id, .key = ask->key, .reason = reason});
  }
}

}  // namespace

void ReportUnschedulable(const StepContext& step) {
  Partition& partition = step.partition;
  Reported reported;
  // The first of each group that has any.
  std::vector<const Allocation*> untold;
  ForEachQueue(partition.root, [&](const Queue& queue) {
    if (queue.pending.empty()) return;
    for (const auto& [arrival, application] : queue.applications) {
      if (application->on_hold) continue;
      for (const AskGroup* group : application->groups.Elements()) {
        Resource told;
        const Allocation* first = nullptr;
        for (const auto& [rank, ask] : group->asks) {
          if (ask->told.unschedulable) told.Add(ask->size(), ask->remaining);
          if (first == nullptr && IsUntold(*ask)) first = ask;
        }
        if (!told.empty()) reported.Add(*application, told);
        if (first != nullptr) untold.push_back(first);
      }
    }
  });
  // Mostly the earlier reports have used up the limits, and little is left to
  // sort.
  std::erase_if(untold, [&](const Allocation* ask) {
    return !reported.HasRoomFor(*ask->application, SizeToReport(*ask)) ||
           !LacksOnlyNodes(partition, *ask->group);
  });
  std::ranges::sort(untold, [&](const Allocation* a, const Allocation* b) {
    return WalksBefore(*a->group, *b->group, partition.types);
  });
  for (const Allocation* ask : untold) Report(step, *ask->group, reported);
}

}  // namespace berth
