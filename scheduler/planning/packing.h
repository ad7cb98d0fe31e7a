#ifndef BERTH_SCHEDULER_PLANNING_PACKING_H_
#define BERTH_SCHEDULER_PLANNING_PACKING_H_

// The order in which a gang's members get their nodes, and the search for nodes
// where taking the first for each would leave a later member without one.

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "scheduler/books/partition.h"

namespace berth {

// Members that may go to the very same nodes.
struct LikeMembers {
  const Allocation* ask = nullptr;
  NodeVerdicts verdicts{nullptr};
  // Their places in ask order.
  std::vector<size_t> indexes;
};

// Whether the nodes that the shim has refused a member are closed to it.
enum class Refusals { kHeed, kIgnore };

// By priority. Then those with a required node, those with a selector, and
// those that want the larger part of the partition in any type; then by ask
// order. A member that the shim's refusals depend on stays in front.
std::vector<LikeMembers> HardestFirst(const Partition& partition,
                                      const AskGroup& group,
                                      Refusals refusals = Refusals::kHeed);

// The shape that makes up most of a gang, and how many members have it. That is
// 0 if they all require a node.
struct MainShape {
  Shape* shape = nullptr;
  int64_t count = 0;
};
MainShape MainShapeOf(const Partition& partition, const AskGroup& group);

// The room that a search may use.
struct RoomSource {
  using Visit = absl::FunctionRef<bool(Node&)>;

  // Visits at least the nodes with room for the member, best first, until
  // `visit` returns false.
  using ForEachNode =
      absl::FunctionRef<void(const Allocation& member, Visit visit)>;

  ForEachNode for_each_node;
  absl::FunctionRef<Room(const Node&)> room_on;
};

// Gives every member of `kinds` a node, at its index in `placements`. Returns
// false if there is no way or the search reaches its
// bound. Of all ways it takes that which puts most on the earlier nodes, of the
// earlier kinds first.
bool Pack(absl::Span<const LikeMembers> kinds, const RoomSource& source,
          std::vector<Placement>& placements);

}  // namespace berth

#endif  // BERTH_SCHEDULER_PLANNING_PACKING_H_
