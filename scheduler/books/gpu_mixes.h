#ifndef BERTH_SCHEDULER_BOOKS_GPU_MIXES_H_
#define BERTH_SCHEDULER_BOOKS_GPU_MIXES_H_

#include <cstdint>
#include <map>
#include <optional>

#include "core/type_table.h"
#include "scheduler/books/changes.h"
#include "scheduler/books/node_index.h"
#include "scheduler/model/gpu_mix.h"

namespace berth {

// Under the default policy, keeps a GpuMix for each type of GPU that nodes
// have, and gives each such node the mix of one of its types.
//
// A mix is renewed after 1, 2, 4 and so on of its asks, and whenever the
// changes since the last time have paid for a look at every node and shape.
class GpuMixes {
 public:
  struct Entry {
    explicit Entry(TypeId type) : mix(type) {}

    GpuMix mix;
    // They keep its type interned.
    int64_t nodes = 0;
    // In all, and since it was last renewed.
    uint64_t additions = 0;
    size_t changes = 0;
  };
  using Entries = std::map<TypeId, Entry>;

  GpuMixes(const TypeTable& types, const ShapeTable& shapes,
           const NodesById& nodes, NodeIndex& node_index)
      : types_(types),
        shapes_(shapes),
        nodes_(nodes),
        node_index_(node_index) {}

  // After the node index has got another policy.
  void Reset();

  // For a copy of the partition with the same type ids, to decide alike.
  const Entries& entries() const { return mixes_; }
  void Adopt(const Entries& originals);

  void On(NodeUpdated change);
  void On(NodeRemoved change) { Assign(change.node, std::nullopt); }
  void On(PendingChanged change) { Count(*change.ask.shape, change.change); }
  void On(AllocationCharged change) {
    Count(*change.allocation.shape, change.sign);
  }

 private:
  void Count(Shape& shape, int64_t change) {
    shape.work += change;
    if (change > 0 && !mixes_.empty()) NoteWork(shape);
  }
  void NoteWork(const Shape& shape);
  std::optional<TypeId> TypeToPack(const Node& node) const;
  void Assign(Node& node, std::optional<TypeId> type);
  // Counts a change, and says whether it is time to renew.
  bool IsDue(Entry& entry) const;
  void Renew(Entry& entry);

  const TypeTable& types_;
  const ShapeTable& shapes_;
  const NodesById& nodes_;
  NodeIndex& node_index_;
  Entries mixes_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_GPU_MIXES_H_
