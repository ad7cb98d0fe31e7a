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
#include "absl/container/inlined_vector.h"
#include "absl/container/node_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/numeric/int128.h"
#include "absl/types/span.h"
#include "scheduler/books/changes.h"
#include "scheduler/books/node_index.h"
#include "scheduler/model/domain.h"
#include "scheduler/model/victim.h"

namespace berth {

// Some running allocations, summed up.
struct RunningWork {
  Resource size;
  // Σ amount × start, by type.
  absl::InlinedVector<std::pair<TypeId, absl::int128>, 3> started;

  void Add(const Allocation& allocation);
};

// The allocations of one gang that nobody has asked to stop.
struct RunningGang : RunningWork {
  // By arrival.
  std::vector<Allocation*> members;
  // Whether all could be victims now, and nothing else of it is about to start.
  bool can_stop = true;
  // The worst of their traits.
  AskTraits traits;
  absl::Time last_started = absl::InfinitePast();
};

// What preempting on each node would cost, for the kinds of ask that have
// lately tried. A kind's first attempt looks at every node; later ones only at
// those that have changed since, or whose victims' queues have come near a
// guarantee. Time only adds to a cost, so for that it is enough to look again
// at the nodes that seem cheapest.
//
// A table may hold lower bounds for many kinds, which then look only at the
// nodes that seem cheapest by those. A kind gets a finer table once loose
// bounds have wasted as much as making one costs.
//
// A table is dropped once keeping track has cost as much as making it again, so
// a partition that does not preempt pays nothing.
class VictimCache {
 public:
  // Nothing if the ask cannot have the node.
  using CostFunction = absl::FunctionRef<std::optional<VictimCost>(Node&)>;
  using Key = absl::InlinedVector<uint64_t, 16>;

  VictimCache(const NodeIndex& nodes, const Queue& root)
      : nodes_(nodes), root_(root) {}

  // What tells a table from the others, and how to fill it. `cost_of` is not
  // called for all nodes, so tell NoteChange() of any for which it would answer
  // otherwise than last time, for another cause than the time.
  struct Query {
    Key key;
    CostFunction cost_of;
  };

  // The cheapest node that `accept` takes, or null. The last of `queries` has
  // the true costs, and each before it lower bounds. `domain` may be null, for
  // anywhere.
  Node* FindCheapest(absl::Span<const Query> queries, Seconds now,
                     const Domain* domain,
                     absl::FunctionRef<bool(Node&)> accept);

  // A domain, with the cost of the dearest node that so many members need
  // there, if each node holds as many as it could when empty.
  using DomainCost = std::pair<VictimCost, const Domain*>;
  // Up to `most` of that depth, by that cost and then by path.
  std::vector<DomainCost> FindCheapestDomains(const Query& query, Seconds now,
                                              size_t depth,
                                              const Resource& size,
                                              int64_t members, size_t most);

  // For a CostFunction: the node's cost rests on whether the net usage of
  // `queue` is at least `threshold`.
  void Watch(Node& node, Queue& queue, TypeId type,
             absl::int128 threshold) const;
  // Work there is too young to be a victim until `time`.
  void Revisit(const Node& node, absl::Time time) {
    revisits_.emplace(time, node.number);
  }
  // The number of a node that is due by `now`. Another may have it by then.
  std::optional<uint32_t> TakeDue(absl::Time now);
  // InfiniteFuture() if there is none.
  absl::Time NextDeadline() const {
    return revisits_.empty() ? absl::InfiniteFuture()
                             : revisits_.begin()->first;
  }

  // Valid until one of the application's allocations changes, outside a Trial.
  const RunningGang& GangOf(const Application& application);
  // The work lost by stopping it now. Each type counts as a part of the
  // partition's total, rounded up to a power of two so that few nodes change
  // it.
  double WorkOf(const RunningWork& work, Seconds now) const;

  // How many nodes it has assessed since the last call.
  int64_t TakeEffort() { return std::exchange(effort_, 0); }

  void NoteChange(Node& node) {
    if (!tables_.empty() && node.logged_at <= read_to_) Log(node);
  }
  // When guarantees or policies change.
  void Clear();

  void On(NodeChanged change) { NoteChange(change.node); }
  void On(NodeRemoved change);
  void On(CapacityChanged change);
  void On(AllocationEntered change) {
    if (!gangs_.empty()) ForgetGang(*change.allocation.application);
  }
  void On(UsageChanged change);
  void On(LeafLimitsChanged change) {
    if (!change.leaf.allocated.empty()) Clear();
  }
  void On(TrialChanged change);

 private:
  using Ranked = std::pair<VictimCost, Node*>;
  struct Cheaper {
    bool operator()(const Ranked& a, const Ranked& b) const {
      return a.first != b.first ? a.first < b.first
                                : a.second->id < b.second->id;
    }
  };
  using Ranking = absl::btree_set<Ranked, Cheaper>;
  struct Assessment {
    VictimCost cost;
    const Domain* domain = nullptr;
    Seconds at = 0;
  };
  struct Table {
    // As of `uses_`.
    uint64_t used_at = 0;
    // The nodes that have turned out dearer than it says.
    size_t waste = 0;
    // Its position in the log.
    uint64_t read_to = 0;
    absl::flat_hash_map<const Node*, Assessment> costs;
    // One for each domain of this depth. At 0 there is only that of null.
    size_t depth = 0;
    absl::node_hash_map<const Domain*, Ranking> rankings;
  };

  Table& TableFor(const Query& query, Seconds now, size_t depth);
  std::optional<VictimCost> Assess(const Query& query, Node& node) {
    ++effort_;
    return query.cost_of(node);
  }
  using Visit = absl::FunctionRef<bool(const Ranked&)>;
  // These return the node at which `visit` has returned true.
  Node* Walk(const Query& query, Seconds now, Table& table,
             const Ranking& ranking, Visit visit);
  Node* WalkByBounds(const Query& bounds, const Query& exact, Seconds now,
                     const Domain* domain, Visit visit);
  void Log(Node& node);
  void ForgetGang(const Application& application);
  static void SetCost(Table& table, Node& node,
                      const std::optional<VictimCost>& cost, Seconds now);
  uint64_t log_end() const { return log_start_ + log_.size(); }

  const NodeIndex& nodes_;
  const Queue& root_;
  // By key and depth.
  absl::node_hash_map<std::pair<Key, size_t>, Table> tables_;
  uint64_t uses_ = 0;
  int64_t effort_ = 0;
  // The numbers of the nodes that have changed. Node::logged_at is the position
  // after its last entry, and no table has read past `read_to_`.
  std::vector<uint32_t> log_;
  uint64_t log_start_ = 0;
  uint64_t read_to_ = 0;
  uint64_t epoch_ = 1;
  // The exponents of the rounded totals.
  Resource scales_;
  absl::node_hash_map<const Application*, RunningGang> gangs_;
  absl::btree_set<std::pair<absl::Time, uint32_t>> revisits_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_VICTIM_CACHE_H_
