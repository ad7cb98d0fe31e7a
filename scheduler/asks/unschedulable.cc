#include "scheduler/asks/unschedulable.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "scheduler/asks/members.h"
#include "scheduler/explain/reason.h"
#include "scheduler/gangs/trial.h"
#include "scheduler/queues/queue_tree.h"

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
                   Headroom(*limit, amount.type, Footing::kHolder);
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

bool LacksOnlyNodes(Partition& partition, const AskGroup& group) {
  const Allocation& ask = group.first();
  if (group.role == Role::kUnderstudy || IsPinned(group) ||
      partition.tokens.IsRefused(ask) ||
      CheckQuota(*group.application, TotalOf(group), FootingOf(ask))
          .has_value())
    return false;
  if (group.role == Role::kGang && !group.application->gang->IsComplete())
    return false;
  if (const Vetting* vetting = partition.vettings.Find(ask);
      vetting != nullptr && vetting->exhausted)
    return true;
  return group.role == Role::kGang
             ? std::holds_alternative<Obstacle>(TryGang(partition, group))
             : FindNodeFor(partition, ask) == nullptr;
}

void Report(const Step& step, const AskGroup& group, Reported& reported) {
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

void ReportUnschedulable(const Step& step) {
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
