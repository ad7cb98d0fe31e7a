#ifndef BERTH_SCHEDULER_MODEL_SELECTOR_SLOTS_H_
#define BERTH_SCHEDULER_MODEL_SELECTOR_SLOTS_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "core/selector.h"
#include "scheduler/model/input.h"

namespace berth {

// A set of slots. Asks and nodes can be for each other only if theirs have one
// in common.
using SelectorMask = uint64_t;
// The slot that every node is in.
inline constexpr SelectorMask kAnyNode = 1;

// One selector, for all shapes that have it.
struct SharedSelector {
  NodeSelector selector;
  // Never used again.
  uint64_t serial = 0;
  // Its one slot.
  SelectorMask mask = kAnyNode;
  // Search steps that a slot would have saved.
  int64_t waste = 0;
  int64_t shapes = 0;
};

// Lets summaries tell the pools of nodes apart, however many sizes wait for
// them. A selector gets a slot once it has wasted as much search as that costs.
// Past 63 they share slots, which only makes each less telling.
class SelectorSlots {
 public:
  // Each needs its Release().
  SharedSelector& Use(const NodeSelector& selector);
  void Release(SharedSelector& shared);

  SelectorMask MaskOf(const Tags& attributes) const;

  // What a Grant() does to the mask of each node.
  struct Change {
    SelectorMask slot = 0;
    SelectorMask cleared = 0;
    std::vector<const SharedSelector*> added;

    SelectorMask Of(SelectorMask former, const Tags& attributes) const;
  };
  Change Grant(SharedSelector& shared);

 private:
  struct Slot {
    std::vector<const SharedSelector*> members;
    // How many have left since the nodes' masks were last exact.
    size_t left = 0;
  };

  absl::node_hash_map<std::vector<NodeSelector::Requirement>, SharedSelector>
      all_;
  // The first stays empty.
  std::array<Slot, 64> slots_;
  // The slots that have ever had a member.
  SelectorMask granted_ = 0;
  uint64_t serials_ = 0;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_SELECTOR_SLOTS_H_
