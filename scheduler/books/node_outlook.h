#ifndef BERTH_SCHEDULER_BOOKS_NODE_OUTLOOK_H_
#define BERTH_SCHEDULER_BOOKS_NODE_OUTLOOK_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "scheduler/books/changes.h"
#include "scheduler/books/node_index.h"
#include "scheduler/index/summary_tree.h"
#include "scheduler/model/domain.h"
#include "scheduler/model/node.h"
#include "scheduler/model/run_time.h"

namespace berth {

// One node's free room as it will grow, if its work ends as expected and no
// more starts. Valid until the books next change.
class FutureRoom {
 public:
  FutureRoom(const Node& node, Seconds now);

  // Goes on to the first time that `size` fits beside what has been taken,
  // takes it, and returns its devices. Nothing if there is no such time.
  std::optional<DeviceSet> Take(const Resource& size);
  // Takes it without waiting.
  void SetAside(const Room& taken) { room_.Add(taken, -1); }
  // Goes on to the first time that it holds `wanted`, and returns that time.
  // kForever if there is none.
  Seconds AwaitRoom(const Room& wanted);

  // Goes on to the next end, and returns whether there was one.
  bool Advance();

  Seconds time() const { return time_; }
  const Room& room() const { return room_; }
  // kForever if there is none.
  Seconds next_end() const {
    return ends_.empty() ? kForever : ends_.back().first;
  }

 private:
  Seconds time_;
  Room room_;
  // The last to end is first.
  std::vector<std::pair<Seconds, const Allocation*>> ends_;
};

// A summary of nodes, enough to tell that a size fits none of them before some
// time: a staircase that lies above the future room of each.
class Envelope {
 public:
  // Both arguments must be no less than in the call before.
  void AddStep(Seconds time, const Sketch& room);
  // No later than when `size` fits a node. kForever if it never does.
  Seconds EarliestFor(const Sketch& size) const;

  void Merge(const Envelope& other);

  static bool CanBeMarked() { return false; }
  bool operator==(const Envelope&) const = default;

  // The shapes with a bit that fit one of them when it is empty.
  ShapeBits covered;

 private:
  static constexpr size_t kSteps = 8;

  // There is room for one too many, which then joins its nearest neighbour.
  std::array<Seconds, kSteps + 1> times_ = {};
  std::array<Sketch, kSteps + 1> rooms_;
  size_t size_ = 0;
};

// Finds the schedulable nodes that are expected to have room soonest, without
// looking at the others. It costs nothing until it is first asked. After that,
// changes are only noted, and take effect at the next question.
class NodeOutlook {
 public:
  // Room for one member, from some time on.
  struct Slot {
    Seconds ready = 0;
    Placement placement;
  };
  // Null for a node that is not to be used; else what is spoken for on it.
  using Taken = absl::FunctionRef<const Room*(const Node&)>;

  NodeOutlook(const NodesById& nodes, const ShapeTable& shapes,
              NodeIndex& node_index)
      : nodes_(nodes), shapes_(shapes), node_index_(node_index) {}

  void On(NodeChanged change) {
    if (in_use_) MarkStale(change.node.number);
  }
  void On(NodeUpdated change) {
    knows_capacities_ = false;
    On(NodeChanged{change.node});
  }
  void On(NodeReservationsChanged /*change*/) {}
  void On(NodeRemoved change);

  // Visits the slots for `shape` by time, then by node id, until `visit`
  // returns false. A node has as many as it could hold at once. With a domain,
  // it looks at all of that domain's nodes and at no others.
  void ForEachSlot(Shape& shape, const Domain* domain, Seconds now, Taken taken,
                   absl::FunctionRef<bool(Slot)> visit);
  // Visits the nodes that cover `shape` by id, until `visit` returns false.
  void ForEachCovering(Shape& shape, Seconds now,
                       absl::FunctionRef<bool(Node&)> visit);

 private:
  struct Entry {
    TreeHook<Entry, Envelope> hook;
    Node* node = nullptr;
    // From then on its envelope is too hopeful, though still sound.
    Seconds first_end = kForever;
  };
  class SlotSearch;

  void MarkStale(uint32_t number);
  void Update(Seconds now);
  void Refresh(Node& node, Seconds now);

  const NodesById& nodes_;
  const ShapeTable& shapes_;
  NodeIndex& node_index_;
  bool in_use_ = false;
  // Whether only work has changed since the last update.
  bool knows_capacities_ = false;
  uint64_t bits_version_ = 0;
  // By id.
  SummaryTree<Entry, Envelope> tree_;
  // These two are by node number.
  std::vector<std::unique_ptr<Entry>> entries_;
  std::vector<bool> is_stale_;
  std::vector<uint32_t> stale_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_NODE_OUTLOOK_H_
