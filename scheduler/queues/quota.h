#ifndef BERTH_SCHEDULER_QUEUES_QUOTA_H_
#define BERTH_SCHEDULER_QUEUES_QUOTA_H_

#include <algorithm>
#include <cstdint>

#include "absl/numeric/int128.h"
#include "scheduler/queues/account.h"
#include "scheduler/queues/queue.h"

// How much the limits of a queue, user or group still allow.
//
// While an ask waits for its victims, its size is promised to it. Without that,
// the victims' successors would take each piece of quota as it came free, and
// the ask would preempt for ever.

namespace berth {

enum class Footing {
  // Must leave room for what is promised, as far as victims will not make it.
  kOrdinary,
  // Holds a reservation, and sees only what is in use.
  kHolder,
};

// Root's maximum is no quota: it ends no reservation.
inline const Resource& MaxOf(const Queue& queue) { return *queue.own_max; }
inline const Resource& MaxOf(const Account& account) { return *account.max; }

// Never negative, though replays, resizes and reloads can all leave usage above
// the maximum. `max` is that of `type`.
inline int64_t HeadroomUnder(int64_t max, int64_t used, int64_t promised) {
  return std::max<int64_t>(
      std::max<int64_t>(max - used, 0) - std::max<int64_t>(promised, 0), 0);
}

// For a type that the maximum names.
inline int64_t Headroom(const Queue& queue, TypeId type, Footing footing) {
  return HeadroomUnder(
      queue.max().Get(type), queue.allocated.Get(type),
      footing == Footing::kHolder
          ? 0
          : queue.promised.Get(type) - queue.leaving.Get(type));
}
inline int64_t Headroom(const Account& account, TypeId type, Footing footing) {
  return HeadroomUnder(
      account.max->Get(type), account.allocated.Get(type),
      footing == Footing::kHolder ? 0 : account.promised.Get(type));
}

// Whether no further application may start.
inline bool HasAllItsApplications(const Queue& queue) {
  const int64_t max = queue.settings.max_applications;
  return max > 0 && queue.running >= max;
}
inline bool HasAllItsApplications(const Account& account) {
  const int64_t max = account.limit->max_applications;
  return max > 0 && account.running >= max;
}

}  // namespace berth

#endif  // BERTH_SCHEDULER_QUEUES_QUOTA_H_
