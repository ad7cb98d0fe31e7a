#include "tests/reference/room.h"

#include <algorithm>
#include <tuple>

#include "absl/numeric/int128.h"

namespace berth::reference {
namespace {

bool Within(const Resource& size, const Resource& max, const Resource& used,
            const Resource& promised, const Resource& leaving) {
  return std::ranges::all_of(size, [&](const Resource::Amount& amount) {
    const TypeId type = amount.type;
    const int64_t kept =
        std::max<int64_t>(promised.Get(type) - leaving.Get(type), 0);
    return !max.Find(type) ||
           absl::int128(used.Get(type)) + kept + amount.value <= max.Get(type);
  });
}

double Load(const Partition& partition, const Node& node,
            const Resource& free) {
  double sum = 0;
  double weights = 0;
  for (const auto& [name, weight] : partition.config->node_sort.weights) {
    const std::optional<TypeId> type = partition.types.Find(name);
    if (!type || weight <= 0 || node.capacity->Get(*type) <= 0) continue;
    sum += weight * (1 - static_cast<double>(free.Get(*type)) /
                             static_cast<double>(node.capacity->Get(*type)));
    weights += weight;
  }
  return weights == 0 ? 0 : sum / weights;
}

}  // namespace

std::vector<Node*> NodesOf(const std::vector<Placement>& placements) {
  std::vector<Node*> nodes(placements.size());
  std::ranges::transform(placements, nodes.begin(), &Placement::node);
  return nodes;
}

std::vector<Placement> On(const std::vector<Node*>& nodes) {
  std::vector<Placement> placements(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) placements[i].node = nodes[i];
  return placements;
}

bool WithinMaximum(const Queue& queue, const Resource& size, bool holder) {
  return Within(size, queue.max(), queue.allocated,
                holder ? Resource() : queue.promised, queue.leaving);
}

bool WithinLimits(const Application& application, const Resource& size,
                  bool holder) {
  const auto may_start = [&](int64_t running, int64_t max) {
    return application.admitted() || max == 0 || running < max;
  };
  for (const Queue* queue = application.queue; queue != nullptr;
       queue = queue->parent) {
    if (!may_start(queue->running, queue->settings.max_applications))
      return false;
  }
  return std::ranges::all_of(application.accounts, [&](const Account* account) {
    return may_start(account->running, account->limit->max_applications) &&
           Within(size, *account->max, account->allocated,
                  holder ? Resource() : account->promised, {});
  });
}

bool WithinQuota(const Application& application, const Resource& size,
                 bool holder) {
  for (const Queue* queue = application.queue; !queue->is_root();
       queue = queue->parent) {
    if (!WithinMaximum(*queue, size, holder)) return false;
  }
  return WithinLimits(application, size, holder);
}

bool CapacityCovers(const Node& node, const Allocation& ask) {
  return ask.size().FitsIn(*node.capacity) &&
         ask.shape->selector.Matches(node.attributes);
}

Resource Floor::Free(const Node& node) const {
  Resource free = node.room.free();
  if (const auto found = taken_.find(&node); found != taken_.end())
    free.Subtract(found->second);
  return free;
}

bool Floor::HasRoom(const Node& node, const Allocation& ask) const {
  return ask.size().FitsIn(Free(node)) &&
         ask.shape->selector.Matches(node.attributes);
}

std::vector<Node*> Floor::NodesInOrder() const {
  const double sign =
      partition_.config->node_sort.policy == NodeSortPolicy::kFair ? 1 : -1;
  std::vector<std::tuple<double, absl::string_view, Node*>> loads;
  for (const auto& [id, node] : partition_.nodes) {
    if (node->schedulable)
      loads.emplace_back(sign * Load(partition_, *node, Free(*node)), id,
                         node.get());
  }
  std::ranges::sort(loads);
  std::vector<Node*> nodes;
  nodes.reserve(loads.size());
  for (const auto& entry : loads) nodes.push_back(std::get<Node*>(entry));
  return nodes;
}

Node* Floor::NodeFor(const Allocation& ask) const {
  const Reservation* own = unit_.reservation();
  if (ask.shape->pinned()) {
    Node* node = partition_.FindNode(ask.shape->terms.required_node);
    if (node == nullptr || !HasRoom(*node, ask)) return nullptr;
    if (own != nullptr && own->waits_until) return node;
    Resource left = Free(*node);
    left.Add(node->room.leaving());
    for (const Reservation* rival : node->reservations) {
      if (rival->reason == ReservationReason::kRequiredNode &&
          rival->waits_until)
        left.Subtract(rival->size);
    }
    return ask.size().FitsIn(left) ? node : nullptr;
  }

  for (Node* node :
       own != nullptr ? NodesOf(own->placements) : std::vector<Node*>()) {
    if (HasRoom(*node, ask)) return node;
  }
  const auto is_open = [&](const Node& node) {
    return std::ranges::all_of(node.reservations, [&](const Reservation* held) {
      return held->reason == ReservationReason::kOvertaken &&
             ask.traits.priority > held->group->first().traits.priority;
    });
  };
  // Sorting is in vain for an ask that has room nowhere, and most that wait do
  // not.
  if (std::ranges::none_of(partition_.nodes, [&](const auto& entry) {
        return HasRoom(*entry.second, ask);
      }))
    return nullptr;
  for (Node* node : NodesInOrder()) {
    if (is_open(*node) && HasRoom(*node, ask)) return node;
  }
  return nullptr;
}

std::optional<std::vector<Node*>> Floor::Place() {
  std::vector<Node*> nodes;
  for (const Allocation* ask : unit_.members) {
    Node* node = unit_.gang && unit_.reservation() != nullptr
                     ? NodesOf(unit_.reservation()->placements)[nodes.size()]
                     : nullptr;
    if (node == nullptr || !HasRoom(*node, *ask)) node = NodeFor(*ask);
    if (node == nullptr) return std::nullopt;
    taken_[node].Add(ask->size());
    nodes.push_back(node);
  }
  return nodes;
}

std::optional<std::vector<Node*>> Floor::Reserve() {
  std::vector<Node*> nodes;
  for (const Allocation* ask : unit_.members) {
    Node* best = nullptr;
    double least = 0;
    for (Node* node : NodesInOrder()) {
      Resource sum = taken_[node];
      sum.Add(ask->size());
      if (!node->reservations.empty() || !CapacityCovers(*node, *ask) ||
          !sum.FitsIn(*node->capacity) ||
          (ask->shape->pinned() &&
           ask->shape->terms.required_node != node->id)) {
        continue;
      }
      double shortfall = 0;
      for (const auto& [type, amount] : ask->size()) {
        const auto wanted = static_cast<double>(amount);
        shortfall +=
            std::max(0.0, wanted - static_cast<double>(Free(*node).Get(type))) /
            wanted;
      }
      if (best == nullptr || shortfall < least)
        std::tie(best, least) = std::pair(node, shortfall);
    }
    if (best == nullptr) return std::nullopt;
    taken_[best].Add(ask->size());
    nodes.push_back(best);
  }
  return nodes;
}

}  // namespace berth::reference
