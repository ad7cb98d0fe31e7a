#ifndef BERTH_SCHEDULER_NODES_NODE_INDEX_H_
#define BERTH_SCHEDULER_NODES_NODE_INDEX_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "core/config/config.h"
#include "core/type_table.h"
#include "scheduler/asks/shape.h"
#include "scheduler/index/numbering.h"
#include "scheduler/nodes/node.h"
#include "scheduler/nodes/shape_sieve.h"

namespace berth {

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

  // After a node came, or its capacity, attributes or drain state changed.
  void Reweigh(Node& node);
  // After its reservations changed.
  void NoteOtherTerms(Node& node);
  void NoteMoreRoom(Node& node);
  void NoteLessRoom(Node& node);
  // After a trial gave back what it took, which wakes nothing.
  void NoteRoomRestored(Node& node);
  void Remove(Node& node);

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
  void RefreshStale();
  const SummaryTree<EmptyNode, Supply>& reservable();
  void Refresh(Node& node);
  void Refresh(EmptyNode& empty);

  const TypeTable& types_;
  const ShapeTable& shapes_;
  StampClock& clock_;
  ShapeSieve sieve_{shapes_};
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

#endif  // BERTH_SCHEDULER_NODES_NODE_INDEX_H_
