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

// What the RunLog keeps of a live application.
struct RunMeter {
  // What has happened since the last update was taken.
  struct News {
    RunUpdate update;
    // Amounts times seconds, by type id.
    absl::InlinedVector<double, 4> used;
    // Indexes into the update's tasks, by size, selector, priority, gang,
    // minute and class.
    absl::flat_hash_map<
        std::tuple<const void*, std::string, int32_t, bool, int64_t, int64_t>,
        size_t>
        batches;
  };

  absl::Time accepted;
  // Unlike Application::allocated, this leaves out what is only held.
  Resource running;
  std::optional<absl::Time> last_end;
  // While it is Completing or Failing.
  std::optional<absl::Time> ending_since;
  // Null if there are none.
  std::unique_ptr<News> news;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_RUN_METER_H_
