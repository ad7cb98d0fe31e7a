#ifndef BERTH_SCHEDULER_BOOKS_NODE_INDEX_H_
#define BERTH_SCHEDULER_BOOKS_NODE_INDEX_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "scheduler/books/changes.h"
#include "scheduler/model/shape.h"

namespace berth {

// Tells which of the shapes with a bit fit in some room, by one binary search
// for each type rather than a test for each shape.
class ShapeFitTable {
 public:
  explicit ShapeFitTable(const ShapeTable& shapes) : shapes_(shapes) {}

  // By size alone. Bits that no shape holds any more may be among them.
  ShapeBits Fitting(const Resource& room);
  // Those that have a selector, as of the last Fitting().
  const ShapeBits& selective() const { return selective_; }

 private:
  struct Ladder {
    TypeId type;
    // Ascending. `within[i]` is the shapes that want less than `amounts[i]`,
    // and the last is all.
    std::vector<int64_t> amounts;
    std::vector<ShapeBits> within;
  };

  void Rebuild();

  const ShapeTable& shapes_;
  uint64_t bits_version_ = 0;
  ShapeBits all_;
  ShapeBits selective_;
  std::vector<Ladder> ladders_;
};

// Which of a node's amounts a question is about.
enum class Room {
  // What is free on the nodes that take asks which have not reserved them.
  kFree,
  // The capacity of the nodes that could be reserved.
  kReservable,
};

// A partition's nodes, as two trees in which each subtree summarizes what can
// fit below it: one for each Room. The first is in the order that asks try
// nodes.
//
// Changes are only noted, and take effect at the next search: a node that gets
// many replays is moved once.
class NodeIndex {
 public:
  NodeIndex(const TypeTable& types, const ShapeTable& shapes, StampClock& clock)
      : types_(types), shapes_(shapes), clock_(clock) {}

  const NodeSortConfig& sort() const { return sort_; }
  // Call Reweigh() on every node afterwards.
  void set_sort(const NodeSortConfig& sort) { sort_ = sort; }

  // Gives a new node its number.
  void Add(Node& node);
  // Null if none has it now.
  Node* NodeNumbered(uint32_t number) const { return numbering_.Find(number); }

  // Works out the node's weights, and its place in both trees, again.
  void Reweigh(Node& node);
  // Has the next search move it to its place in the first tree.
  void Reorder(Node& node) {
    if (!std::exchange(node.stale, true)) stale_.push_back(&node);
  }

  void On(RoomTaken change) { Reorder(change.node); }
  void On(RoomFreed change) { NoteGrowth(change.node); }
  void On(NodeUpdated change) { Reweigh(change.node); }
  void On(NodeReservationsChanged change) { NoteOtherTerms(change.node); }
  void On(NodeRemoved change);
  void On(TrialChanged change) {
    change.node.roomier |= change.room_restored;
    Reorder(change.node);
  }

  // Fills in the bit that `shape` has just been granted. Linear.
  void Learn(const Shape& shape);

  // The first node that admits `shape`, or null. Adds the steps that a bit
  // would have saved to the shape's waste. It knows nothing of required nodes.
  Node* FindNode(Shape& shape);
  // The first that `accept` takes, of those that have come to offer more after
  // `since`.
  Node* FindNode(const Shape& shape, Stamp since,
                 absl::FunctionRef<bool(const Node&)> accept);
  // Whether these could find `node`.
  bool Offers(const Node& node, const Shape& shape);

  // By id, the first reservable node that covers `shape` and that `accept`
  // takes.
  Node* FindReservable(const Shape& shape,
                       absl::FunctionRef<bool(const Node&)> accept);

  // Of the reservable nodes that cover `shape` and that `accept` takes, the one
  // with the smallest shortfall, then the first; or null.
  Node* FindNodeToReserve(const Shape& shape,
                          absl::FunctionRef<bool(const Node&)> accept);

  // The shapes with a bit that fit some node.
  ShapeBits FittingShapes(Room room);
  // Those that `node` covers.
  ShapeBits CoveredShapes(const Node& node);

  // False only if `size` fits no node that has come to offer more after
  // `since`.
  bool MayFit(Room room, const Sketch& size, Stamp since);

  // Brings the first tree up to date and returns it. The second waits until it
  // is needed, which is only when an ask has waited.
  const SummaryTree<Node, Supply>& tree() {
    if (!stale_.empty()) RefreshStale();
    return tree_;
  }

 private:
  void NoteOtherTerms(Node& node);
  void NoteGrowth(Node& node);
  void RefreshStale();
  const SummaryTree<EmptyNode, Supply>& reservable();
  void Refresh(Node& node);
  void Refresh(EmptyNode& empty);

  const TypeTable& types_;
  const ShapeTable& shapes_;
  StampClock& clock_;
  ShapeFitTable fit_table_{shapes_};
  NodeSortConfig sort_;
  SummaryTree<Node, Supply> tree_;
  SummaryTree<EmptyNode, Supply> reservable_;
  std::vector<Node*> stale_;
  std::vector<EmptyNode*> stale_empty_;
  // Whether bits have been granted since `reservable_` was last up to date.
  bool has_new_bits_ = false;
  Numbering<Node> numbering_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_NODE_INDEX_H_
