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

bool MayBorrow(const Unit& unit, const Reservation& claimer, absl::Time now) {
  return &claimer == unit.reservation() ||
         now + absl::Seconds(unit.estimate) <=
             absl::FromUnixSeconds(claimer.booking.horizon) ||
         YieldsTo(unit, claimer.group->first());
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
                  holder ? Resource() : account->promised, account->leaving);
  });
}

bool WithinQuota(const Application& application, const Resource& size,
                 bool holder) {
  for (const Queue* queue = application.queue; !queue->is_root();
       queue = queue->parent) {
    if (!Within(size, *queue->own_max, queue->allocated,
                holder ? Resource() : queue->promised, queue->leaving))
      return false;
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

bool Floor::Offers(const Node& node, const Allocation& ask,
                   bool borrows) const {
  Resource room = Free(node);
  for (const Reservation* held : node.reservations) {
    if (held->waits_until) return false;
    room.Subtract(held->size);
  }
  if (node.claim != nullptr && !borrows) {
    Resource kept = node.claim->size;
    kept.Subtract(node.claim->returning);
    room.Subtract(kept.Positive());
  }
  return node.schedulable && HasRoom(node, ask) && ask.size().FitsIn(room);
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

  if (own != nullptr && !own->planned()) {
    for (Node* node : NodesOf(own->placements)) {
      if (HasRoom(*node, ask)) return node;
    }
  }
  // Sorting is in vain for an ask that has room nowhere, and most that wait do
  // not.
  if (std::ranges::none_of(partition_.nodes, [&](const auto& entry) {
        return HasRoom(*entry.second, ask);
      }))
    return nullptr;
  // Its own claim, then what it may borrow by the lenders' turns, then the
  // rest.
  Node* best = nullptr;
  std::optional<std::pair<int, Turn>> least;
  for (Node* node : NodesInOrder()) {
    const Reservation* claimer =
        node->claim ? node->claim->reservation : nullptr;
    const bool borrows = claimer != nullptr && MayBorrow(unit_, *claimer, now_);
    const std::pair rank(borrows ? (claimer == own ? 0 : 1) : 2,
                         borrows ? claimer->turn : Turn());
    if ((!least || rank < *least) && Offers(*node, ask, borrows)) {
      best = node;
      least = rank;
    }
  }
  return best;
}

std::optional<std::vector<Node*>> Floor::Place() {
  std::vector<Node*> nodes;
  for (const Allocation* ask : unit_.members) {
    const Reservation* own = unit_.reservation();
    Node* node = unit_.gang && own != nullptr && !own->placements.empty()
                     ? own->placements[nodes.size()].node
                     : nullptr;
    if (node == nullptr ||
        !(own->planned() ? Offers(*node, *ask, /*borrows=*/true)
                         : HasRoom(*node, *ask)))
      node = NodeFor(*ask);
    if (node == nullptr) return std::nullopt;
    taken_[node].Add(ask->size());
    nodes.push_back(node);
  }
  return nodes;
}

}  // namespace berth::reference
