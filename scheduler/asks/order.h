#ifndef BERTH_SCHEDULER_ASKS_ORDER_H_
#define BERTH_SCHEDULER_ASKS_ORDER_H_

#include <cstdint>

#include "core/type_table.h"
#include "scheduler/applications/application.h"
#include "scheduler/queues/queue.h"

// The order of applications in a queue and of queues among their siblings, as
// docs/scheduling.md states it.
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

// What `queue` shows its siblings, given the highest priority inside it.
int32_t PriorityOf(const Queue& queue, int32_t highest);

// These compare the ranks, priorities and shares last stored.
struct ApplicationOrder {
  const QueuePolicy& policy;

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

}  // namespace berth

#endif  // BERTH_SCHEDULER_ASKS_ORDER_H_
