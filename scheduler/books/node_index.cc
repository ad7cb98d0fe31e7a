
#include "scheduler/books/node_index.h"

#include <functional>

namespace berth {
namespace {

// More than the load of any node that has room.
constexpr double kBackoffPenalty = 1024;

// Σ weight × (1 − free ÷ capacity) ÷ Σ weight.
double Load(const Node& node) {
  double used = 0;
  double weights = 0;
  for (const auto& [type, weight, capacity] : node.weights) {
    used += weight *
            (1 - static_cast<double>(node.room.free().Get(type)) / capacity);
    weights += weight;
  }
  const double load = weights == 0 ? 0 : used / weights;
  // Weights near the largest double can give ∞ ÷ ∞, which has no order.
  return load == load ? load : 0;
}

// For a node in the first tree.
bool Admits(const Node& node, const Shape& shape) {
  return Fits(node, shape) && (!node.open_above.has_value() ||
                               shape.terms.priority > *node.open_above);
}

Node* FirstWithBit(Node* at, size_t bit) {
  if (at == nullptr || !at->hook.below.fits[bit]) return nullptr;
  for (;;) {
    Node* left = at->hook.left;
    if (left != nullptr && left->hook.below.fits[bit]) {
      at = left;
    } else if (at->hook.own.fits[bit]) {
      return at;
    } else {
      at = at->hook.right;
    }
  }
}

// Makes the bit of `shape` true below `at`, and returns whether it is set
// there. It may be left over from another shape.
bool FillInBit(Node* at, const Shape& shape, size_t bit) {
  if (at == nullptr) return false;
  auto& hook = at->hook;
  if (!hook.below.fits[bit] && !shape.sketch.FitsIn(hook.below.room))
    return false;
  const bool left = FillInBit(hook.left, shape, bit);
  const bool own = Admits(*at, shape);
  const bool right = FillInBit(hook.right, shape, bit);
  hook.own.fits.Set(bit, own);
  hook.below.fits.Set(bit, left || own || right);
  return left || own || right;
}

Node* FirstWithRoom(Node* at, const Shape& shape, int64_t& steps) {
  for (; at != nullptr && shape.sketch.FitsIn(at->hook.below.room);
       at = at->hook.right) {
    ++steps;
    if (Node* found = FirstWithRoom(at->hook.left, shape, steps)) return found;
    if (shape.sketch.FitsIn(at->hook.own.room) && Admits(*at, shape)) return at;
  }
  return nullptr;
}

template <typename T, typename Accept>
T* FirstAccepted(T* at, const Sketch& size, Stamp since, const Accept& accept) {
  const auto offers = [&](const Supply& supply) {
    return supply.grown_at > since && size.FitsIn(supply.room);
  };
  for (; at != nullptr && offers(at->hook.below); at = at->hook.right) {
    if (T* found = FirstAccepted(at->hook.left, size, since, accept))
      return found;
    if (offers(at->hook.own) && accept(*at)) return at;
  }
  return nullptr;
}

// Any node will do, so unlike FirstAccepted() it looks at the nearest first.
template <typename T>
bool MayFitBelow(const T* at, const Sketch& size, Stamp since) {
  const auto offers = [&](const Supply& supply) {
    return supply.grown_at > since && size.FitsIn(supply.room);
  };
  return at != nullptr && offers(at->hook.below) &&
         (offers(at->hook.own) || MayFitBelow(at->hook.left, size, since) ||
          MayFitBelow(at->hook.right, size, since));
}

// Σ max(0, ask − free) ÷ ask, where `free` gives the room of a type.
template <typename Free>
double Shortfall(const Resource& size, const Free& free) {
  double sum = 0;
  for (const auto& [type, amount] : size) {
    const auto wanted = static_cast<double>(amount);
    sum += std::max(0.0, wanted - free(type)) / wanted;
  }
  return sum;
}

// Branch and bound: no node of a subtree has more free than its summary.
class SmallestShortfall {
 public:
  SmallestShortfall(const Shape& shape,
                    absl::FunctionRef<bool(const Node&)> accept)
      : shape_(shape), accept_(accept) {}

  Node* Below(Node* root) {
    Visit(root, Bound(root), nullptr);
    return best_;
  }

 private:
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();

  double Bound(const Node* at) const {
    if (at == nullptr) return kInfinity;
    return Shortfall(shape_.size, [&](TypeId type) {
      return at->hook.below.room.AtMost(type);
    });
  }

