#include "scheduler/model/quota.h"

namespace berth {
namespace {

std::optional<Obstacle> FindCountLimit(const Application& application) {
  if (application.admitted()) return std::nullopt;
  for (Queue* queue = application.queue; queue != nullptr;
       queue = queue->parent) {
    if (HasAllItsApplications(*queue)) {
      return Obstacle{.kind = Obstacle::Kind::kApplicationCount,
                      .queue = queue};
    }
  }
  for (Account* account : application.accounts) {
    if (HasAllItsApplications(*account)) {
      return Obstacle{.kind = Obstacle::Kind::kApplicationCount,
                      .queue = account->queue,
                      .account = account};
    }
  }
  return std::nullopt;
}

// Against the maximum of `account` if there is one, else that of `queue`.
std::optional<Obstacle> FindShortfall(const Resource& size, Claimant claimant,
                                      Queue& queue,
                                      Account* account = nullptr) {
  const Resource& max = account != nullptr ? *account->max : queue.max();
  if (max.empty()) return std::nullopt;
  for (const auto& [type, wanted] : size) {
    // Unset is not zero: a maximum that omits a type does not limit it.
    if (!max.Find(type).has_value()) continue;
    const int64_t headroom = account != nullptr
                                 ? Headroom(*account, type, claimant)
                                 : Headroom(queue, type, claimant);
    if (wanted > headroom) {
      return Obstacle{.kind = Obstacle::Kind::kHeadroom,
                      .queue = &queue,
                      .account = account,
                      .type = type,
                      .headroom = headroom};
    }
  }
  return std::nullopt;
}

std::optional<Obstacle> FindAccountShortfall(const Application& application,
                                             const Resource& size,
                                             Claimant claimant) {
  for (Account* account : application.accounts) {
    if (auto obstacle = FindShortfall(size, claimant, *account->queue, account))
      return obstacle;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Obstacle> CheckQuota(const Application& application,
                                   const Resource& size, Claimant claimant) {
  if (auto obstacle = FindCountLimit(application)) return obstacle;
  for (Queue* queue = application.queue; !queue->is_root();
       queue = queue->parent) {
    if (auto obstacle = FindShortfall(size, claimant, *queue)) return obstacle;
  }
  return FindAccountShortfall(application, size, claimant);
}

std::optional<Obstacle> CheckLimits(const Application& application,
                                    const Resource& size) {
  if (auto obstacle = FindCountLimit(application)) return obstacle;
  return FindAccountShortfall(application, size, Claimant::kOrdinary);
}

std::optional<Obstacle> CheckRootHeadroom(const Application& application,
                                          const Resource& size,
                                          Claimant claimant) {
  Queue* root = application.queue;
  while (!root->is_root()) root = root->parent;
  return FindShortfall(size, claimant, *root);
}

}  // namespace berth
