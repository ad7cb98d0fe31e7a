#ifndef BERTH_SCHEDULER_PREEMPTION_PROSPECTS_H_
#define BERTH_SCHEDULER_PREEMPTION_PROSPECTS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "scheduler/preemption/laws.h"

namespace berth {

struct Partition;

// What preempting on each node would cost, for the kinds of ask that have
// lately tried. A kind's first attempt looks at every node; later ones only at
// those that have changed since, or whose victims' queues have come near a
// guarantee.
//
// The tables are dropped once keeping track has cost as much as making them
// again, so a partition that does not preempt pays nothing.
class Prospects {
 public:
  explicit Prospects(const Partition& partition) : partition_(partition) {}

  // The best node for one placement of `shape` that `accept` takes, or null.
  // The nodes of `own`, if it is not null, count as unreserved: note a change
  // of each before and after.
  Node* FindBest(const Reach& reach, Shape& shape, const Reservation* own,
                 absl::FunctionRef<bool(Node&)> accept);

  // The victims for it there. Nothing if it cannot have the node.
  std::optional<std::vector<Allocation*>> VictimsOn(
      Node& node, const Reach& reach, const Shape& shape,
      const Reservation* own) const;

  void NoteChange(Node& node) {
    if (!tables_.empty() && node.logged_at <= read_to_) Log(node);
  }
  // After the net usage of `leaf`, and so of those above it, changed.
  void NoteUsage(Queue& leaf);
  // When a node goes, or guarantees or policies change.
  void Clear();

 private:
  // Whether a victim has opted out, whether one is an originator, and how many.
  using Cost = std::tuple<bool, bool, size_t>;
  struct Cheaper {
    bool operator()(const std::pair<Cost, Node*>& a,
                    const std::pair<Cost, Node*>& b) const {
      return std::tie(a.first, a.second->id) < std::tie(b.first, b.second->id);
    }
  };
  struct Table {
    ShapeRef shape;
    // Its position in the log.
    uint64_t read_to = 0;
    absl::flat_hash_map<const Node*, Cost> costs;
    absl::btree_set<std::pair<Cost, Node*>, Cheaper> ranking;
  };

  void Log(Node& node);
  void Assess(Table& table, Node& node, const Reach& reach,
              const Reservation* own);
  uint64_t log_end() const { return log_start_ + log_.size(); }

  const Partition& partition_;
  // By the leaf's number, the shape, and the depths of the reach.
  std::map<std::tuple<uint64_t, const Shape*, size_t, size_t>, Table> tables_;
  // The nodes that have changed. Node::logged_at is the position after its last
  // entry, and no table has read past `read_to_`.
  std::vector<Node*> log_;
  uint64_t log_start_ = 0;
  uint64_t read_to_ = 0;
  uint64_t epoch_ = 1;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_PREEMPTION_PROSPECTS_H_
