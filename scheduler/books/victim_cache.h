#ifndef BERTH_SCHEDULER_BOOKS_VICTIM_CACHE_H_
#define BERTH_SCHEDULER_BOOKS_VICTIM_CACHE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/numeric/int128.h"
#include "scheduler/books/changes.h"

namespace berth {

// What preempting on each node would cost, for the kinds of ask that have
// lately tried. A kind's first attempt looks at every node; later ones only at
// those that have changed since, or whose victims' queues have come near a
// guarantee.
//
// The tables are dropped once keeping track has cost as much as making them
// again, so a partition that does not preempt pays nothing.
class VictimCache {
 public:
  // Whether a victim has opted out, whether one is an originator, and how many
  // there are.
  using Cost = std::tuple<bool, bool, size_t>;
  // Nothing if the ask cannot have the node.
  using CostFunction = absl::FunctionRef<std::optional<Cost>(Node&)>;
  // With a shape, it tells the kinds of ask apart: the number of their leaf,
  // and the depths of their VictimScope.
  using Asker = std::tuple<uint64_t, size_t, size_t>;

  explicit VictimCache(const NodesById& nodes) : nodes_(nodes) {}

  // The cheapest node that `accept` takes, or null. `cost_of` is called only
  // for nodes that have changed, so tell NoteChange() of any for which it would
  // answer otherwise than last time for another cause.
  Node* FindCheapest(const Asker& asker, Shape& shape, CostFunction cost_of,
                     absl::FunctionRef<bool(Node&)> accept);
  // For a CostFunction: the node's cost rests on whether the net usage of
  // `queue` is at least `threshold`.
  void Watch(Node& node, Queue& queue, TypeId type,
             absl::int128 threshold) const;

  void NoteChange(Node& node) {
    if (!tables_.empty() && node.logged_at <= read_to_) Log(node);
  }
  // When guarantees or policies change.
  void Clear();

  void On(NodeChanged change) { NoteChange(change.node); }
  void On(NodeRemoved /*change*/) { Clear(); }
  void On(UsageChanged change);
  void On(LeafLimitsChanged change) {
    if (!change.leaf.allocated.empty()) Clear();
  }
  void On(TrialChanged change) {
    NoteChange(change.node);
    if (change.leaf != nullptr) On(UsageChanged{*change.leaf});
  }

 private:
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
  static void SetCost(Table& table, Node& node, std::optional<Cost> cost);
  uint64_t log_end() const { return log_start_ + log_.size(); }

  const NodesById& nodes_;
  std::map<std::pair<Asker, const Shape*>, Table> tables_;
  // The nodes that have changed. Node::logged_at is the position after its last
  // entry, and no table has read past `read_to_`.
  std::vector<Node*> log_;
  uint64_t log_start_ = 0;
  uint64_t read_to_ = 0;
  uint64_t epoch_ = 1;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_VICTIM_CACHE_H_
