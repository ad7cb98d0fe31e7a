#ifndef BERTH_SCHEDULER_MODEL_NODE_H_
#define BERTH_SCHEDULER_MODEL_NODE_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/numeric/int128.h"
#include "absl/strings/string_view.h"
#include "scheduler/index/cache_lines.h"
#include "scheduler/model/change_log.h"
#include "scheduler/model/shape.h"

namespace berth {

struct Allocation;
class GpuMix;
struct Domain;
struct Node;
struct Reservation;

// A summary of nodes, enough to tell that an ask fits none of them.
struct Supply {
  // The most that any of them offers, type by type.
  Sketch room;
  // Exactly the shapes with a bit that fit at least one.
  ShapeBits fits;
  // When one of them last came to offer more.
  Stamp grown_at = 0;
  // The slots that any of them is in.
  SelectorMask slots = 0;

  // False only if none of those that have grown after `since` offers it.
  // `size` is a Sketch or LeastSizes.
  bool MayOffer(const auto& size, SelectorMask among, Stamp since = 0) const {
    return grown_at > since && (slots & among) != 0 && size.FitsIn(room);
  }

  static bool CanBeMarked() { return false; }

  void Merge(const Supply& other) {
    room.RaiseTo(other.room);
    fits |= other.fits;
    slots |= other.slots;
    grown_at = std::max(grown_at, other.grown_at);
  }
  bool operator==(const Supply&) const = default;
};

// A planned reservation's part of one node.
struct NodeClaim {
  TreeHook<NodeClaim, Supply> hook;
  Node* node = nullptr;
  Reservation* reservation = nullptr;
  // Of the members that are planned here.
  Room size;
  // The work here that is expected to end before the claim begins.
  Room returning;
};

// Only the Ledger changes the amounts.
struct Node : Staggered {
  // One type's part in the load.
  struct Weight {
    TypeId type;
    double weight;
    double capacity;
  };

  // NodeIndex keeps these. Nodes are tried by tier, then by order, then by id.
  absl::uint128 id_prefix;
  uint64_t tier = 0;
  double order = 0;
  TreeHook<Node, Supply> hook;
  std::string id;
  absl::InlinedVector<Weight, 2> weights;
  Stamp grown_at = 0;
  SelectorMask slots = kAnyNode;
  bool stale = false;
  // Whether a shape that did not fit at the last refresh may fit now.
  bool roomier = false;
  // Small, and unique among the partition's present nodes.
  uint32_t number = 0;

  // NodeBackoff keeps these. The arrival of the first ask that the shim has
  // refused here since it last accepted one, and whether the node is tried
  // last.
  uint64_t first_refused = 0;
  bool backed_off = false;

  // By its shim, and by an administrator. It is schedulable if it is neither.
  bool drained = false;
  bool cordoned = false;
  bool schedulable = true;
  // Reservations keeps these. The first has no planned ones, and several only
  // if all are for a required node.
  std::vector<Reservation*> reservations;
  std::unique_ptr<NodeClaim> claim;

  // GpuMixes keeps these. The first is null unless the policy packs this node's
  // GPUs, and the second is GpuMix::SelectorsMatching().
  GpuMix* mix = nullptr;
  uint32_t mix_selectors = 0;
  // Topology keeps these: the narrowest domain that it is in, which is null in
  // a partition without levels; and as in the Domain.
  Domain* domain = nullptr;
  uint64_t changed_at = 0;

  // NodeIndex keeps these: its parts of the sums of free and of idle room.
  Resource counted_free;
  std::unique_ptr<Resource> counted_idle;

  Resource allocated;
  // Foreign ones too, in no order.
  std::vector<Allocation*> allocations;
  DeviceLayout devices;
  // A placement reads nothing below this one's free room.
  NodeRoom room;
  // Real asks that will run here once their placeholders elsewhere have
  // stopped. They count in `allocated`.
  std::vector<Allocation*> incoming;

  Tags attributes;
  HeldResource capacity;
  // The `occupiedResource` of older shims.
  HeldResource reported_occupied;
  // `reported_occupied` and the foreign allocations.
  Resource occupied;

  // How many victims have not stopped in time.
  int64_t overdue = 0;
  // VictimCache keeps this.
  uint64_t logged_at = 0;

  RecordHook record;

  bool reserved() const { return claim != nullptr || !reservations.empty(); }
};

// All that placing or releasing reads.
inline void Prefetch(const Node& node) {
  PrefetchBytes(&node, &node.room.leaving());
}

// The keys point into the values.
using NodesById = absl::flat_hash_map<absl::string_view, std::unique_ptr<Node>>;

inline Node* FindNode(const NodesById& nodes, absl::string_view id) {
  const auto found = nodes.find(id);
  return found == nodes.end() ? nullptr : found->second.get();
}

// Its room if no work ran there.
inline Room EmptyRoom(const Node& node) {
  Room room(node.devices, *node.capacity);
  room.Add(*node.reported_occupied, /*on=*/0, -1);
  return room;
}

inline bool Matches(const Node& node, const Shape& shape) {
  return shape.selector.empty() || shape.selector.Matches(node.attributes);
}

// Whether an ask of `shape` could run on the node if it were empty.
inline bool Covers(const Node& node, const Shape& shape) {
  return shape.size.FitsIn(*node.capacity) && Matches(node, shape);
}

// Whether it could run there now, whoever the node is kept for.
inline bool Fits(const Node& node, const Shape& shape) {
  return node.room.Fits(shape.size) && Matches(node, shape);
}

// Whether `a` comes before `b` in the order that asks try nodes. Both must have
// been in the index since they last changed.
inline bool TriedBefore(const Node& a, const Node& b) {
  if (a.tier != b.tier) return a.tier < b.tier;
  if (a.order != b.order) return a.order < b.order;
  return a.id_prefix != b.id_prefix ? a.id_prefix < b.id_prefix : a.id < b.id;
}

// Whether a real ask of `shape` may take a placeholder's place on `node`.
inline bool Suits(const Node& node, const Shape& shape) {
  return (!shape.pinned() || shape.terms.required_node == node.id) &&
         Matches(node, shape);
}

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_NODE_H_
