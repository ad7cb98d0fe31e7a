#ifndef BERTH_SCHEDULER_OPTIONS_H_
#define BERTH_SCHEDULER_OPTIONS_H_

#include "absl/time/time.h"

namespace berth {

// What the operator sets for all partitions.
struct SchedulerOptions {
  // How long an ask keeps a node for victims that do not stop.
  absl::Duration victim_wait = absl::Minutes(2);
  // The least time between two rounds of retries.
  absl::Duration retry_interval = absl::Milliseconds(500);
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_OPTIONS_H_
