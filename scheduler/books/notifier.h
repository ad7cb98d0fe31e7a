#ifndef BERTH_SCHEDULER_BOOKS_NOTIFIER_H_
#define BERTH_SCHEDULER_BOOKS_NOTIFIER_H_

#include <tuple>
#include <utility>

#include "scheduler/books/claims.h"
#include "scheduler/books/gangs.h"
#include "scheduler/books/gpu_mixes.h"
#include "scheduler/books/node_outlook.h"
#include "scheduler/books/over_quota_timers.h"
#include "scheduler/books/retry_rounds.h"
#include "scheduler/books/time_limits.h"
#include "scheduler/books/topology.h"
#include "scheduler/books/usage_meter.h"
#include "scheduler/books/victim_cache.h"
#include "scheduler/books/victim_index.h"

namespace berth {

// Hands each of the changes in changes.h to the indexes that have an On() for
// it. That is settled at compile time, so the others cost nothing.
class Notifier {
 public:
  // They hear in this order. Those that only take note come first, since the
  // last three act on a change and may cause further ones.
  using Indexes = std::tuple<GpuMixes&, NodeIndex&, NodeOutlook&, Topology&,
                             Claims&, VictimCache&, VictimIndex&, RetryRounds&,
                             UsageMeter&, TimeLimits&, OverQuotaTimers&, Gangs&,
                             Reservations&, Backlog&>;

  explicit Notifier(Indexes indexes) : indexes_(std::move(indexes)) {}

  template <typename Change>
  void Notify(const Change& change) const {
    const auto tell = [&](auto& index) {
      if constexpr (requires { index.On(change); }) index.On(change);
    };
    std::apply([&](auto&... index) { (tell(index), ...); }, indexes_);
  }

 private:
  Indexes indexes_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_NOTIFIER_H_
