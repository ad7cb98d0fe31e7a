
#include "scheduler/books/node_index.h"

#include <functional>
#include <memory>

#include "scheduler/model/gpu_mix.h"

namespace berth {
namespace {

// Nodes without GPUs to pack are in tier 0. Those with some are in the next
// until their mix has tiers of its own, which are all higher.
constexpr uint64_t kUnpackedTier = 1;
constexpr uint64_t kBackedOffTier = uint64_t{1} << 63;

bool IsPacked(const Node& node) {
  return node.mix != nullptr && !node.mix->empty();
}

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

bool IsLent(const Node& node, const Lenders& lenders) {
  return node.claim != nullptr &&
         std::ranges::count(lenders, node.claim->reservation) > 0;
}

// These are for an open node.
bool Admits(const Node& node, const Shape& shape) {
  return Fits(node, shape) &&
         (!node.reserved() || SpareRoom(node).Fits(shape.size));
}
bool Lends(const Node& node, const Shape& shape) {
  return Fits(node, shape) &&
         (node.reservations.empty() || LendableRoom(node).Fits(shape.size));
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
  for (; at != nullptr && at->hook.below.MayOffer(shape.sketch, shape.mask());
       at = at->hook.right) {
    ++steps;
    if (Node* found = FirstWithRoom(at->hook.left, shape, steps)) return found;
    if (at->hook.own.MayOffer(shape.sketch, shape.mask()) && Admits(*at, shape))
      return at;
  }
  return nullptr;
}

// Scores the first node with room in each tier, and keeps the best. The cost
// grows with the number of tiers, which that of nodes hardly changes.
class TierSearch {
 public:
  // `first` is the first node with room.
  TierSearch(Shape& shape, Node& first) : shape_(shape) { Score(first); }

  // No tier below `at` is above `highest`.
  void Visit(Node* at, uint64_t highest) {
    for (; at != nullptr && highest > passed_ && MayFit(at->hook.below);
         at = at->hook.right) {
      Visit(at->hook.left, std::min(at->tier, highest));
      if (at->tier > highest) return;
      if (at->tier <= passed_) continue;
      if (MayFit(at->hook.own) && Admits(*at, shape_)) {
        Score(*at);
      } else {
        ++shape_.waste;
      }
    }
  }

  Node* best() const { return best_; }

 private:
  bool MayFit(const Supply& supply) const {
    return shape_.bit.has_value()
               ? supply.fits[*shape_.bit]
               : supply.MayOffer(shape_.sketch, shape_.mask());
  }

  void Score(Node& node) {
    passed_ = node.tier;
    const double score = node.mix->Score(node, shape_.size);
    if (best_ != nullptr && score <= best_score_) return;
    best_ = &node;
    best_score_ = score;
  }

