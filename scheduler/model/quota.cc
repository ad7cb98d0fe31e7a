#include "scheduler/model/quota.h"

#include <limits>

namespace berth {
namespace {

std::optional<Obstacle> FindCountLimit(const Application& application) {
  if (application.admitted()) return std::nullopt;
  const auto full = [](Limit limit) {
    return Obstacle{.kind = Obstacle::Kind::kApplicationCount,
                    .queue = limit.queue,
                    .account = limit.account};
  };
  for (Queue* queue = application.queue; queue != nullptr;
       queue = queue->parent) {
    if (StartsLeft({queue}) == 0) return full({queue});
  }
  for (Account* account : application.accounts) {
    if (const Limit limit{account->queue, account}; StartsLeft(limit) == 0)
      return full(limit);
  }
  return std::nullopt;
}

std::optional<Obstacle> FindAccountShortfall(const Application& application,
                                             const Resource& size,
                                             Claimant claimant) {
  for (Account* account : application.accounts) {
    if (auto obstacle =
            FindShortfall({account->queue, account}, size, claimant))
      return obstacle;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Limit> LimitsOn(const Application& application,
                            const Resource& size) {
  std::vector<Limit> limits;
  ForEachLimit(application, [&](Limit limit) {
    if (std::ranges::any_of(size, [&](const Resource::Amount& amount) {
          return MaxOf(limit).Find(amount.type).has_value();
        }))
      limits.push_back(limit);
  });
  return limits;
}

std::optional<Obstacle> FindShortfall(Limit limit, const Resource& size,
                                      Claimant claimant) {
  const Resource& max = MaxOf(limit);
  if (max.empty()) return std::nullopt;
  for (const auto& [type, wanted] : size) {
    // Unset is not zero: a maximum that omits a type does not limit it.
    if (!max.Find(type).has_value()) continue;
    const int64_t headroom = Headroom(limit, type, claimant);
    if (wanted > headroom) {
      return Obstacle{.kind = Obstacle::Kind::kHeadroom,
                      .queue = limit.queue,
                      .account = limit.account,
                      .type = type,
                      .headroom = headroom};
    }
  }
  return std::nullopt;
}

std::optional<Obstacle> CheckQuota(const Application& application,
                                   const Resource& size, Claimant claimant) {
  if (auto obstacle = FindCountLimit(application)) return obstacle;
  for (Queue* queue = application.queue; !queue->is_root();
       queue = queue->parent) {
    if (auto obstacle = FindShortfall({queue}, size, claimant)) return obstacle;
  }
  return FindAccountShortfall(application, size, claimant);
}

std::optional<Obstacle> CheckLimits(const Application& application,
                                    const Resource& size) {
  if (auto obstacle = FindCountLimit(application)) return obstacle;
  return FindAccountShortfall(application, size, Claimant::kOrdinary);
}

std::optional<Obstacle> CheckOverflow(const Application& application,
                                      const Resource& size) {
  Queue* root = application.queue;
  while (!root->is_root()) root = root->parent;
  const std::optional<TypeId> type = root->allocated.FindOverflow(size);
  if (!type.has_value()) return std::nullopt;
  return Obstacle{.kind = Obstacle::Kind::kHeadroom,
                  .queue = root,
                  .type = *type,
                  .headroom = std::numeric_limits<int64_t>::max() -
                              root->allocated.Get(*type)};
}

}  // namespace berth
