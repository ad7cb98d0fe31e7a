#ifndef BERTH_SIMULATOR_SIMULATE_H_
#define BERTH_SIMULATOR_SIMULATE_H_

#include "absl/status/statusor.h"
#include "simulator/scenario.h"
#include "simulator/simulation_log.h"
#include "simulator/virtual_cluster.h"

namespace berth {

// Runs the scenario's trace through the real scheduler, under `policy`.
absl::StatusOr<SimulationLog> Simulate(const Scenario& scenario,
                                       const Policy& policy, Notes& notes,
                                       const Progress& progress = nullptr);

}  // namespace berth

#endif  // BERTH_SIMULATOR_SIMULATE_H_