  Shape& shape_;
  uint64_t passed_ = 0;
  Node* best_ = nullptr;
  double best_score_ = 0;
};

template <typename T, typename Accept>
T* FirstAccepted(const SummaryTree<T, Supply>& tree, const Shape& shape,
                 Stamp since, const Accept& accept) {
  T* found = nullptr;
  tree.AllWhere(
      [&](const Supply& supply) {
        return supply.MayOffer(shape.sketch, shape.mask(), since);
      },
      [&](T& element) {
        if (accept(element)) found = &element;
        return found == nullptr;
      });
  return found;
}

// Any node will do, so unlike FirstAccepted() it looks at the nearest first.
bool MayFitBelow(const Node* at, const LeastSizes& size, SelectorMask among,
                 Stamp since) {
  return at != nullptr && at->hook.below.MayOffer(size, among, since) &&
         (at->hook.own.MayOffer(size, among, since) ||
          MayFitBelow(at->hook.left, size, among, since) ||
          MayFitBelow(at->hook.right, size, among, since));
}

}  // namespace

void NodeIndex::Add(Node& node) {
  node.id_prefix = PrefixOf(node.id);
  node.number = numbering_.Add(node);
}

void NodeIndex::Reweigh(Node& node) {
  node.slots = shapes_.selectors().MaskOf(node.attributes);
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
  if (node.hook.linked()) tree_.Erase(node);
  Uncount(node);
  numbering_.Remove(node.number);
}

void NodeIndex::Learn(const Shape& shape) {
  effort_ += static_cast<int64_t>(numbering_.size());
  FillInBit(tree().root(), shape, *shape.bit);
  for (Reservation* claimer : claimers_) {
    claimer->nodes.ChangeAll([&](NodeClaim& claim) {
      claim.hook.own.fits.Set(*shape.bit, Lends(*claim.node, shape));
    });
  }
}

void NodeIndex::Learn(const SelectorSlots::Change& change) {
  effort_ += static_cast<int64_t>(numbering_.size());
  tree();
  numbering_.ForEach(
      [&](Node& node) { node.slots = change.Of(node.slots, node.attributes); });
  tree_.ChangeAll([](Node& node) { node.hook.own.slots = node.slots; });
  for (Reservation* claimer : claimers_)
    claimer->nodes.ChangeAll(
        [](NodeClaim& claim) { claim.hook.own.slots = claim.node->slots; });
}

void NodeIndex::AddClaimer(Reservation& reservation) {
  claimers_.insert(std::ranges::upper_bound(claimers_, reservation.turn,
                                            std::less(), &Reservation::turn),
                   &reservation);
}

void NodeIndex::RemoveClaimer(Reservation& reservation) {
  std::erase(claimers_, &reservation);
  while (NodeClaim* claim = reservation.nodes.first())
    reservation.nodes.Erase(*claim);
}

Node* NodeIndex::FindNode(Shape& shape) {
  Node* first = FindFirst(shape);
  if (first == nullptr || !IsPacked(*first) || first->backed_off) return first;
  TierSearch search(shape, *first);
  search.Visit(tree_.root(), kBackedOffTier - 1);
  return search.best();
}

Node* NodeIndex::FindFirst(Shape& shape) {
  Node* first = tree().first();
  if (first == nullptr) return nullptr;
  // The first node is the least loaded or the most, and mostly will do. The
  // next ask then mostly gets the second.
  if (Admits(*first, shape)) {
    if (const Node* second = SummaryTree<Node, Supply>::Next(*first))
      Prefetch(*second);
    return first;
  }
  Node* root = tree_.root();
  if (shape.bit.has_value()) return FirstWithBit(root, *shape.bit);
  int64_t steps = 0;
  Node* node = FirstWithRoom(root, shape, steps);
  const int64_t waste =
      std::max<int64_t>(steps - int64_t{2} * root->hook.height, 0);
  shape.waste += waste;
  if (shape.shared_selector != nullptr) shape.shared_selector->waste += waste;
  effort_ += waste;
  return node;
}

Node* NodeIndex::FindNode(const Shape& shape, Stamp since,
                          absl::FunctionRef<bool(const Node&)> accept) {
  return FirstAccepted(tree(), shape, since, [&](const Node& node) {
    return Admits(node, shape) && accept(node);
  });
}

bool NodeIndex::FirstOffers(const Shape& shape, Stamp since) {
  const Node* first = tree().first();
  return first != nullptr && first->grown_at > since && Admits(*first, shape);
}

Node* NodeIndex::FindLent(const Shape& shape, const Lenders& lenders,
                          absl::FunctionRef<bool(const Node&)> accept) {
  tree();
  for (const Reservation* lender : lenders) {
    const NodeClaim* found = FirstAccepted(
        lender->nodes, shape, /*since=*/0, [&](const NodeClaim& claim) {
          return Lends(*claim.node, shape) && accept(*claim.node);
        });
    if (found != nullptr) return found->node;
  }
  return nullptr;
}

bool NodeIndex::Offers(const Node& node, const Shape& shape,
                       const Lenders& lenders) {
  return IsOpen(node) &&
         (IsLent(node, lenders) ? Lends(node, shape) : Admits(node, shape));
}

Room NodeIndex::RoomOffered(const Node& node, const Lenders& lenders) {
  if (!IsOpen(node)) return Room(node.devices);
  return IsLent(node, lenders) ? LendableRoom(node) : SpareRoom(node);
}

Placement NodeIndex::PlacementOn(Node& node, const Shape& shape,
                                 const Lenders& lenders, DeviceSet preferred) {
  if (node.devices.empty()) return {&node};
  return {&node, RoomOffered(node, lenders).Choose(shape.size, preferred)};
}

ShapeBits NodeIndex::CoveredShapes(const Node& node) {
  return ShapesFitting(node, *node.capacity);
}

ShapeBits NodeIndex::ShapesFitting(const Node& node, const Resource& room) {
  ShapeBits fitting = fit_table_.Fitting(room);
  (fitting & fit_table_.selective()).ForEach([&](size_t bit) {
    const Shape* shape = shapes_.bit_holders()[bit];
    fitting.Set(bit, shape != nullptr && Matches(node, *shape));
  });
  return fitting;
}

bool NodeIndex::MayFit(const LeastSizes& size, SelectorMask among,
                       Stamp since) {
  const Node* first = tree().first();
  return first != nullptr && (first->hook.own.MayOffer(size, among, since) ||
                              MayFitBelow(tree_.root(), size, among, since));
}

bool NodeIndex::FitsGrown(const Shape& shape, Stamp since) {
  const auto any = [](const Node& /*node*/) { return true; };
  return FirstOffers(shape, since) || FindNode(shape, since, any) != nullptr;
}

void NodeIndex::RefreshStale() {
  for (Node* node : stale_) Refresh(*node);
  stale_.clear();
}

void NodeIndex::Uncount(Node& node) {
  free_.Subtract(node.counted_free);
  if (node.counted_idle != nullptr) idle_.Subtract(*node.counted_idle);
}

void NodeIndex::Refresh(Node& node) {
  node.stale = false;
  const bool open = IsOpen(node);
  Uncount(node);
  node.counted_free =
      node.schedulable ? node.room.free().amounts().Positive() : Resource();
  free_.Add(node.counted_free);
  // The most that one ask could have of the spare room.
  const Resource* spare = &node.counted_free;
  std::optional<Resource> reduced;
  if (node.reserved()) {
    const Room room = open ? SpareRoom(node) : Room();
    spare = &reduced.emplace(room.Largest());
    if (node.counted_idle == nullptr)
      node.counted_idle = std::make_unique<Resource>();
    *node.counted_idle = node.counted_free;
    node.counted_idle->Subtract(room.amounts());
    idle_.Add(*node.counted_idle);
  } else {
    node.counted_idle.reset();
    if (!node.devices.empty())
      spare = &reduced.emplace(node.room.free().Largest());
  }

  NodeClaim* claim = node.claim.get();
  if (!open) {
    if (node.hook.linked()) tree_.Erase(node);
    if (claim != nullptr && claim->hook.linked())
      claim->reservation->nodes.Erase(*claim);
    return;
  }
  const bool packed = IsPacked(node);
  node.tier = packed                ? node.mix->TierOf(node)
              : node.mix != nullptr ? kUnpackedTier
                                    : 0;
  if (node.backed_off) node.tier |= kBackedOffTier;
  node.order = packed || sort_.policy == NodeSortPolicy::kBinPacking
                   ? -Load(node)
                   : Load(node);
  // Less room fits no shape that did not fit before, which spares the
  // selectors.
  const ShapeBits fits = std::exchange(node.roomier, false)
                             ? ShapesFitting(node, *spare)
                             : fit_table_.Fitting(*spare) & node.hook.own.fits;
  tree_.Put(node,
            {.room = Sketch(*spare),
             .fits = fits,
             .grown_at = node.grown_at,
             .slots = node.slots},
            [](const Node& a, const Node& b) { return TriedBefore(a, b); });
  if (claim == nullptr) return;
  const Resource lendable = LendableRoom(node).Largest();
  claim->reservation->nodes.Put(*claim,
                                {.room = Sketch(lendable),
                                 .fits = ShapesFitting(node, lendable),
                                 .grown_at = node.grown_at,
                                 .slots = node.slots},
                                [](const NodeClaim& a, const NodeClaim& b) {
                                  return TriedBefore(*a.node, *b.node);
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