  // All of the subtree comes after `fence`, if there is one.
  void Visit(Node* at, double bound, const Node* fence) {
    if (at == nullptr || bound > least_) return;
    if (bound == least_ && fence != nullptr && !TriedBefore(*fence, *best_))
      return;

    Consider(*at);
    const double left = Bound(at->hook.left);
    const double right = Bound(at->hook.right);
    if (left <= right) Visit(at->hook.left, left, fence);
    Visit(at->hook.right, right, at);
    if (left > right) Visit(at->hook.left, left, fence);
  }

  void Consider(Node& node) {
    const double shortfall = Shortfall(shape_.size, [&](TypeId type) {
      return static_cast<double>(node.room.free().Get(type));
    });
    if ((shortfall < least_ ||
         (shortfall == least_ && TriedBefore(node, *best_))) &&
        node.reservable() && Covers(node, shape_) && accept_(node)) {
      best_ = &node;
      least_ = shortfall;
    }
  }

  const Shape& shape_;
  absl::FunctionRef<bool(const Node&)> accept_;
  Node* best_ = nullptr;
  double least_ = kInfinity;
};

}  // namespace

void NodeIndex::Add(Node& node) {
  node.id_prefix = PrefixOf(node.id);
  node.number = numbering_.Add(node);
}

void NodeIndex::Reweigh(Node& node) {
  node.weights.clear();
  // In name order, so that the sum rounds the same whatever the type ids.
  for (const auto& [name, weight] : sort_.weights) {
    const std::optional<TypeId> type = types_.Find(name);
    const int64_t capacity = type.has_value() ? node.capacity->Get(*type) : 0;
    if (weight > 0 && capacity > 0) {
      node.weights.push_back({.type = *type,
                              .weight = weight,
                              .capacity = static_cast<double>(capacity)});
    }
  }
  NoteOtherTerms(node);
}

void NodeIndex::NoteOtherTerms(Node& node) {
  node.empty.node = &node;
  if (!std::exchange(node.empty.stale, true))
    stale_empty_.push_back(&node.empty);
  NoteGrowth(node);
}

void NodeIndex::NoteGrowth(Node& node) {
  node.grown_at = clock_.Advance();
  node.roomier = true;
  Reorder(node);
}

void NodeIndex::On(NodeRemoved change) {
  Node& node = change.node;
  tree();
  reservable();
  if (node.hook.linked()) tree_.Erase(node);
  if (node.empty.hook.linked()) reservable_.Erase(node.empty);
  numbering_.Remove(node.number);
}

void NodeIndex::Learn(const Shape& shape) {
  FillInBit(tree().root(), shape, *shape.bit);
  has_new_bits_ = true;
}

Node* NodeIndex::FindNode(Shape& shape) {
  Node* root = tree().root();
  if (root == nullptr) return nullptr;
  // The first node is the least loaded or the most, and mostly will do.
  if (Node* first = tree_.first(); Admits(*first, shape)) return first;
  if (shape.bit.has_value()) return FirstWithBit(root, *shape.bit);
  int64_t steps = 0;
  Node* node = FirstWithRoom(root, shape, steps);
  shape.waste += std::max<int64_t>(steps - int64_t{2} * root->hook.height, 0);
  return node;
}

Node* NodeIndex::FindNode(const Shape& shape, Stamp since,
                          absl::FunctionRef<bool(const Node&)> accept) {
  return FirstAccepted(
      tree().root(), shape.sketch, since,
      [&](const Node& node) { return Admits(node, shape) && accept(node); });
}

bool NodeIndex::Offers(const Node& node, const Shape& shape) {
  tree();
  return node.hook.linked() && Admits(node, shape);
}

Node* NodeIndex::FindReservable(const Shape& shape,
                                absl::FunctionRef<bool(const Node&)> accept) {
  const EmptyNode* found =
      FirstAccepted(reservable().root(), shape.sketch, /*since=*/0,
                    [&](const EmptyNode& empty) {
                      return Covers(*empty.node, shape) && accept(*empty.node);
                    });
  return found == nullptr ? nullptr : found->node;
}

Node* NodeIndex::FindNodeToReserve(
    const Shape& shape, absl::FunctionRef<bool(const Node&)> accept) {
  const bool may_find = shape.bit.has_value()
                            ? FittingShapes(Room::kReservable)[*shape.bit]
                            : MayFit(Room::kReservable, shape.sketch, 0);
  return may_find ? SmallestShortfall(shape, accept).Below(tree().root())
                  : nullptr;
}

ShapeBits NodeIndex::FittingShapes(Room room) {
  const auto fits = [](const auto* root) {
    return root == nullptr ? ShapeBits() : root->hook.below.fits;
  };
  return room == Room::kFree ? fits(tree().root()) : fits(reservable().root());
}

ShapeBits NodeIndex::CoveredShapes(const Node& node) {
  ShapeBits covered = fit_table_.Fitting(*node.capacity);
  (covered & fit_table_.selective()).ForEach([&](size_t bit) {
    const Shape* shape = shapes_.bit_holders()[bit];
    covered.Set(bit, shape != nullptr && Matches(node, *shape));
  });
  return covered;
}

bool NodeIndex::MayFit(Room room, const Sketch& size, Stamp since) {
  return room == Room::kFree ? MayFitBelow(tree().root(), size, since)
                             : MayFitBelow(reservable().root(), size, since);
}

void NodeIndex::RefreshStale() {
  for (Node* node : stale_) Refresh(*node);
  stale_.clear();
}

const SummaryTree<EmptyNode, Supply>& NodeIndex::reservable() {
  if (std::exchange(has_new_bits_, false))
    reservable_.ChangeAll([&](EmptyNode& empty) {
      empty.hook.own.fits = CoveredShapes(*empty.node);
    });
  for (EmptyNode* empty : stale_empty_) Refresh(*empty);
  stale_empty_.clear();
  return reservable_;
}

void NodeIndex::Refresh(Node& node) {
  node.stale = false;

  if (!node.schedulable ||
      (!node.reservations.empty() && !node.open_above.has_value())) {
    if (node.hook.linked()) tree_.Erase(node);
    return;
  }

  Supply supply{.room = node.room.Summary(),
                .fits = fit_table_.Fitting(node.room.free()),
                .grown_at = node.grown_at};
  if (!std::exchange(node.roomier, false)) {
    supply.fits &= node.hook.own.fits;
  } else {
    (supply.fits &
     (node.open_above.has_value() ? supply.fits : fit_table_.selective()))
        .ForEach([&](size_t bit) {
          const Shape* shape = shapes_.bit_holders()[bit];
          supply.fits.Set(bit, shape != nullptr && Admits(node, *shape));
        });
  }
  node.order =
      sort_.policy == NodeSortPolicy::kBinPacking ? -Load(node) : Load(node);
  if (node.backed_off) node.order += kBackoffPenalty;
  tree_.Put(node, supply,
            [](const Node& a, const Node& b) { return TriedBefore(a, b); });
}

void NodeIndex::Refresh(EmptyNode& empty) {
  empty.stale = false;
  const Node& node = *empty.node;
  if (!node.reservable()) {
    if (empty.hook.linked()) reservable_.Erase(empty);
    return;
  }
  reservable_.Put(empty,
                  {.room = Sketch(*node.capacity),
                   .fits = CoveredShapes(node),
                   .grown_at = node.grown_at},
                  [](const EmptyNode& a, const EmptyNode& b) {
                    return std::tie(a.node->id_prefix, a.node->id) <
                           std::tie(b.node->id_prefix, b.node->id);
                  });
}

ShapeBits ShapeFitTable::Fitting(const Resource& room) {
  if (bits_version_ != shapes_.bits_version()) Rebuild();
  ShapeBits fitting = all_;
  for (const Ladder& ladder : ladders_) {
    const auto above =
        std::ranges::upper_bound(ladder.amounts, room.Get(ladder.type));
    fitting &= ladder.within[above - ladder.amounts.begin()];
  }
  return fitting;
}

void ShapeFitTable::Rebuild() {
  bits_version_ = shapes_.bits_version();
  all_ = selective_ = {};
  std::vector<std::tuple<TypeId, int64_t, size_t>> wants;
  for (size_t bit = 0; bit < shapes_.bits_used(); ++bit) {
    const Shape* shape = shapes_.bit_holders()[bit];
    if (shape == nullptr) continue;
    all_.Set(bit);
    selective_.Set(bit, !shape->selector.empty());
    for (const auto& [type, amount] : shape->size)
      wants.emplace_back(type, amount, bit);
  }

  // From the largest amount down, each rung leaves out more shapes.
  std::ranges::sort(wants, std::greater());
  ladders_.clear();
  for (const auto& [type, amount, bit] : wants) {
    if (ladders_.empty() || ladders_.back().type != type)
      ladders_.push_back({.type = type, .within = {all_}});
    Ladder& ladder = ladders_.back();
    if (ladder.amounts.empty() || ladder.amounts.back() != amount) {
      ladder.amounts.push_back(amount);
      ladder.within.push_back(ladder.within.back());
    }
    ladder.within.back().Set(bit, false);
  }
  for (Ladder& ladder : ladders_) {
    std::ranges::reverse(ladder.amounts);
    std::ranges::reverse(ladder.within);
  }
}

}  // namespace berth
