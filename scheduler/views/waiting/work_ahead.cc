#include "scheduler/views/waiting/work_ahead.h"

#include <algorithm>
#include <iterator>

#include "scheduler/books/partition.h"
#include "scheduler/model/members.h"

namespace berth {
namespace {

// Which pending work may go before an ask.
enum class Precedence {
  // Holders, and what the walk may meet first.
  kWalk,
  // The ask is a holder. If it fits, only other holders and what outranks it go
  // first.
  kHolder,
  // It is a holder that outranks another. Work that outranks that one may then
  // be placed before either.
  kAll,
};

// Its methods return false once the budget is spent.
class RivalSearch {
 public:
  RivalSearch(const Partition& partition, const Allocation& ask,
              Precedence precedence)
      : partition_(partition),
        group_(*ask.group),
        application_(*ask.application),
        leaf_(*application_.queue),
        rank_(group_.kind == GroupKind::kGang ? group_.rank() : ask.rank()),
        precedence_(precedence) {}

  std::optional<std::vector<const Allocation*>> Run() && {
    if (!Search(partition_.root)) return std::nullopt;
    return std::move(rivals_);
  }

 private:
  static bool Holds(const Demand& demand) { return demand.holds; }
  static bool Any(const Demand& /*demand*/) { return true; }

  bool Search(const Queue& queue) {
    return --budget_ >= 0 && SearchApplicationsOf(queue) &&
           queue.pending_children.AllWhere(
               Any, [&](const Queue& child) { return Search(child); });
  }

  bool SearchApplicationsOf(const Queue& queue) {
    if (precedence_ == Precedence::kAll) return TakeWhere(queue, Any);
    if (precedence_ == Precedence::kHolder) {
      return TakeWhere(queue, [&](const Demand& demand) {
        return demand.holds || Outranks(queue, demand.priority, group_);
      });
    }
    if (&queue == &leaf_) return SearchOwnLeaf();
    // Shares move with each placement, so only priority keeps a leaf behind.
    return TakeWhere(queue, IsBehindByPriority(queue) ? Holds : Any);
  }

  bool IsBehindByPriority(const Queue& other) const {
    const Queue& ancestor = CommonAncestor(leaf_, other);
    if (&ancestor == &other || &ancestor == &leaf_) return false;
    const Queue* side = &other;
    while (side->parent != &ancestor) side = side->parent;
    return ancestor.policy().priority_first &&
           side->priority < CarryUp(rank_.priority, &leaf_, &ancestor);
  }

  bool SearchOwnLeaf() {
    const size_t elsewhere = rivals_.size();
    if (!TakeWhere(leaf_, Holds) || !TakeEarlier()) return false;
    if (rivals_.size() == elsewhere) return true;

    // One of those may move the shares, or stay blocked and be backfilled
    // around. Then other cohorts keep no fixed order with its own, which it
    // leaves if an earlier ask starts its application.
    const QueuePolicy& policy = leaf_.policy();
    const auto may_pass = [&](const Demand& demand) {
      return (!policy.priority_first || demand.priority >= rank_.priority) &&
             (policy.sort == SortPolicy::kFair ||
              demand.shortest < EstimateOf(group_));
    };
    const bool may_move =
        !IsPastCounts(application_) && application_.pending != TotalOf(group_);
    return leaf_.pending_cohorts.AllWhere(Any, [&](const Cohort& cohort) {
      return &cohort != application_.cohort || may_move
                 ? TakeWhere(cohort, Any)
                 : TakeWhere(cohort, may_pass);
    });
  }

  bool TakeEarlier() {
    // Its application has this rank once its better asks are placed.
    ApplicationRank own = application_.rank;
    own.priority = rank_.priority;
    const auto is_earlier = [&](const Application& other) {
      return ApplicationOrder{leaf_.policy()}.Before(
          other.rank, other.cohort->share, own, application_.cohort->share);
    };
    for (const Cohort* cohort : leaf_.pending_cohorts.Elements()) {
      for (Application* other = cohort->applications.first();
           other != nullptr && is_earlier(*other);
           other = SummaryTree<Application, Demand>::Next(*other)) {
        if (other != &application_ && !TakeWhere(*other, Any)) return false;
      }
    }
    return application_.groups.AllWhere(Any, [&](const AskGroup& group) {
      return !(group.rank() < rank_) || Take(group, /*only_earlier=*/true);
    });
  }

  template <typename Wanted>
  bool TakeWhere(const Queue& queue, const Wanted& wanted) {
    return queue.pending_cohorts.AllWhere(Any, [&](const Cohort& cohort) {
      return --budget_ >= 0 && TakeWhere(cohort, wanted);
    });
  }

