#ifndef BERTH_SCHEDULER_MODEL_QUOTA_H_
#define BERTH_SCHEDULER_MODEL_QUOTA_H_

// How much the limits of a queue, user or group still allow.
//
// While an ask waits for its victims, its size is promised to it. Without that,
// the victims' successors would take each piece of quota as it came free, and
// the ask would preempt for ever.

#include <algorithm>
#include <cstdint>
#include <optional>

#include "scheduler/model/queue.h"

namespace berth {

// Who asks for headroom.
enum class Claimant {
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
inline int64_t Headroom(const Queue& queue, TypeId type, Claimant claimant) {
  return HeadroomUnder(
      queue.max().Get(type), queue.allocated.Get(type),
      claimant == Claimant::kHolder
          ? 0
          : queue.promised.Get(type) - queue.leaving.Get(type));
}
inline int64_t Headroom(const Account& account, TypeId type,
                        Claimant claimant) {
  return HeadroomUnder(
      account.max->Get(type), account.allocated.Get(type),
      claimant == Claimant::kHolder ? 0 : account.promised.Get(type));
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

// Why an ask cannot be placed now. It says both what to tell the user and what
// to park the ask on, and is valid until the partition next changes.
struct Obstacle {
  enum class Kind {
    // A limit on running applications is reached.
    kApplicationCount,
    // A maximum has too little headroom.
    kHeadroom,
    // The ask fits no node that is open to it.
    kNoNode,
    // Nor is there one for it to reserve.
    kNoNodeToReserve,
  };

  Kind kind = Kind::kNoNode;
  // Where the limit is, and whose it is if not the queue's own.
  Queue* queue = nullptr;
  Account* account = nullptr;
  // For kHeadroom: the type that is short, and how much of it is left.
  TypeId type = {};
  int64_t headroom = 0;

  // Whether it is root's headroom, which is no quota.
  bool IsPartitionFull() const {
    return kind == Kind::kHeadroom && account == nullptr && queue->is_root();
  }
};

inline Claimant ClaimantOf(const Allocation& ask) {
  return ask.group != nullptr && ask.group->reservation != nullptr
             ? Claimant::kHolder
             : Claimant::kOrdinary;
}

// The first limit that keeps `application` from having `size` more: counts,
// then maximums from the leaf up to below root, then user and group limits.
std::optional<Obstacle> CheckQuota(const Application& application,
                                   const Resource& size, Claimant claimant);

// The same without the maximums, which preemption can make room under.
std::optional<Obstacle> CheckLimits(const Application& application,
                                    const Resource& size);

// Whether the partition as a whole lacks the room.
std::optional<Obstacle> CheckRootHeadroom(const Application& application,
                                          const Resource& size,
                                          Claimant claimant);

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_QUOTA_H_
