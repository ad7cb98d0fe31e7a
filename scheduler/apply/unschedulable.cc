#include <algorithm>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "scheduler/apply/decide.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/gang.h"
#include "scheduler/planning/placement.h"
#include "scheduler/planning/wait_reasons.h"

namespace berth {
namespace {

// What has been reported under each limit. No sum exceeds what is pending.
class Reported {
 public:
  void Add(const Application& application, const Resource& size,
           int64_t times) {
    for (const Queue* queue = application.queue; !queue->is_root();
         queue = queue->parent)
      sums_[queue].Add(size, times);
    for (const Account* account : application.accounts)
      sums_[account].Add(size, times);
  }

  bool HasRoomFor(const Application& application, const Resource& size,
                  int64_t times) {
    const auto within = [&](const auto* limit) {
      const Resource& sum = sums_[limit];
      return std::ranges::all_of(size, [&](const Resource::Amount& amount) {
        return !MaxOf(*limit).Find(amount.type).has_value() ||
               sum.Get(amount.type) + amount.value * times <=
                   Headroom(*limit, amount.type, Claimant::kHolder);
      });
    };
    for (const Queue* queue = application.queue; !queue->is_root();
         queue = queue->parent) {
      if (!within(queue)) return false;
    }
    return std::ranges::all_of(application.accounts, within);
  }

 private:
  absl::flat_hash_map<const void*, Resource> sums_;
};

bool LacksOnlyNodes(const Partition& partition, const AskGroup& group) {
  const Allocation& ask = group.first();
  if (group.kind == GroupKind::kAwaitsPlaceholder || IsPinned(group) ||
      partition.tokens.IsRefused(ask) ||
      CheckQuota(*group.application, TotalOf(group), ClaimantOf(ask))
          .has_value())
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
  for (const auto& [rank, ask] : group.asks) {
    if (ask->told.unschedulable || ask->shape->pinned()) continue;
    if (!reported.HasRoomFor(application, ask->size(), ask->remaining)) return;
    if (reason.empty()) reason = FindBriefReason(step.partition, group).message;
    reported.Add(application, ask->size(), ask->remaining);
    ask->told.unschedulable = true;
    step.Send(Unschedulable{
        .application = application.id, .key = ask->key, .reason = reason});
  }
}

}  // namespace

void ReportUnschedulable(const StepContext& step) {
  Partition& partition = step.partition;
  Reported reported;
  std::vector<const AskGroup*> untold;
  ForEachQueue(partition.root, [&](const Queue& queue) {
    if (queue.pending.empty()) return;
    for (const auto& [arrival, application] : queue.applications) {
      for (const AskGroup* group : application->groups.Elements()) {
        Resource told;
        bool all = true;
        for (const auto& [rank, ask] : group->asks) {
          if (ask->told.unschedulable) told.Add(ask->size(), ask->remaining);
          all &= ask->told.unschedulable;
        }
        reported.Add(*application, told, 1);
        if (!all) untold.push_back(group);
      }
    }
  });
  for (const AskGroup* group : untold) {
    if (LacksOnlyNodes(partition, *group)) Report(step, *group, reported);
  }
}

}  // namespace berth