  template <typename Wanted>
  bool TakeWhere(const Cohort& cohort, const Wanted& wanted) {
    return cohort.applications.AllWhere(
        wanted, [&](const Application& one) { return TakeWhere(one, wanted); });
  }

  template <typename Wanted>
  bool TakeWhere(const Application& application, const Wanted& wanted) {
    return application.groups.AllWhere(wanted, [&](const AskGroup& group) {
      return &group == &group_ || Take(group, /*only_earlier=*/false);
    });
  }

  bool Take(const AskGroup& group, bool only_earlier) {
    if (!CouldTakeRoom(group)) return --budget_ >= 0;
    for (const auto& [rank, ask] : group.asks) {
      if (only_earlier && group.kind != GroupKind::kGang && !(rank < rank_))
        break;
      if (!taken_.insert(ask).second) continue;
      if (--budget_ < 0) return false;
      rivals_.push_back(ask);
    }
    return true;
  }

  // Even after the limits of the ask are raised, and nodes added for it.
  bool CouldTakeRoom(const AskGroup& other) {
    const Application& application = *other.application;
    if (other.reservation != nullptr)
      return !other.reservation->waits_until.has_value();
    if (other.kind == GroupKind::kAwaitsPlaceholder) return false;
    if (other.kind == GroupKind::kGang) {
      if (!application.gang->IsComplete()) return false;
    } else if (!IsPinned(other) && !TotalOf(other).FitsIn(TotalOf(group_)) &&
               IsTooLargeForNodes(*other.first().shape)) {
      return false;
    }
    const std::optional<Obstacle> limit =
        CheckQuota(application, TotalOf(other), Claimant::kOrdinary);
    return !limit.has_value() ||
           &CommonAncestor(*limit->queue, leaf_) == limit->queue;
  }

  // Only the first few shapes are looked up, since that can come to a scan.
  bool IsTooLargeForNodes(Shape& shape) {
    constexpr size_t kMostShapes = 32;
    const auto [too_large, is_new] = too_large_.try_emplace(&shape, false);
    if (is_new && too_large_.size() <= kMostShapes) {
      bool covered = false;
      partition_.outlook.ForEachCovering(shape, partition_.claims.now(),
                                         [&](const Node& /*node*/) {
                                           covered = true;
                                           return false;
                                         });
      too_large->second = !covered;
    }
    return too_large->second;
  }

  const Partition& partition_;
  const AskGroup& group_;
  const Application& application_;
  const Queue& leaf_;
  const AskRank rank_;
  const Precedence precedence_;
  int64_t budget_ = kMostRivals;
  std::vector<const Allocation*> rivals_;
  absl::flat_hash_set<const Allocation*> taken_;
  absl::flat_hash_map<const Shape*, bool> too_large_;
};

}  // namespace

int64_t AsksInLine(const AskGroup& group) {
  if (group.kind == GroupKind::kAwaitsPlaceholder) return 0;
  return group.kind == GroupKind::kGang ? 1 : std::ssize(group.asks);
}

int64_t CountAheadInApplication(const Allocation& ask) {
  const Application& application = *ask.application;
  const bool with_gang = (ask.group->kind == GroupKind::kGang ||
                          ask.group->kind == GroupKind::kAwaitsPlaceholder) &&
                         application.gang->group != nullptr;
  const AskRank rank = with_gang ? application.gang->group->rank() : ask.rank();
  int64_t ahead = 0;
  for (AskGroup* group = application.groups.first();
       group != nullptr && group->rank() < rank;
       group = SummaryTree<AskGroup, Demand>::Next(*group)) {
    const int64_t places = AsksInLine(*group);
    ahead += places <= 1 ? places
                         : std::distance(group->asks.begin(),
                                         group->asks.lower_bound(rank));
  }
  return ahead;
}

std::optional<std::vector<const Allocation*>> FindRivals(
    const Partition& partition, const Allocation& ask) {
  if (PlannedFor(*ask.group) == nullptr)
    return RivalSearch(partition, ask, Precedence::kWalk).Run();
  auto rivals = RivalSearch(partition, ask, Precedence::kHolder).Run();
  const auto is_outranked = [&](const Allocation* rival) {
    return Outranks(*ask.group, *rival->group);
  };
  if (rivals.has_value() && std::ranges::any_of(*rivals, is_outranked))
    return RivalSearch(partition, ask, Precedence::kAll).Run();
  return rivals;
}

}  // namespace berth
