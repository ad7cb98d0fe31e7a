#ifndef BERTH_SCHEDULER_MODEL_RUN_UPDATE_H_
#define BERTH_SCHEDULER_MODEL_RUN_UPDATE_H_

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/time/time.h"
#include "scheduler/model/controls.h"
#include "scheduler/model/journal/tallies.h"
#include "scheduler/model/output.h"

namespace berth {

// What the scheduler hands over for the history. A *run* is one application,
// from its acceptance to its end. All of this is plain data, which may go to
// another thread.

// Amounts times seconds, by type.
using ResourceSeconds = absl::btree_map<std::string, double>;

enum class RunOutcome : uint8_t {
  kCompleted,
  kFailed,
  kCancelled,
  kRemoved,
  kRejected
};

// Allocations that ran before Berth was told of them, at `time`.
struct ReplayedWork {
  Size size;
  int64_t count = 1;
  // Absent if the shim has not said.
  std::optional<absl::Time> started;
  absl::Time time;
  // When work of the run had last ended. This may be that work again.
  std::optional<absl::Time> last_end;
};

// Like allocations that were asked for, and ran, about alike. It is what a
// trace needs.
struct TaskBatch {
  Size size;
  std::string selector;
  int32_t priority = 0;
  bool gang = false;
  // Of the first.
  absl::Time submitted;
  int64_t count = 1;
  // Of all together.
  double seconds = 0;

  void Add(const TaskBatch& other) {
    submitted = std::min(submitted, other.submitted);
    count += other.count;
    seconds += other.seconds;
  }
  // Tasks share a batch if they were submitted in one minute, and their lengths
  // are within a factor of two.
  int64_t minute() const { return absl::ToUnixSeconds(submitted) / 60; }
  int64_t length_class() const {
    return 64 - std::countl_zero(static_cast<uint64_t>(seconds) /
                                 static_cast<uint64_t>(count));
  }
};

struct PreemptedWork {
  absl::Time time;
  std::string key;
  std::string node;
  Size size;
  PreemptionCause cause = PreemptionCause::kGuarantee;
  // For kMaximum only the queue is set, and is the one above its maximum.
  std::string for_queue;
  std::string for_application;
  std::string for_key;
};

// What has happened to a run since its last update.
struct RunUpdate {
  std::string partition;
  // Numbers the partition's registrations, and all others, in order.
  int64_t life = 0;
  std::string application;
  std::string queue;
  Submitter submitter;
  absl::Time submitted;
  // When this life accepted it; and whether this is its first update since.
  absl::Time accepted;
  bool first = false;

  // It held what the last update said until `from`, used `used` between `from`
  // and `to`, and holds `running` from then on.
  absl::Time from;
  absl::Time to;
  ResourceSeconds used;
  NamedResource running;
  NamedResource peak;

  // Of the earliest of these placements and replays.
  std::optional<absl::Time> started;
  int64_t placements = 0;
  double wait_seconds = 0;
  double longest_wait_seconds = 0;

  std::vector<StateChange> states;
  std::vector<ReplayedWork> replays;
  std::vector<TaskBatch> tasks;
  std::vector<PreemptedWork> preemptions;

  // Set if it has ended.
  std::optional<RunOutcome> outcome;
  absl::Time ended;
  std::string reason;
};

// Says that the work of a life, as last updated, still ran at `until`.
struct LifeMark {
  std::string rm;
  std::string partition;
  int64_t life = 0;
  absl::Time began;
  absl::Time until;
};

struct HistoryBatch {
  // In order.
  std::vector<RunUpdate> updates;
  // The controls that have ended with their applications.
  std::vector<ControlKey> lifted;
  // How many updates it has left behind.
  size_t left = 0;
  // Of all present partitions. They hold once those updates are in too.
  std::vector<LifeMark> lives;
  // How many runs have been left out since the start, for lack of memory.
  int64_t dropped = 0;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_RUN_UPDATE_H_
