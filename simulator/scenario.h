#ifndef BERTH_SIMULATOR_SCENARIO_H_
#define BERTH_SIMULATOR_SCENARIO_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/config/config.h"
#include "simulator/traces/text_file.h"
#include "simulator/traces/trace.h"
#include "simulator/workload.h"

namespace berth {

struct SimulationInput {
  // Each is a path, or `COUNT:vcore=32,memory=128Gi` for so many equal nodes,
  // and has runs of its own.
  std::vector<std::string> clusters;
  // The paths of traces, which run together.
  std::vector<std::string> jobs;
  // The paths of queues.yaml files, each for a run of its own. Without any,
  // queues have no limits.
  std::vector<std::string> queues;
  // A column, `file`, or empty.
  std::string queue_by;
  // Divides the arrival times. Above 0.
  double speed_up = 1;
};

struct Policy {
  // Its path; empty for the built-in queues.
  std::string name;
  std::shared_ptr<const Config> config;
};

// All input for one cluster, read and checked. No list is empty. GPUs are in
// the trace's unit throughout.
struct Scenario {
  // As it was given.
  std::string cluster;
  std::vector<SimulatedNode> nodes;
  Trace trace;
  std::vector<Policy> policies;
  double speed_up = 1;
};

// One for each cluster. They have the same jobs, though each cuts them to fit
// its nodes.
absl::StatusOr<std::vector<Scenario>> LoadScenarios(
    const SimulationInput& input, Notes& notes);

}  // namespace berth

#endif  // BERTH_SIMULATOR_SCENARIO_H_
