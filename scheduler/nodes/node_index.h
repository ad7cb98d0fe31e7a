#ifndef BERTH_SCHEDULER_NODES_NODE_INDEX_H_
#define BERTH_SCHEDULER_NODES_NODE_INDEX_H_

#include <cstdint>
#include <vector>

#include "core/config/config.h"
#include "core/type_table.h"
#include "scheduler/asks/shape.h"
#include "scheduler/nodes/node.h"

namespace berth {

// A partition's schedulable nodes in the order that asks try them, each
// subtree summarizing what can fit below it.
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

  // After a node came, or its capacity or drain state changed.
  void Reweigh(Node& node);
  void NoteMoreRoom(Node& node);
  void NoteLessRoom(Node& node);
  void Remove(Node& node);

  // Fills in the bit that `shape` has just been granted. Linear.
  void Learn(const Shape& shape);

  // The first node that `shape` fits, or null. Adds the steps that a bit would
  // have saved to the shape's waste.
  Node* FindNode(Shape& shape);

  // The shapes with a bit that fit some node.
  ShapeBits FittingShapes();

  // False only if `size` fits no node that has gained room after `since`.
  bool MayFit(const Sketch& size, Stamp since);

  // Brings the tree up to date and returns it.
  const SummaryTree<Node, Supply>& tree();

 private:
  void Refresh(Node& node);

  const TypeTable& types_;
  const ShapeTable& shapes_;
  StampClock& clock_;
  NodeSortConfig sort_;
  SummaryTree<Node, Supply> tree_;
  std::vector<Node*> stale_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_NODES_NODE_INDEX_H_
