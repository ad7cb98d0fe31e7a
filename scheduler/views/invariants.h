#ifndef BERTH_SCHEDULER_VIEWS_INVARIANTS_H_
#define BERTH_SCHEDULER_VIEWS_INVARIANTS_H_

#include <string>
#include <vector>

namespace berth {

struct Partition;

// Works out every sum and index of the partition again from its allocations,
// and returns a line for each that differs: none, unless Berth has a bug.
// Linear.
std::vector<std::string> CheckInvariants(const Partition& partition);

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_INVARIANTS_H_
