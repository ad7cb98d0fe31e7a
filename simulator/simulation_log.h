#ifndef BERTH_SIMULATOR_SIMULATION_LOG_H_
#define BERTH_SIMULATOR_SIMULATION_LOG_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/time/time.h"
#include "core/quantity.h"

// What happened in one simulation. Times count from the trace's time 0.
namespace berth {

struct JobOutcome {
  // Whether it completed or timed out. Otherwise it is unschedulable.
  bool finished() const { return wait.has_value(); }
  bool timed_out() const { return finished() && stopped_after.has_value(); }
  bool completed() const { return finished() && !timed_out(); }

  // All the time for which any of its parts was pending. Absent if the job is
  // unschedulable.
  std::optional<absl::Duration> wait;
  // When it first got a node, which, and a bit for each of its devices there.
  std::optional<absl::Duration> start;
  std::string node;
  uint64_t devices = 0;
  // When its last part ended.
  absl::Duration end;
  // How long a part had run when a time limit stopped it, if one did.
  std::optional<absl::Duration> stopped_after;
  int32_t preemptions = 0;
  // Indices into SimulationLog::queues and, if it is unschedulable,
  // SimulationLog::reasons.
  uint32_t queue = 0;
  uint32_t reason = 0;
};

// A stretch of time that some parts of one job spent in one state.
struct Stint {
  enum class State : uint8_t {
    kPending,
    kRunning,
    // Running, until a preemption or a time limit made it all in vain.
    kLost,
  };

  absl::Duration from;
  absl::Duration to;
  uint32_t job = 0;
  int32_t parts = 0;
  State state = State::kPending;
};

struct SimulationLog {
  // In the order of the jobs.
  std::vector<JobOutcome> outcomes;
  // None is empty of time.
  std::deque<Stint> stints;
  // Paths of leaves. The first is empty, for jobs that no queue took.
  std::vector<std::string> queues = {""};
  std::vector<std::string> reasons;
  // By type, the amount × seconds that reservations kept idle, until the last
  // job finished.
  absl::btree_map<std::string, double> kept_idle;
  // Those of the topology, if there is one. Then `spans` has each gang that
  // started: how many domains of each level it first lay in.
  std::vector<std::string> levels;
  absl::btree_map<uint32_t, std::vector<int32_t>> spans;
  // How many jobs did some of their waiting outside the scheduler.
  int64_t kept_out = 0;
  // Of those leaves and the queues above them. One may be empty.
  absl::btree_map<std::string, NamedResource> guarantees;
};

}  // namespace berth

#endif  // BERTH_SIMULATOR_SIMULATION_LOG_H_
