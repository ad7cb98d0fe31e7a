#ifndef BERTH_TESTS_REFERENCE_MACHINE_LAWS_H_
#define BERTH_TESTS_REFERENCE_MACHINE_LAWS_H_

#include <map>
#include <string>
#include <vector>

#include "scheduler/books/partition.h"
#include "scheduler/planning/decision.h"
#include "tests/reference/laws.h"

namespace berth::reference {

// What must hold with devices and a topology, which the reference
// scheduler does not know. These count the allocations on each node and read
// its attributes afresh. They tally what they have seen.

using Tally = std::map<std::string, int64_t>;

// Throws unless a decision that is about to be carried out overfills no device,
// keeps to any required domain, and has the best score that the default policy
// finds.
void CheckMachines(const Partition& partition, const Decision& decision,
                   Tally& tally);

// Whether the devices of `placements` will have room once `victims` have gone.
bool DevicesWillHold(const Unit& unit, const std::vector<Placement>& placements,
                     const Victims& victims);

// An ask, or the first of a gang of like members, that waits beside unreserved
// devices and domains that would hold it; or else null.
const Allocation* FindFitting(const Partition& partition, absl::Time now,
                              Tally& tally);

}  // namespace berth::reference

#endif  // BERTH_TESTS_REFERENCE_MACHINE_LAWS_H_
