#ifndef BERTH_TESTS_HISTORIES_MACHINE_LAWS_H_
#define BERTH_TESTS_HISTORIES_MACHINE_LAWS_H_

#include <map>
#include <string>
#include <vector>

#include "scheduler/books/partition.h"
#include "scheduler/planning/decision.h"
#include "tests/reference/laws.h"

namespace berth::testing {

// What must hold with devices and a topology, which the reference
// scheduler does not know. These count the allocations on each node and read
// its attributes afresh. They throw at a fault, and tally what they have seen.

using Tally = std::map<std::string, int64_t>;

// Of a decision that is about to be carried out: it overfills no device, keeps
// to any required domain, and has the best score that the default policy finds.
void CheckMachines(const Partition& partition, const Decision& decision,
                   Tally& tally);

// Whether the devices of `placements` will have room once `victims` have gone.
bool DevicesWillHold(const reference::Unit& unit,
                     const std::vector<Placement>& placements,
                     const reference::Victims& victims);

// Of a partition at rest: no ask, and no gang of like members, waits beside
// unreserved devices and domains that would hold it.
void CheckNothingFits(const Partition& partition, absl::Time now, Tally& tally);

}  // namespace berth::testing

#endif  // BERTH_TESTS_HISTORIES_MACHINE_LAWS_H_
