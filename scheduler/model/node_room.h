#ifndef BERTH_SCHEDULER_MODEL_NODE_ROOM_H_
#define BERTH_SCHEDULER_MODEL_NODE_ROOM_H_

#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/numeric/int128.h"
#include "scheduler/index/sketch.h"

namespace berth {

struct Node;

// Where one ask runs, or is to run. Decisions, reservations and trials name
// this rather than a node, so that it can come to say where on the node.
struct Placement {
  Node* node = nullptr;

  bool operator==(const Placement&) const = default;
};

// What an ask still lacks, by type. An amount of 0 or less is to spare.
class Deficit {
 public:
  void RaiseTo(TypeId type, absl::int128 amount);
  auto begin() const { return amounts_.begin(); }
  auto end() const { return amounts_.end(); }

  bool IsMetWithout(const Resource& size) const;

 private:
  absl::InlinedVector<std::pair<TypeId, absl::int128>, 3> amounts_;
};

// The room on one node, and the one answer to whether a size fits there.
// Selectors, drains and reservations are for the caller to check.
class NodeRoom {
 public:
  // Capacity − allocated − occupied. It may be negative.
  const Resource& free() const { return free_; }
  // The victims that are expected to stop.
  const Resource& leaving() const { return leaving_; }
  // What the asks that wait for victims will take.
  const Resource& promised() const { return promised_; }

  bool Fits(const Resource& size) const { return size.FitsIn(free_); }
  // Whether `size` would still fit after `taken`, in the types that it wants.
  bool FitsAfter(const Resource& size, const Resource& taken) const;
  // Whether it leaves what is promised, as far as victims will not make that.
  bool FitsBesidePromises(const Resource& size) const;
  // What `size` lacks once the victims have stopped and the asks that they were
  // stopped for are placed.
  Deficit DeficitFor(const Resource& size) const;
  // Only the Ledger and a Trial call these. A `sign` of -1 undoes a call.
  void Take(const Resource& size, int sign = 1) { free_.Subtract(size, sign); }
  void Give(const Resource& size) { free_.Add(size); }
  void ExpectBack(const Resource& size, int sign) { leaving_.Add(size, sign); }
  void Promise(const Resource& size, int sign) { promised_.Add(size, sign); }

 private:
  Resource free_;
  Resource leaving_;
  Resource promised_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_NODE_ROOM_H_
