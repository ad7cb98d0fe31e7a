#ifndef BERTH_SIMULATOR_VIRTUAL_CLUSTER_H_
#define BERTH_SIMULATOR_VIRTUAL_CLUSTER_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "simulator/engine.h"
#include "simulator/workload.h"

namespace berth {

struct JobOutcome {
  // From arrival to placement. Absent if the job is unschedulable.
  std::optional<absl::Duration> wait;
  std::string node;
  // Why it is unschedulable: it was rejected, or it still waited when nothing
  // else ran or was to come.
  std::string reason;

  bool operator==(const JobOutcome&) const = default;
};

// Plays the resource manager to a fresh `engine` on a virtual clock, whose time
// 0 is the Unix epoch, and returns the outcome of each of `jobs`, in their
// order. Fails if a node is rejected or if two jobs have one name.
//
// The nodes are there from the start. At each instant, the applications of the
// jobs that end are removed; those that arrive are added, in the order given,
// and then their asks; and then the engine schedules.
absl::StatusOr<std::vector<JobOutcome>> RunVirtualCluster(
    Engine& engine, const std::vector<SimulatedNode>& nodes,
    const std::vector<Job>& jobs);

}  // namespace berth

#endif  // BERTH_SIMULATOR_VIRTUAL_CLUSTER_H_
