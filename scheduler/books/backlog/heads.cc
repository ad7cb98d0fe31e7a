// The part of the Backlog that knows who is first in each cohort.

#include <algorithm>
#include <utility>

#include "scheduler/books/backlog/backlog.h"
#include "scheduler/model/members.h"

namespace berth {
namespace {

template <typename Wanted>
AskGroup* FirstGroupWhere(const Cohort& cohort, const Wanted& wanted) {
  const Application* application = cohort.applications.FirstWhere(wanted);
  return application == nullptr ? nullptr
                                : application->groups.FirstWhere(wanted);
}

// For a cohort whose summary is exposed.
AskGroup& HeadOf(const Cohort& cohort) {
  const Demand& all = cohort.hook.own;
  return *FirstGroupWhere(cohort, [&](const Demand& demand) {
    return demand.exposed &&
           (!all.holds || demand.exposed_priority > all.holder_priority);
  });
}

// The child of `queue` that `inside` is in. Null if that is `queue` itself.
Queue* ChildToward(const Queue& queue, Queue* inside) {
  while (inside != nullptr && inside->parent != &queue) inside = inside->parent;
  return inside;
}

}  // namespace

// One pass over the heads, in the order of their cohorts.
class Backlog::HeadSearch {
 public:
  using Visit = absl::FunctionRef<bool(AskGroup&)>;

  // For all of them.
  HeadSearch(Backlog& backlog, Visit visit)
      : backlog_(backlog), visit_(visit) {}
  // For the rivals of `later`.
  HeadSearch(Backlog& backlog, Visit visit, const AskGroup& later,
             Resource left_on_nodes)
      : backlog_(backlog),
        visit_(visit),
        later_(&later),
        beside_(std::move(left_on_nodes)) {}

  void Run() {
    if (later_ == nullptr) {
      AllIn(backlog_.root_);
      return;
    }
    for (Queue* queue = &backlog_.root_; queue != nullptr;) {
      Queue* next = ChildToward(*queue, later_->application->queue);
      EnterLimitsOf(*queue);
      if (!AllIn(*queue, next)) return;
      queue = next;
    }
  }

 private:
  // Whoever is in a queue above `later_` may wait for its limits there.
  void EnterLimitsOf(const Queue& queue) {
    ForEachLimit(*later_->application, [&](Limit limit) {
      if (limit.queue != &queue) return;
      for (const auto& [type, max] : MaxOf(limit)) {
        const int64_t headroom = Headroom(limit, type, Claimant::kOrdinary);
        beside_.LowerTo(type, headroom);
        for (const auto& [turn, claimer] : HoldersOf(limit).claiming)
          beside_.LowerTo(type, headroom - claimer->size.Get(type));
      }
    });
    within_ = Sketch::Within(beside_);
  }

  // Goes no further than `later_`, nor than the child `until`. Returns whether
  // `visit_` always returned true.
  bool AllIn(Queue& queue, const Queue* until = nullptr) {
    if (queue.bases_version != backlog_.bases_version_) backlog_.Rebase(queue);
    const auto wanted = [&](const Demand& demand) {
      return demand.exposed && MayExceed(demand);
    };
    const bool is_own =
        later_ != nullptr && later_->application->queue == &queue;
    const auto comes_first = [&](const AskGroup& group) {
      return !is_own || WalksBefore(group, *later_, backlog_.types_);
    };
    const auto in_cohort = [&](const Cohort& cohort) {
      if (!comes_first(*cohort.applications.first()->groups.first()))
        return false;
      AskGroup& head = HeadOf(cohort);
      return !comes_first(head) || FitsBeside(cohort) || visit_(head);
    };
    // A queue's own applications come before its children.
    if (!queue.pending_cohorts.AllWhere(wanted, in_cohort) || is_own)
      return false;
    const QueueOrder before{queue.policy(), backlog_.types_};
    bool goes_on = true;
    queue.pending_children.AllWhere(wanted, [&](Queue& child) {
      if (until != nullptr && !before(child, *until)) return false;
      return goes_on = AllIn(child);
    });
    return goes_on;
  }

  bool MayExceed(const Demand& demand) const {
    return later_ == nullptr || !demand.largest.FitsIn(within_);
  }

  // Exact, where the summaries round.
  bool FitsBeside(const Cohort& cohort) const {
    const auto may_exceed = [&](const Demand& demand) {
      return MayExceed(demand);
    };
    const auto fits = [&](const AskGroup& group) {
      return TotalOf(group).IsWithin(beside_);
    };
    return later_ != nullptr &&
           cohort.applications.AllWhere(
               may_exceed, [&](const Application& application) {
                 return application.groups.AllWhere(may_exceed, fits);
               });
  }

  Backlog& backlog_;
  Visit visit_;
  const AskGroup* later_ = nullptr;
  // The most that an ask may want, if `later_` is to take nothing that it
  // lacks.
  Resource beside_;
  Sketch within_;
};

AskGroup* Backlog::FindHolder(const Cohort& cohort) {
  return FirstGroupWhere(cohort,
                         [](const Demand& demand) { return demand.holds; });
}

std::optional<int32_t> BacklogWalk::HighestHead() const {
  backlog_.Flush();
  const Demand& all = backlog_.root_.pending_children.summary();
  return all.exposed ? std::optional(all.exposed_priority) : std::nullopt;
}

void BacklogWalk::ForEachHead(absl::FunctionRef<bool(AskGroup&)> visit) const {
  if (HighestHead().has_value()) Backlog::HeadSearch(backlog_, visit).Run();
}

void BacklogWalk::ForEachRival(const AskGroup& later,
                               absl::FunctionRef<Resource()> left_on_nodes,
                               absl::FunctionRef<bool(AskGroup&)> visit) const {
  if (&later != backlog_.unrivalled_ && HighestHead().has_value())
    Backlog::HeadSearch(backlog_, visit, later, left_on_nodes()).Run();
}

}  // namespace berth
