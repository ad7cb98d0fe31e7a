#ifndef BERTH_SCHEDULER_BOOKS_BACKLOG_ORDER_H_
#define BERTH_SCHEDULER_BOOKS_BACKLOG_ORDER_H_

// The order of applications in a queue and of queues among their siblings, as
// docs/scheduling.md states it.

#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "scheduler/model/queue.h"

namespace berth {

// What usage in `queue` is measured against, for each type that has a base.
Resource BasesOf(const Queue& queue);

// Whether shares of `a` and of `b` stand in the same order, as they do when
// nodes join or leave a partition whose nodes are all alike.
bool OrderAlike(const Resource& a, const Resource& b);

// Brings the application's rank up to date. It must have a pending ask.
void Rank(Application& application);
// The same for its shares alone, which are of its queue's `ranked_bases`.
void MeasureShares(Application& application);

// The largest usage ÷ base over the types in use.
double ShareOf(const Queue& queue);
// The same for a user in a leaf, of its `ranked_bases`.
double ShareOf(const Account& user);

// Whether a leaf with this policy needs its `ranked_bases`.
inline bool OrdersByShares(const QueuePolicy& policy) {
  return policy.sort == SortPolicy::kFair || policy.share_by_user;
}

// These compare the ranks, priorities and shares last stored.
struct ApplicationOrder {
  const QueuePolicy& policy;

  // With the shares of their users, which count if the leaf is shared by user.
  bool Before(const ApplicationRank& x, double x_user, const ApplicationRank& y,
              double y_user) const;
  bool operator()(const Application& a, const Application& b) const;
  bool operator()(const Cohort& a, const Cohort& b) const {
    return (*this)(*a.applications.first(), *b.applications.first());
  }
};

struct QueueOrder {
  // The parent's.
  const QueuePolicy& policy;
  const TypeTable& types;

  bool operator()(const Queue& a, const Queue& b) const;
};

// Whether the walk meets `a` before `b`. A search must have reached both since
// the last change, so that the shares above them are current.
bool WalksBefore(const AskGroup& a, const AskGroup& b, const TypeTable& types);

// Whether the queue's children are ordered by history.
bool OrdersByHistory(const Queue& queue);

// Ranks queues by what they have used, here and in other clusters.
class UsageHistoryOrder {
 public:
  explicit UsageHistoryOrder(const TypeTable& types) : types_(types) {}

  // Returns whether it differs from the one before.
  bool Set(UsageHistory history);
  const UsageHistory& history() const { return history_; }
  // After a reload.
  void NoteNewQueues();

  // (H + N) × factor, or -1 while it is below its guarantee. 0 for all children
  // of a parent that does not order by history.
  double RankOf(Queue& queue);

 private:
  double StandingOf(const Queue& queue);

  const TypeTable& types_;
  UsageHistory history_;
  uint64_t version_ = 1;
  // The names of the partition's leaves, once they have been needed.
  std::optional<absl::flat_hash_set<std::string>> local_names_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_BACKLOG_ORDER_H_
