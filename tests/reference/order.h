#ifndef BERTH_TESTS_REFERENCE_ORDER_H_
#define BERTH_TESTS_REFERENCE_ORDER_H_

#include <cstdint>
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

  Allocation& first() const { return *members.front(); }
  const Reservation* reservation() const { return first().group->reservation; }
};

// All pending asks, in the order of the walk.
std::vector<Unit> Walk(const Partition& partition);

bool AskBefore(const Allocation* a, const Allocation* b);

// `priority` as the siblings of `queue` see it.
int64_t Shown(const Queue& queue, int64_t priority);

}  // namespace berth::reference

#endif  // BERTH_TESTS_REFERENCE_ORDER_H_
