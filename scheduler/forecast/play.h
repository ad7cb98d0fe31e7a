#ifndef BERTH_SCHEDULER_FORECAST_PLAY_H_
#define BERTH_SCHEDULER_FORECAST_PLAY_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "scheduler/forecast/forecast.h"
#include "scheduler/forecast/snapshot.h"

namespace berth {

// Runs the scheduler on a copy from `now` on, and notes in `forecast` when the
// asks of its applications start. Returns whether it got to the point where no
// more will, within `depth` placements and while `may_go_on`.
bool PlayForward(const BooksCopy& books, absl::Time now, int64_t depth,
                 absl::FunctionRef<bool()> may_go_on, Forecast& forecast);

}  // namespace berth

#endif  // BERTH_SCHEDULER_FORECAST_PLAY_H_
