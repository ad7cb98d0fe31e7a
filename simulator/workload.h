#ifndef BERTH_SIMULATOR_WORKLOAD_H_
#define BERTH_SIMULATOR_WORKLOAD_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "core/quantity.h"
#include "scheduler/model/input.h"

// What a simulation runs on and what it runs, whatever format they came in.
namespace berth {

inline constexpr char kGpu[] = "nvidia.com/gpu";

struct SimulatedNode {
  std::string name;
  NamedResource capacity;
  Tags attributes;
};

// A sum that would overflow stays at the largest amount.
NamedResource CapacityOf(const std::vector<SimulatedNode>& nodes);

// So many tasks of one size, each of which needs one node.
struct Tasks {
  Size size;
  int32_t count = 1;
};

// What a job asks for. It runs in parts, each of which starts, is preempted and
// ends as one: a gang is one part, and otherwise each task is.
struct JobShape {
  // Only a gang has more than one entry.
  std::vector<Tasks> tasks;
  bool gang = false;
  // The size of one part.
  Size part;
  // Empty if any node will do.
  std::string node_selector;

  int32_t parts() const { return gang ? 1 : tasks.front().count; }
};

// `count` tasks that run whenever each finds room.
JobShape LooseTasks(NamedResource size, int32_t count = 1);
// Tasks that run only all at once. One alone is no gang. Their sum must not
// overflow.
JobShape GangOf(std::vector<Tasks> tasks);

struct JobOwner {
  // Offered to the placement rules as the queue name and as tag `namespace`.
  std::string queue = "default";
  std::string user = "simulator";
  // If empty, one with the user's name.
  std::vector<std::string> groups;
  // Further ones of its application.
  Tags tags;
  // Whether the name came from something other than a `queue` column.
  bool queue_derived = false;
};

// One application. Like jobs share a shape and an owner, so that millions fit
// in memory.
struct Job {
  // Rounds and bounds it as the scheduler does.
  void SetEstimate(absl::Duration expected);

  std::string name;
  // Since the trace's time 0.
  absl::Duration arrival;
  // How long each part runs once it is placed.
  absl::Duration duration;
  // How long the scheduler is told to let each part run.
  absl::Duration time_limit = absl::InfiniteDuration();
  // What it is told to expect, as SetEstimate() leaves it; 0 for nothing.
  int32_t expected_seconds = 0;
  std::shared_ptr<const JobShape> shape;
  std::shared_ptr<const JobOwner> owner;
  int32_t priority = 0;
  // Which of the trace's files it is from.
  uint32_t file = 0;
};

}  // namespace berth

#endif  // BERTH_SIMULATOR_WORKLOAD_H_
