#ifndef BERTH_SCHEDULER_MODEL_RUN_METER_H_
#define BERTH_SCHEDULER_MODEL_RUN_METER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/time/time.h"
#include "core/resource.h"
#include "scheduler/model/run_update.h"

namespace berth {

// What the RunLog keeps of a live application. A placement or a replay touches
// only this, and not its news.
struct RunMeter {
  // What has happened since the last update was taken, besides the sums below.
  struct News {
    RunUpdate update;
    // Indexes into the update's tasks, by size, selector, priority, gang,
    // minute and class.
    absl::flat_hash_map<
        std::tuple<const void*, std::string, int32_t, bool, int64_t, int64_t>,
        size_t>
        batches;
  };
  // These are as in the RunUpdate.
  struct Sums {
    absl::Time to;
    absl::Time started = absl::InfiniteFuture();
    // By type id.
    absl::InlinedVector<double, 4> used;
    int64_t placements = 0;
    double wait_seconds = 0;
    double longest_wait_seconds = 0;
    // The latest of its replays and tasks, until one comes that is unlike them.
    std::optional<ReplayedWork> replay;
    std::optional<TaskBatch> task;
  };

  // Null if there are none, and the sums are then void.
  std::unique_ptr<News> news;
  // Unlike Application::allocated, this leaves out what is only held.
  Resource running;
  Sums sums;
  absl::Time accepted;
  std::optional<absl::Time> last_end;
  // While it is Completing or Failing.
  std::optional<absl::Time> ending_since;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_RUN_METER_H_
