#ifndef BERTH_SCHEDULER_NODES_NODE_H_
#define BERTH_SCHEDULER_NODES_NODE_H_

#include <algorithm>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/type_table.h"
#include "scheduler/events.h"
#include "scheduler/index/sketch.h"
#include "scheduler/index/summary_tree.h"

namespace berth {

struct Allocation;

// A summary of nodes, enough to tell that an ask fits none of them.
struct Supply {
  // The most that any of them has free, type by type.
  Sketch free;
  // Exactly the shapes with a bit that fit at least one.
  ShapeBits fits;
  // When one of them last gained room.
  Stamp grown_at = 0;

  void Merge(const Supply& other) {
    free.RaiseTo(other.free);
    fits |= other.fits;
    grown_at = std::max(grown_at, other.grown_at);
  }

  bool operator==(const Supply&) const = default;
};

// Only the Ledger changes the amounts.
struct Node {
  // One type's part in the load.
  struct Weight {
    TypeId type;
    double weight;
    double capacity;
  };

  // NodeIndex keeps these.
  TreeHook<Node, Supply> hook;
  double order = 0;
  std::string id;
  absl::InlinedVector<Weight, 2> weights;
  Stamp grown_at = 0;
  bool stale = false;

  bool schedulable = true;
  Tags attributes;

  HeldResource capacity;
  // The `occupiedResource` of older shims.
  HeldResource reported_occupied;
  Resource allocated;
  // `reported_occupied` and the foreign allocations.
  Resource occupied;
  // capacity − allocated − occupied. May be negative.
  Resource free;
  // Foreign ones too, in no order.
  std::vector<Allocation*> allocations;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_NODES_NODE_H_
