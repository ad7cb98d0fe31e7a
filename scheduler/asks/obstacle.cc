#include "scheduler/asks/obstacle.h"

#include "scheduler/partition.h"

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
std::optional<Obstacle> FindShortfall(const Resource& size, Footing footing,
                                      Queue& queue,
                                      Account* account = nullptr) {
  const Resource& max = account != nullptr ? *account->max : queue.max();
  if (max.empty()) return std::nullopt;
  for (const auto& [type, wanted] : size) {
    // Unset is not zero: a maximum that omits a type does not limit it.
    if (!max.Find(type).has_value()) continue;
    const int64_t headroom = account != nullptr
                                 ? Headroom(*account, type, footing)
                                 : Headroom(queue, type, footing);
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
                                             Footing footing) {
  for (Account* account : application.accounts) {
    if (auto obstacle = FindShortfall(size, footing, *account->queue, account))
      return obstacle;
  }
  return std::nullopt;
}

// Several pinned asks may wait for one node. What victims leave there goes to
// those that they were stopped for.
bool FitsRequiredNode(const Node& node, const Allocation& ask) {
  if (!Fits(node, *ask.shape)) return false;
  const Reservation* own = ask.group->reservation;
  if (own != nullptr && own->waits_until.has_value()) return true;
  const bool rivals =
      !node.reservations.empty() &&
      node.reservations.front()->ground == Ground::kRequiredNode;
  return !rivals ||
         std::ranges::all_of(ask.size(), [&](const Resource::Amount& amount) {
           return node.free.Get(amount.type) - amount.value >=
                  node.promised.Get(amount.type) -
                      node.leaving.Get(amount.type);
         });
}

// The first node that the shim has accepted, else the first that it has not
// refused.
Node* FindVettedNode(NodeIndex& nodes, const Allocation& ask,
                     const Findings& findings) {
  Node* first = nullptr;
  findings.passed.ForEach([&](uint32_t number) {
    Node* node = nodes.NodeNumbered(number);
    if (node != nullptr && !BarsUse(&findings, *node) &&
        nodes.Offers(*node, *ask.shape) &&
        (first == nullptr || TriedBefore(*node, *first))) {
      first = node;
    }
  });
  if (first != nullptr) return first;
  // What a single ask has lacked since, only a node that has grown can give it.
  const Stamp since = ask.group->role == Role::kGang ? 0 : ask.group->unfit_at;
  return nodes.FindNode(*ask.shape, since, [&](const Node& node) {
    return !BarsUse(&findings, node);
  });
}

}  // namespace

std::optional<Obstacle> CheckQuota(const Application& application,
                                   const Resource& size, Footing footing) {
  if (auto obstacle = FindCountLimit(application)) return obstacle;
  for (Queue* queue = application.queue; !queue->is_root();
       queue = queue->parent) {
    if (auto obstacle = FindShortfall(size, footing, *queue)) return obstacle;
  }
  return FindAccountShortfall(application, size, footing);
}

std::optional<Obstacle> CheckLimits(const Application& application,
                                    const Resource& size) {
  if (auto obstacle = FindCountLimit(application)) return obstacle;
  return FindAccountShortfall(application, size, Footing::kOrdinary);
}

std::optional<Obstacle> CheckRootHeadroom(Queue& root, const Resource& size,
                                          Footing footing) {
  return FindShortfall(size, footing, root);
}

Node* FindNodeFor(Partition& partition, const Allocation& ask) {
  Shape& shape = *ask.shape;
  const Findings* findings = partition.vettings.FindingsOf(ask);
  if (shape.pinned()) {
    Node* node = partition.FindNode(shape.terms.required_node);
    return node != nullptr && FitsRequiredNode(*node, ask) &&
                   !BarsUse(findings, *node)
               ? node
               : nullptr;
  }
  if (const Reservation* reservation = ask.group->reservation) {
    for (Node* node : reservation->nodes) {
      if (Fits(*node, shape) && !BarsUse(findings, *node)) return node;
    }
    // If the shim refused another node, the victims would have stopped in vain.
    if (reservation->waits_until.has_value() &&
        partition.shared.offers.predicates)
      return nullptr;
  }
  return findings == nullptr
             ? partition.node_index.FindNode(shape)
             : FindVettedNode(partition.node_index, ask, *findings);
}

std::variant<Node*, Obstacle> TryAsk(Partition& partition,
                                     const Allocation& ask) {
  const Footing footing = FootingOf(ask);
  if (auto obstacle = CheckQuota(*ask.application, ask.size(), footing))
    return *obstacle;
  Node* node = FindNodeFor(partition, ask);
  if (node == nullptr) return Obstacle{.kind = Obstacle::Kind::kNoNode};

  // With a node that fits, root refuses only while another node is overfull. A
  // pinned ask is exempt, as long as the sums can hold it.
  Queue& root = partition.root;
  if (ask.shape->pinned() &&
      !root.allocated.FindOverflow(ask.size()).has_value())
    return node;
  if (auto obstacle = CheckRootHeadroom(root, ask.size(), footing))
    return *obstacle;
  return node;
}

}  // namespace berth
