#ifndef BERTH_SIMULATOR_SIMULATE_H_
#define BERTH_SIMULATOR_SIMULATE_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "simulator/summary.h"
#include "simulator/traces/text_file.h"

namespace berth {

struct SimulationInput {
  // A path, or `COUNT:vcore=32,memory=128Gi` for so many equal nodes.
  std::string nodes;
  // The path of a trace.
  std::string jobs;
  // The path of a queues.yaml. Without one, queues have no limits.
  std::optional<std::string> queues;
};

// Reads the input and runs it through the real scheduler.
absl::StatusOr<Summary> Simulate(const SimulationInput& input, Notes& notes);

}  // namespace berth

#endif  // BERTH_SIMULATOR_SIMULATE_H_
