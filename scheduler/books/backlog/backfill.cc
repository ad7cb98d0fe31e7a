// The part of the Backlog that knows in what order asks may pass a holder, and
// which of them its claims refuse.

#include <algorithm>
#include <memory>

#include "scheduler/books/backlog/backlog.h"
#include "scheduler/model/members.h"

namespace berth {

void Backlog::KeepBackfill(Cohort& cohort) {
  if (std::exchange(cohort.keeps_backfill, true)) return;
  for (const Application* application : cohort.applications.Elements()) {
    for (AskGroup* group : application->groups.Elements())
      PutInBackfill(*group);
  }
}

void Backlog::PutInBackfill(AskGroup& group) {
  const Application& application = *group.application;
  if (group.backfill == nullptr)
    group.backfill = std::make_unique<BackfillEntry>();
  BackfillEntry& entry = *group.backfill;
  entry.group = &group;
  const int64_t priority =
      application.queue->policy().priority_first ? group.rank().priority : 0;
  entry.key = {-priority, EstimateOf(group), application.submitted,
               application.arrival, group.rank()};
  Demand demand = group.hook.own;
  demand.ClearMarksBefore(application.joined_at);
  application.cohort->backfill.Put(
      entry, demand, [](const BackfillEntry& a, const BackfillEntry& b) {
        return a.key < b.key;
      });
}

void Backlog::DropFromBackfill(AskGroup& group) {
  if (group.backfill == nullptr) return;
  group.application->cohort->backfill.Erase(*group.backfill);
  group.backfill.reset();
}

void Backlog::AddClaimBarrier(Cohort& cohort, const AskGroup& group,
                              const Obstacle& obstacle) {
  KeepBackfill(cohort);
  const Demand& all = cohort.applications.summary();
  const AskGroup& holder = *obstacle.claimer->group;
  ClaimBarrier barrier;
  if (obstacle.kind == Obstacle::Kind::kClaimedHeadroom) {
    barrier.type = obstacle.type;
    barrier.headroom = obstacle.headroom;
    barrier.longer_than = obstacle.claimer->booking.horizon - RoundUp(now_);
    Lower(barrier, all, obstacle);
  }
  // Priorities that outrank the holder are all above those that do not.
  for (const int32_t priority :
       {all.priority, holder.rank().priority, group.rank().priority}) {
    barrier.up_to_priority = priority;
    if (priority >= group.rank().priority &&
        !Outranks(*cohort.queue, priority, holder))
      break;
  }
  std::erase_if(cohort.claim_barriers, [&](const ClaimBarrier& weaker) {
    return weaker.type == barrier.type && weaker.headroom >= barrier.headroom &&
           weaker.longer_than >= barrier.longer_than &&
           weaker.up_to_priority <= barrier.up_to_priority;
  });
  cohort.claim_barriers.push_back(barrier);
}

void Backlog::PassThrough(const ClaimBarrier& barrier, Demand& demand) const {
  if (!barrier.BindsAll(demand)) return;
  const bool shut = !barrier.type.has_value();
  demand.bits(Want::kRoom) &= shut ? ShapeBits() : ~Refused(barrier);
  const RoughNeed* need = demand.FindRough(Want::kRoom);
  if (need != nullptr && (shut || !need->floor.FitsIn(barrier.room)))
    demand.DropRough(Want::kRoom);
}

// In the order of backfill, the groups that a barrier binds stand together. So
// only the subtrees along the edge of those are opened.
Demand Backlog::BehindClaims(const Cohort& cohort,
                             const BackfillEntry* top) const {
  if (top == nullptr) return {};
  const auto behind = [&](Demand demand) {
    for (const ClaimBarrier& barrier : cohort.claim_barriers)
      PassThrough(barrier, demand);
    return demand;
  };
  Demand all = behind(top->hook.below);
  const auto divides = [&](const ClaimBarrier& barrier) {
    return !barrier.BindsAll(all) && all.longest > barrier.longer_than;
  };
  if (!all.Wants(Want::kRoom) ||
      std::ranges::none_of(cohort.claim_barriers, divides))
    return all;
  all = behind(top->hook.own);
  all.Merge(BehindClaims(cohort, top->hook.left));
  all.Merge(BehindClaims(cohort, top->hook.right));
  return all;
}

}  // namespace berth
