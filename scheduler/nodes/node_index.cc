#include "scheduler/nodes/node_index.h"

#include <algorithm>
#include <tuple>

namespace berth {
namespace {

bool TriedBefore(const Node& a, const Node& b) {
  return a.order != b.order ? a.order < b.order : a.id < b.id;
}

// Σ weight × (1 − free ÷ capacity) ÷ Σ weight.
double Load(const Node& node) {
  double used = 0;
  double weights = 0;
  for (const auto& [type, weight, capacity] : node.weights) {
    used += weight * (1 - static_cast<double>(node.free.Get(type)) / capacity);
    weights += weight;
  }
  const double load = weights == 0 ? 0 : used / weights;
  // Weights near the largest double can give ∞ ÷ ∞, which has no order.
  return load == load ? load : 0;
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

Node* FirstWithRoom(Node* at, const Shape& shape, int64_t& steps) {
  for (; at != nullptr && shape.sketch.FitsIn(at->hook.below.free);
       at = at->hook.right) {
    ++steps;
    if (Node* found = FirstWithRoom(at->hook.left, shape, steps)) return found;
    if (shape.sketch.FitsIn(at->hook.own.free) && shape.size.FitsIn(at->free)) {
      return at;
    }
  }
  return nullptr;
}

bool MayFitBelow(const Node* at, const Sketch& size, Stamp since) {
  const auto offers = [&](const Supply& supply) {
    return supply.grown_at > since && size.FitsIn(supply.free);
  };
  return at != nullptr && offers(at->hook.below) &&
         (offers(at->hook.own) || MayFitBelow(at->hook.left, size, since) ||
          MayFitBelow(at->hook.right, size, since));
}

}  // namespace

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
  NoteMoreRoom(node);
}

void NodeIndex::NoteMoreRoom(Node& node) {
  node.grown_at = clock_.Advance();
  NoteLessRoom(node);
}

void NodeIndex::NoteLessRoom(Node& node) {
  if (!std::exchange(node.stale, true)) stale_.push_back(&node);
}

void NodeIndex::Remove(Node& node) {
  tree();
  if (node.hook.linked()) tree_.Erase(node);
}

void NodeIndex::Learn(const Shape& shape) {
  tree();
  tree_.ChangeAll([&](Node& node) {
    node.hook.own.fits[*shape.bit] = shape.size.FitsIn(node.free);
  });
}

Node* NodeIndex::FindNode(Shape& shape) {
  Node* root = tree().root();
  if (root == nullptr) return nullptr;
  if (shape.bit.has_value()) return FirstWithBit(root, *shape.bit);

  int64_t steps = 0;
  Node* node = FirstWithRoom(root, shape, steps);
  shape.waste += std::max<int64_t>(steps - int64_t{2} * root->hook.height, 0);
  return node;
}

ShapeBits NodeIndex::FittingShapes() {
  return tree().empty() ? ShapeBits() : tree_.root()->hook.below.fits;
}

bool NodeIndex::MayFit(const Sketch& size, Stamp since) {
  return MayFitBelow(tree().root(), size, since);
}

const SummaryTree<Node, Supply>& NodeIndex::tree() {
  for (Node* node : stale_) Refresh(*node);
  stale_.clear();
  return tree_;
}

void NodeIndex::Refresh(Node& node) {
  node.stale = false;
  if (!node.schedulable) {
    if (node.hook.linked()) tree_.Erase(node);
    return;
  }
  Supply supply{.free = Sketch(node.free), .grown_at = node.grown_at};
  // A shape that did not fit needs no new test unless the node has grown.
  const bool grown = node.grown_at != node.hook.own.grown_at;
  for (size_t bit = 0; bit < shapes_.bits_used(); ++bit) {
    const Shape* shape = shapes_.bit_holders()[bit];
    if (shape != nullptr && (grown || node.hook.own.fits[bit]) &&
        shape->size.FitsIn(node.free)) {
      supply.fits[bit] = true;
    }
  }
  node.order =
      sort_.policy == NodeSortPolicy::kBinPacking ? -Load(node) : Load(node);
  tree_.Put(node, supply, TriedBefore);
}

}  // namespace berth
