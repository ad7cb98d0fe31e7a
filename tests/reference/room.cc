#include "tests/reference/room.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "absl/numeric/int128.h"
#include "scheduler/model/gpu_mix.h"
#include "tests/reference/packing.h"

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

bool IsPacked(const Node& node) {
  return node.mix != nullptr && !node.mix->empty();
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
  Resource free = node.room.free().amounts();
  if (const auto found = taken_.find(&node); found != taken_.end())
    free.Subtract(found->second);
  return free;
}

bool Floor::HasRoom(const Node& node, const Allocation& ask) const {
  return ask.size().FitsIn(Free(node)) &&
         ask.shape->selector.Matches(node.attributes);
}

bool Floor::Borrows(const Node& node) const {
  return node.claim != nullptr &&
         MayBorrow(unit_, *node.claim->reservation, now_);
}

Resource Floor::Offered(const Node& node, bool borrows) const {
  Resource room = Free(node);
  for (const Reservation* held : node.reservations) {
    if (held->waits_until) return {};
    room.Subtract(held->size);
  }
  if (node.claim != nullptr && !borrows) {
    Resource kept = node.claim->size.amounts();
    kept.Subtract(node.claim->returning.amounts());
    room.Subtract(kept.Positive());
  }
  return room;
}

bool Floor::Offers(const Node& node, const Allocation& ask,
                   bool borrows) const {
  return node.schedulable && HasRoom(node, ask) &&
         ask.size().FitsIn(Offered(node, borrows));
}

// What the default policy makes of a node, with the members so far on it.
Floor::Rating Floor::Rate(Node& node, const Resource& size) const {
  if (!IsPacked(node)) return {.tier = node.mix != nullptr ? 1U : 0U};
  const Resource taken = taken_.contains(&node) ? taken_.at(&node) : Resource();
  node.room.Take(taken, 0);
  const Rating rating{node.mix->TierOf(node), node.mix->Score(node, size)};
  node.room.Take(taken, 0, -1);
  return rating;
}

std::vector<Node*> Floor::NodesInOrder() const {
  const bool packs =
      partition_.config->node_sort.policy == NodeSortPolicy::kBinPacking;
  std::vector<std::tuple<uint64_t, double, absl::string_view, Node*>> loads;
  for (const auto& [id, node] : partition_.nodes) {
    if (!node->schedulable) continue;
    const double load = Load(partition_, *node, Free(*node));
    loads.emplace_back(Rate(*node, {}).tier,
                       packs || IsPacked(*node) ? -load : load, id, node.get());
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
    left.Add(node->room.leaving().amounts());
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
  const std::vector<Node*> nodes = NodesFor(ask);
  if (nodes.empty()) return nullptr;
  Node* best = nodes.front();
  if (Borrows(*best) || !IsPacked(*best)) return best;
  std::set<uint64_t> tiers;
  for (Node* node : nodes) {
    const Rating rating = Rate(*node, ask.size());
    if (tiers.insert(rating.tier).second &&
        rating.score > Rate(*best, ask.size()).score)
      best = node;
  }
  return best;
}

std::vector<Node*> Floor::NodesFor(const Allocation& ask) const {
  std::vector<Node*> nodes = NodesInOrder();
  std::erase_if(nodes, [&](const Node* node) {
    return !Offers(*node, ask, Borrows(*node));
  });
  // Its own claim, then what it may borrow by the lenders' turns, then the
  // rest.
  std::ranges::stable_sort(nodes, std::less(), [&](const Node* node) {
    if (!Borrows(*node)) return std::pair(2, Turn());
    const Reservation* claimer = node->claim->reservation;
    return std::pair(claimer == unit_.reservation() ? 0 : 1, claimer->turn);
  });
  return nodes;
}

std::optional<std::vector<Node*>> Floor::Place() {
  if (auto nodes = PlaceOneByOne()) return nodes;
  if (!unit_.gang ||
      (unit_.reservation() != nullptr && unit_.planned() == nullptr))
    return std::nullopt;
  taken_.clear();
  return Search();
}

std::optional<std::vector<Node*>> Floor::PlaceOneByOne() {
  std::vector<Node*> nodes(unit_.members.size());
  const Reservation* own = unit_.reservation();
  for (const std::vector<size_t>& kind : KindsOf(partition_, unit_)) {
    for (const size_t i : kind) {
      const Allocation& ask = *unit_.members[i];
      Node* node = unit_.gang && own != nullptr && !own->placements.empty()
                       ? own->placements[i].node
                       : nullptr;
      if (node == nullptr ||
          !(own->planned() ? Offers(*node, ask, /*borrows=*/true)
                           : HasRoom(*node, ask)))
        node = NodeFor(ask);
      if (node == nullptr) return std::nullopt;
      taken_[node].Add(ask.size());
      nodes[i] = node;
    }
  }
  return nodes;
}

std::optional<std::vector<Node*>> Floor::Search() {
  std::vector<Node*> nodes(unit_.members.size());
  Kinds others;
  for (const std::vector<size_t>& kind : KindsOf(partition_, unit_)) {
    const Allocation& ask = *unit_.members[kind[0]];
    if (!ask.shape->pinned()) {
      others.push_back(kind);
      continue;
    }
    for (const size_t i : kind) {
      nodes[i] = NodeFor(ask);
      if (nodes[i] == nullptr) return std::nullopt;
      taken_[nodes[i]].Add(ask.size());
    }
  }
  if (!TryEveryWay(
          unit_, others, [&](const Allocation& ask) { return NodesFor(ask); },
          [&](const Node& node) { return Offered(node, Borrows(node)); },
          nodes))
    return std::nullopt;
  return nodes;
}

}  // namespace berth::reference
