#ifndef BERTH_SCHEDULER_MODEL_USAGE_TIMELINE_H_
#define BERTH_SCHEDULER_MODEL_USAGE_TIMELINE_H_

#include <cstddef>
#include <cstdint>
#include <tuple>

#include "absl/container/btree_map.h"
#include "core/resource.h"
#include "scheduler/model/run_time.h"

namespace berth {

// When the work under one limit is expected to give its amounts back. Questions
// cost a step for each group of allocations that the answer counts, where a
// group started in one second with one estimate.
class UsageTimeline {
 public:
  // A `sign` of -1 takes it out again.
  void Add(TypeId type, int64_t amount, Expectation expectation, int sign);

  // The first time by which `amount` is back: `now` if that is 0 or less, and
  // kForever if so much is not in use. `now` must never go backwards.
  Seconds TimeToFree(TypeId type, int64_t amount, Seconds now);
  // How much is back by `time`, up to `most`.
  int64_t FreedBy(TypeId type, Seconds time, int64_t most, Seconds now);

 private:
  // Moves what has outlived its end.
  void AdvanceTo(Seconds now);

  Seconds now_ = 0;
  // By type, then by end as of `now_`.
  absl::btree_map<std::tuple<TypeId, Seconds, Expectation>, int64_t> amounts_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_USAGE_TIMELINE_H_
