#ifndef BERTH_TESTS_REFERENCE_ORDER_H_
#define BERTH_TESTS_REFERENCE_ORDER_H_

#include <cstdint>
#include <tuple>
#include <vector>

#include "scheduler/books/partition.h"

namespace berth::reference {

// What the walk meets: one placement of an ask, or all of a gang's.
struct Unit {
  Application* application = nullptr;
  // An ask appears once for each placement.
  std::vector<Allocation*> members;
  bool gang = false;
  Resource total;
  Seconds estimate = 0;

  Allocation& first() const { return *members.front(); }
  const Reservation* reservation() const { return first().group->reservation; }
  const Reservation* planned() const { return PlannedFor(*first().group); }
  bool pinned() const { return !gang && first().shape->pinned(); }
};

// All pending asks, in the order of the walk.
std::vector<Unit> Walk(const Partition& partition);
// Its part of the walk, even if it is on hold and so has none.
std::vector<Unit> UnitsOf(Application& application);
// The same in the order in which they are tried, where backfill differs.
std::vector<const Unit*> WithBackfill(const std::vector<Unit>& walk);

// Units with the same one are in one cohort.
using CohortKey = std::tuple<const Queue*, std::vector<Account*>, bool>;
CohortKey CohortOf(const Unit& unit);

// The queues from `leaf` up that `other` is not under.
std::vector<const Queue*> Side(const Queue* leaf, const Queue* other);
bool IsUnder(const Queue* queue, const Queue* ancestor);
// Whether the reservation of `holder` yields to `unit`.
bool YieldsTo(const Unit& unit, const Allocation& holder);

bool AskBefore(const Allocation* a, const Allocation* b);

// `priority` as the siblings of `queue` see it.
int64_t Shown(const Queue& queue, int64_t priority);

}  // namespace berth::reference

#endif  // BERTH_TESTS_REFERENCE_ORDER_H_
