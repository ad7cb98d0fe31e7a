#ifndef BERTH_TESTS_SOAK_WORLD_H_
#define BERTH_TESTS_SOAK_WORLD_H_

#include "tests/soak/stage.h"
#include "tests/soak/tally.h"

namespace berth::soak {

// Runs one seed: some thousands of events under faults, a calm in which all
// that can run must run, and the release of everything. A check that fails ends
// the process. The same options give the same tally.
void Simulate(const RunOptions& options, Tally& tally);

}  // namespace berth::soak

#endif  // BERTH_TESTS_SOAK_WORLD_H_
