#ifndef BERTH_CLI_DEMO_LIVE_WORKLOAD_H_
#define BERTH_CLI_DEMO_LIVE_WORKLOAD_H_

#include <span>

// The cluster that `berth demo --keep` leaves running. Each kind of job is
// sized to meet a different obstacle.
namespace berth::demo {

struct Size {
  int cores = 0;
  int gib = 0;
  int gpus = 0;
};

struct NodeKind {
  const char* prefix;
  int count;
  // How many of the last are closed to new work.
  int drained;
  Size size;
};

struct JobKind {
  const char* prefix;
  const char* queue;
  Size task;
  // A job has from half of each to all of it.
  int most_tasks;
  int most_seconds;
  // The most jobs at a time, running or waiting.
  int crowd;
  bool gang = false;
};

const char* LiveQueuesYaml();
std::span<const NodeKind> LiveNodeKinds();
std::span<const JobKind> LiveJobKinds();

}  // namespace berth::demo

#endif  // BERTH_CLI_DEMO_LIVE_WORKLOAD_H_
