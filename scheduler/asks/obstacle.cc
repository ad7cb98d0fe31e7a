#include "scheduler/asks/obstacle.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/quantity.h"

namespace berth {
namespace {

std::optional<Obstacle> FindCountLimit(const Application& application) {
  if (application.started) return std::nullopt;
  const auto reached = [](int64_t running, int64_t max) {
    return max > 0 && running >= max;
  };
  for (Queue* queue = application.queue; queue != nullptr;
       queue = queue->parent) {
    if (reached(queue->running, queue->settings.max_applications)) {
      return Obstacle{.kind = Obstacle::Kind::kApplicationCount,
                      .queue = queue};
    }
  }
  for (Account* account : application.accounts) {
    if (reached(account->running, account->limit->max_applications)) {
      return Obstacle{.kind = Obstacle::Kind::kApplicationCount,
                      .queue = account->queue,
                      .account = account};
    }
  }
  return std::nullopt;
}

// Against the maximum of `account` if there is one, else that of `queue`.
std::optional<Obstacle> FindShortfall(const Resource& size, Queue& queue,
                                      Account* account = nullptr) {
  const Resource& max = account != nullptr ? *account->max : queue.max();
  const Resource& used =
      account != nullptr ? account->allocated : queue.allocated;
  for (const auto& [type, wanted] : size) {
    // Unset is not zero: a maximum that omits a type does not limit it.
    const std::optional<int64_t> limit = max.Find(type);
    if (!limit.has_value()) continue;

    // Replays, resizes and reloads can all leave usage above the maximum.
    const int64_t headroom = std::max<int64_t>(*limit - used.Get(type), 0);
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

std::string Owner(const Obstacle& obstacle) {
  const Account* account = obstacle.account;
  if (account == nullptr) return absl::StrCat("queue ", obstacle.queue->path);
  return absl::StrCat(account->kind == AccountKind::kUser ? "user " : "group ",
                      account->name, " in ", obstacle.queue->path);
}

}  // namespace

std::variant<Node*, Obstacle> TryAsk(const Allocation& ask, NodeIndex& nodes) {
  const Application& application = *ask.application;
  if (auto obstacle = FindCountLimit(application)) return *obstacle;

  Queue* queue = application.queue;
  for (; !queue->is_root(); queue = queue->parent) {
    if (auto obstacle = FindShortfall(ask.size(), *queue)) return *obstacle;
  }
  for (Account* account : application.accounts) {
    if (auto obstacle = FindShortfall(ask.size(), *account->queue, account)) {
      return *obstacle;
    }
  }
  Node* node = nodes.FindNode(*ask.shape);
  if (node == nullptr) return Obstacle{.kind = Obstacle::Kind::kNoNode};

  // With a node that fits, this refuses only while another node is overfull.
  if (auto obstacle = FindShortfall(ask.size(), *queue)) return *obstacle;
  return node;
}

std::string Describe(const Obstacle& obstacle, const Allocation& ask,
                     const TypeTable& types) {
  const Account* account = obstacle.account;
  switch (obstacle.kind) {
    case Obstacle::Kind::kApplicationCount:
      return absl::StrFormat(
          "%s has reached its maximum of %d running applications",
          Owner(obstacle),
          account != nullptr ? account->limit->max_applications
                             : obstacle.queue->settings.max_applications);
    case Obstacle::Kind::kHeadroom: {
      const std::string& type = types.name(obstacle.type);
      const Resource& max =
          account != nullptr ? *account->max : obstacle.queue->max();
      return absl::StrFormat(
          "needs %s %s; %s has %s of its maximum %s left", type,
          FormatQuantity(type, ask.size().Get(obstacle.type)), Owner(obstacle),
          FormatQuantity(type, obstacle.headroom),
          FormatQuantity(type, max.Get(obstacle.type)));
    }
    case Obstacle::Kind::kNoNode:
      break;
  }
  return absl::StrCat("no schedulable node has ",
                      FormatResource(types.Named(ask.size())), " free");
}

}  // namespace berth
