#ifndef BERTH_TESTS_FUZZ_LOOKS_H_
#define BERTH_TESTS_FUZZ_LOOKS_H_

#include "absl/time/time.h"
#include "scheduler/cluster_context.h"

namespace berth::fuzz {

// Requires that the invariants hold in all partitions.
void RequireBalanced(ClusterContext& cluster);

// Takes every view, sample and explanation, as the REST API would, and requires
// that they can be written and agree with one another.
void LookAtEverything(ClusterContext& cluster, absl::Time now);

}  // namespace berth::fuzz

#endif  // BERTH_TESTS_FUZZ_LOOKS_H_
