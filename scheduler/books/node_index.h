#ifndef BERTH_SCHEDULER_BOOKS_NODE_INDEX_H_
#define BERTH_SCHEDULER_BOOKS_NODE_INDEX_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "scheduler/books/changes.h"
#include "scheduler/model/reservation.h"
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

// The reservations whose claimed room an ask may take, in the order to try
// them.
using Lenders = absl::InlinedVector<Reservation*, 2>;

// A partition's open nodes, in the order that asks try them, as a tree in which
// each subtree summarizes what can fit in the spare room below it. Each
// reservation that claims nodes has a like tree, of the room that it may lend.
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
  // Open or not.
  const Numbering<Node>& all() const { return numbering_; }

  // Works out the node's weights, and its place, again.
  void Reweigh(Node& node);
  // Has the next search move it to its place.
  void Reorder(Node& node) {
    if (!std::exchange(node.stale, true)) stale_.push_back(&node);
  }

  void On(RoomTaken change) { Reorder(change.node); }
  void On(RoomFreed change) { NoteGrowth(change.node); }
  void On(NodeUpdated change) { Reweigh(change.node); }
  void On(NodeReservationsChanged change) { NoteGrowth(change.node); }
  void On(NodeRemoved change);
  void On(TrialChanged change) {
    change.node.roomier |= change.room_restored;
    Reorder(change.node);
  }

  // Fills in the bit that `shape` has just been granted. Linear.
  void Learn(const Shape& shape);
  // The same for a selector's slot.
  void Learn(const SelectorSlots::Change& change);
  // What either costs, in steps of a search of the backlog.
  int64_t CostOfLearning() const {
    return static_cast<int64_t>(32 + shapes_.bits_used() +
                                numbering_.size() / 8);
  }
  // How many nodes long searches have looked at since the last call.
  int64_t TakeEffort() { return std::exchange(effort_, 0); }

  // After the nodes have got the reservation's claims, and before they lose
  // them.
  void AddClaimer(Reservation& reservation);
  void RemoveClaimer(Reservation& reservation);
  // The reservations that claim nodes, by their turns.
  const std::vector<Reservation*>& claimers() const { return claimers_; }

  // The first node with spare room for `shape`, or null. If that one's GPUs are
  // packed, the best of the first such in each tier. Adds the steps that a bit
  // would have saved to the shape's waste. It knows nothing of required nodes.
  Node* FindNode(Shape& shape);
  // The first that `accept` takes, of those that have come to offer more after
  // `since`.
  Node* FindNode(const Shape& shape, Stamp since,
                 absl::FunctionRef<bool(const Node&)> accept);
  // Whether the very first is such a node. It reads no summary.
  bool FirstOffers(const Shape& shape, Stamp since);
  // The same for the room that `lenders` claim.
  Node* FindLent(const Shape& shape, const Lenders& lenders,
                 absl::FunctionRef<bool(const Node&)> accept);
  // Whether these could find `node`.
  static bool Offers(const Node& node, const Shape& shape,
                     const Lenders& lenders);
  // What they could have there, and the devices that an ask gets in that room.
  static Room RoomOffered(const Node& node, const Lenders& lenders);
  static Placement PlacementOn(Node& node, const Shape& shape,
                               const Lenders& lenders, DeviceSet preferred = 0);

  // Whether one of these shapes fits the spare room of some node.
  bool FitsAny(const ShapeBits& shapes) {
    // If the first node will do, the summaries may stay as they are.
    const Node* first = tree().first();
    return first != nullptr && ((first->hook.own.fits & shapes).any() ||
                                (tree_.summary().fits & shapes).any());
  }
  // The shapes with a bit that `node` covers.
  ShapeBits CoveredShapes(const Node& node);
  // False only if `size` fits the spare room of no node in those slots that has
  // come to offer more after `since`.
  bool MayFit(const LeastSizes& size, SelectorMask among, Stamp since);
  // Whether `shape` fits that of such a node. It looks at no other.
  bool FitsGrown(const Shape& shape, Stamp since);

  // What the schedulable nodes have free, to which an overfull node adds
  // nothing; and the part of it that reservations keep from other work.
  const Resource& FreeRoom() {
    tree();
    return free_;
  }
  const Resource& IdleRoom() {
    tree();
    return idle_;
  }

  // Moves all nodes to their places, and returns the tree of spare room.
  const SummaryTree<Node, Supply>& tree() {
    if (!stale_.empty()) RefreshStale();
    return tree_;
  }

 private:
  Node* FindFirst(Shape& shape);
  void NoteGrowth(Node& node);
  void RefreshStale();

  void Refresh(Node& node);
  // Takes the node out of the two sums.
  void Uncount(Node& node);
  ShapeBits ShapesFitting(const Node& node, const Resource& room);

  const TypeTable& types_;
  const ShapeTable& shapes_;
  StampClock& clock_;
  ShapeFitTable fit_table_{shapes_};
  NodeSortConfig sort_;
  SummaryTree<Node, Supply> tree_;
  std::vector<Reservation*> claimers_;
  std::vector<Node*> stale_;
  Resource free_;
  Resource idle_;
  Numbering<Node> numbering_;
  int64_t effort_ = 0;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_NODE_INDEX_H_
