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
#include <utility>
#include <vector>

#include "scheduler/model/queue.h"

namespace berth {

// Who asks for headroom.
enum class Claimant {
  // Must leave room for what is promised, as far as victims will not make it.
  kOrdinary,
  // Has preempted or reserved its required node, and sees only what is in use.
  kHolder,
};

// Root has none: what its nodes have is no quota.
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
      claimant == Claimant::kHolder
          ? 0
          : account.promised.Get(type) - account.leaving.Get(type));
}

// The same questions, of either kind of limit.

inline const Resource& MaxOf(Limit limit) {
  return limit.account != nullptr ? MaxOf(*limit.account) : MaxOf(*limit.queue);
}
inline const Resource& UsageOf(Limit limit) {
  return limit.account != nullptr ? limit.account->allocated
                                  : limit.queue->allocated;
}
inline int64_t Headroom(Limit limit, TypeId type, Claimant claimant) {
  return limit.account != nullptr ? Headroom(*limit.account, type, claimant)
                                  : Headroom(*limit.queue, type, claimant);
}
// How many more applications may start. Nothing if it does not limit them.
inline std::optional<int64_t> StartsLeft(Limit limit) {
  const auto [max, running] =
      limit.account != nullptr
          ? std::pair(limit.account->limit->max_applications,
                      limit.account->running)
          : std::pair(limit.queue->settings.max_applications,
                      limit.queue->running);
  return max > 0 ? std::optional(std::max<int64_t>(max - running, 0))
                 : std::nullopt;
}
inline Holders& HoldersOf(Limit limit) {
  return limit.account != nullptr ? limit.account->holders
                                  : limit.queue->holders;
}

// Calls `visit` with each limit of `application`: those of its accounts, then
// those of its queues from the leaf up.
template <typename Visit>
void ForEachLimit(const Application& application, const Visit& visit) {
  for (Account* account : application.accounts)
    visit(Limit{account->queue, account});
  for (Queue* queue = application.queue; queue != nullptr;
       queue = queue->parent)
    visit(Limit{queue});
}
// The first of them that `accept` takes.
template <typename Accept>
std::optional<Limit> FindLimit(const Application& application,
                               const Accept& accept) {
  std::optional<Limit> found;
  ForEachLimit(application, [&](Limit limit) {
    if (!found.has_value() && accept(limit)) found = limit;
  });
  return found;
}

// Those whose maximum names a type of `size`.
std::vector<Limit> LimitsOn(const Application& application,
                            const Resource& size);

// Whether no limit on running applications can hold it back.
inline bool IsPastCounts(const Application& application) {
  return application.admitted() || !FindLimit(application, [](Limit limit) {
                                      return StartsLeft(limit).has_value();
                                    }).has_value();
}

// Why an ask cannot be placed now. It says both what to tell the user and what
// to park the ask on, and is valid until the partition next changes.
struct Obstacle {
  enum class Kind {
    // A limit on running applications is reached.
    kApplicationCount,
    // A maximum has too little headroom.
    kHeadroom,
    // It has the headroom, or a place for the application, but a reservation
    // claims that.
    kClaimedHeadroom,
    kClaimedStart,
    // The ask fits no node that is open to it.
    kNoNode,
  };

  Kind kind = Kind::kNoNode;
  // Where the limit is, and whose it is if not the queue's own.
  Queue* queue = nullptr;
  Account* account = nullptr;
  // For headroom: the type that is short, and how much of it is left.
  TypeId type = {};
  int64_t headroom = 0;

  // Whose claim it is.
  const Reservation* claimer = nullptr;

  // Whether root's sums could not hold the ask.
  bool IsOverflow() const {
    return kind == Kind::kHeadroom && account == nullptr && queue->is_root();
  }
};

inline Claimant ClaimantOf(const Allocation& ask) {
  return ask.group != nullptr && ask.group->reservation != nullptr &&
                 !ask.group->reservation->planned()
             ? Claimant::kHolder
             : Claimant::kOrdinary;
}

// The first limit that keeps `application` from having `size` more: counts,
// then maximums from the leaf up to below root, then user and group limits.
std::optional<Obstacle> CheckQuota(const Application& application,
                                   const Resource& size, Claimant claimant);

// The same without the maximums of queues.
std::optional<Obstacle> CheckLimits(const Application& application,
                                    const Resource& size);

// The first type in which `size` is more than the limit's headroom.
std::optional<Obstacle> FindShortfall(Limit limit, const Resource& size,
                                      Claimant claimant);
// Whether the sums of `root` could not hold it, which takes replays of
// enormous sizes.
std::optional<Obstacle> CheckOverflow(const Application& application,
                                      const Resource& size);

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_QUOTA_H_
