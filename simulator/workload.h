#ifndef BERTH_SIMULATOR_WORKLOAD_H_
#define BERTH_SIMULATOR_WORKLOAD_H_

#include <string>

#include "absl/time/time.h"
#include "core/quantity.h"
#include "scheduler/events.h"

// What a simulation runs on and what it runs, whatever format they came in.
namespace berth {

inline constexpr char kGpu[] = "nvidia.com/gpu";

struct SimulatedNode {
  std::string name;
  NamedResource capacity;
  Tags attributes;
};

// One application with one ask. `name` is the id of the one and the key of the
// other.
struct Job {
  std::string name;
  // Since the trace's time 0.
  absl::Duration arrival;
  // How long it runs once it is placed.
  absl::Duration duration;
  NamedResource size;
  // Empty if any node will do.
  std::string node_selector;
  // Offered to the placement rules as the queue name and as tag `namespace`.
  std::string queue = "default";
  std::string user = "simulator";
};

}  // namespace berth

#endif  // BERTH_SIMULATOR_WORKLOAD_H_
