#ifndef BERTH_SIMULATOR_VIRTUAL_CLUSTER_H_
#define BERTH_SIMULATOR_VIRTUAL_CLUSTER_H_

#include <cstddef>
#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "simulator/engine.h"
#include "simulator/simulation_log.h"
#include "simulator/workload.h"

namespace berth {

// Is told now and then how many jobs have finished or been refused.
using Progress = std::function<void(size_t jobs)>;

// How many jobs may wait in the scheduler before a WaitingRoom keeps any out.
inline constexpr int64_t kCrowd = 10'000;

// Plays the resource manager to a fresh `engine` on a virtual clock, whose time
// 0 is the Unix epoch. Fails if a node is rejected.
//
// The nodes are there from the start. At each instant, work ends; the jobs that
// arrive are added, in the order given; and then the engine schedules. What is
// preempted stops at once, with all of its gang, and is asked for again. What
// reaches a time limit stops in the same way, for good.
absl::StatusOr<SimulationLog> RunVirtualCluster(
    Engine& engine, const std::vector<SimulatedNode>& nodes,
    const std::vector<Job>& jobs, const Progress& progress = nullptr,
    int64_t crowd = kCrowd);

}  // namespace berth

#endif  // BERTH_SIMULATOR_VIRTUAL_CLUSTER_H_
