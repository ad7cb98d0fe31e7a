#ifndef BERTH_TESTS_SOAK_AUDIT_H_
#define BERTH_TESTS_SOAK_AUDIT_H_

#include <string>
#include <vector>

#include "tests/soak/books.h"
#include "tests/soak/server.h"

// The checks of the scheduler. Each ends the run if it fails.
namespace berth::soak {

// CheckInvariants(), for every partition.
void CheckPartitions(Site& site);

// Settles the books, and checks that the partitions, as of that progress, have
// the same nodes, applications, asks and allocations. Each placement must
// overfill neither its node nor a quota. The sums are the shim's; only the
// limits are the scheduler's, and `same_limits` says that no reload from
// outside has changed them.
void SettleAndCompare(Stage& stage, Books& books,
                      absl::Span<const v1::Notice* const> notices,
                      SessionProgress progress,
                      const std::vector<const Partition*>& partitions,
                      bool same_limits);

// Whether the scheduler has nothing of the RM that awaits an answer, a node or
// an application.
bool IsAtRest(Site& site, const std::string& rm);

// The rest are for an RM that is at rest, with nothing on its way.

// That the store has a token for all that needs one, and from `lapse_by` on no
// other of this RM. Checks nothing, and returns false, while calls to the store
// are due.
bool CompareTokens(Site& site, const std::string& rm, absl::Time lapse_by);

// An ask that the reference scheduler would act on now, or "".
std::string FindUndone(Site& site, const std::string& rm);

// For an RM that has released everything.
void CheckNothingIsCharged(Site& site, const std::string& rm);
// For one that has also removed its applications and nodes.
void CheckNothingIsLeft(Site& site, const std::string& rm);

}  // namespace berth::soak

#endif  // BERTH_TESTS_SOAK_AUDIT_H_
