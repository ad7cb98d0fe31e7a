#ifndef BERTH_SCHEDULER_MODEL_QUEUE_H_
#define BERTH_SCHEDULER_MODEL_QUEUE_H_

#include <bitset>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/numeric/int128.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "scheduler/index/cache_lines.h"
#include "scheduler/model/account.h"
#include "scheduler/model/application.h"
#include "scheduler/model/change_log.h"
#include "scheduler/model/journal/tallies.h"
#include "scheduler/model/reach.h"

namespace berth {

inline constexpr char kRecoveryPath[] = "root.@recovery@";

// Whether `path` is that of the recovery queue, or below it.
inline bool IsRecoveryPath(absl::string_view path) {
  return absl::ConsumePrefix(&path, kRecoveryPath) &&
         (path.empty() || path.front() == '.');
}

// A set of a partition's resource types.
class TypeSet {
 public:
  // Returns whether it was new.
  bool Insert(TypeId type) {
    const bool known = types_[static_cast<size_t>(type)];
    types_[static_cast<size_t>(type)] = true;
    return !known;
  }
  bool empty() const { return types_.none(); }
  bool operator==(const TypeSet&) const = default;

 private:
  std::bitset<limits::kResourceTypes> types_;
};

// The applications of one queue that have pending asks and are under the very
// same limits, so that one refusal can park them all. Without user, group or
// count limits, a queue has one. Its first blocked ask may reserve. Never
// empty.
struct Cohort {
  // The accounts, and whether the applications are past the limits on counts.
  using Key = std::pair<std::vector<Account*>, bool>;

  Queue* queue = nullptr;
  const Key* key = nullptr;
  SummaryTree<Application, Demand> applications;
  TreeHook<Cohort, Demand> hook;
  // Its user's, where the leaf is shared by user.
  double share = 0;
  // Its groups again, from the first time that this order was needed.
  SummaryTree<BackfillEntry, Demand> backfill;
  bool keeps_backfill = false;

  Gate gate;
  // What the claims of reservations refuse. They open with the gate.
  std::vector<ClaimBarrier> claim_barriers;
  SuspendedGroups refused_holders;
  Failures no_room;
  Failures no_victims;
  // The lists that it stands in while any of those holds something back.
  std::vector<Waiters*> waits_in;
};

// The nodes whose victims were chosen by looking at one queue's net usage, and
// how far that may move before they would be chosen otherwise.
struct SurplusWatch {
  struct Range {
    TypeId type;
    // From `low` up to, but without, `high`.
    absl::int128 low = std::numeric_limits<absl::int128>::min();
    absl::int128 high = std::numeric_limits<absl::int128>::max();
  };

  // It is void unless this is the epoch of the VictimCache.
  uint64_t epoch = 0;
  absl::InlinedVector<Range, 1> ranges;
  // By number.
  absl::flat_hash_set<uint32_t> nodes;

  void Clear() {
    ranges.clear();
    nodes.clear();
  }
};

// What preemption keeps with each queue.
struct QueuePreemption {
  // VictimIndex keeps these. The set is made when it is needed, and dropped
  // when keeping it up has cost more than making it again would.
  bool listed = false;
  std::unique_ptr<VictimSet> victims;
  size_t changes_since_use = 0;
  // How many of the leaf's allocations hold no type of `counted_for`, which is
  // its guarantee as of the last review.
  int64_t unprotected = 0;
  Resource counted_for;
  // Whether it is listed as a scavenger; and, of root, how many leaves are.
  bool scavenges = false;
  int64_t scavengers = 0;
  // A cache, of GuaranteedInside(). QueueTree clears it.
  mutable std::optional<Resource> guaranteed_inside;

  SurplusWatch watch;
  // The Backlog keeps these.
  LeafReaches reaches;

  // OverQuotaTimers keeps these.
  bool enforced = false;
  bool unchecked = false;
  std::optional<absl::Time> over_since;
};

struct Queue : Staggered {
  // QueueTree keeps these.
  std::string name;
  std::string path;
  Queue* parent = nullptr;
  // 0 for root.
  size_t depth = 0;
  // Unique in the partition, even among queues that have gone.
  uint64_t number = 0;
  absl::btree_map<std::string, std::unique_ptr<Queue>> children;
  // Whether new applications go here. After a reload, a leaf may still have
  // children and a parent applications.
  bool leaf = true;
  bool draining = false;
  // Null for a dynamic queue. A draining queue keeps the last one it had.
  std::shared_ptr<const QueueConfig> config;
  // What a dynamic leaf was made from; null if there was no template.
  std::shared_ptr<const QueueSettings> made_from;
  QueueSettings settings;
  HeldResource guaranteed;
  HeldResource own_max;
  // Keeps the types of its limits and template interned, so that putting them
  // to use cannot fail.
  HeldResource latent_types;

  // By order of arrival.
  absl::btree_map<uint64_t, Application*> applications;
  std::map<std::pair<AccountKind, std::string>, Account> accounts;

  // The Ledger keeps these sums over the subtree.
  Resource allocated;
  Resource pending;
  int64_t running = 0;
  // All victims that have not stopped; those of them that are not overdue; and
  // what the asks that wait for victims will use.
  Resource preempting;
  Resource leaving;
  Resource promised;
  // Of root alone: the capacity of all nodes.
  Resource total;

  // Reservations keeps this.
  Holders holders;

  QueuePreemption preemption;

  // The Backlog keeps these, for queues with pending asks.
  // What it is ordered by, as of its last move.
  int32_t priority = 0;
  double share = 0;
  double history_rank = 0;
  bool below_guarantee = false;
  TypeSet types_below_guarantee;
  Resource ranked_pending;
  absl::uint128 name_prefix;
  TreeHook<Queue, Demand> hook;
  bool stale = false;
  SummaryTree<Queue, Demand> pending_children;
  SummaryTree<Cohort, Demand> pending_cohorts;
  std::map<Cohort::Key, Cohort> cohorts;
  Gate gate;
  // The first are those that a claim here has refused.
  Waiters waiting_for_room;
  Waiters waiting_to_start;
  // When the shares in the two trees were last all worked out.
  uint64_t bases_version = 0;
  // What the shares of its applications are of: its bases, or former ones that
  // give the same order.
  Resource ranked_bases;

  // UsageHistoryOrder keeps these.
  double standing = 0;
  uint64_t standing_version = 0;

  // The Recorder's own.
  mutable QueueTally tally;

  RecordHook record;

  bool is_root() const { return parent == nullptr; }
  const QueuePolicy& policy() const { return settings.policy; }
  const Resource& max() const { return is_root() ? total : *own_max; }
};

// The deepest queue that exists along `path`, which is in lower case; null
// unless it starts with `root`.
const Queue* FindDeepest(const Queue& root, absl::string_view path);

// Null unless the whole path exists. Ignores case.
const Queue* FindQueue(const Queue& root, absl::string_view path);

// Calls `visit` on `queue` and then on all below it, siblings by name.
template <typename Q, typename Visit>
void ForEachQueue(Q& queue, const Visit& visit) {
  visit(queue);
  for (const auto& child : queue.children) {
    ForEachQueue<Q>(*child.second, visit);
  }
}

// The template of the nearest queue, from `queue` up, that has one; or null.
std::shared_ptr<const QueueSettings> FindTemplate(const Queue& queue);

// What `queue` shows its siblings, given the highest priority inside it.
int32_t PriorityOf(const Queue& queue, int32_t highest);
// The priority of an ask in `from`, as the children of `ancestor` show it.
int32_t CarryUp(int32_t priority, const Queue* from, const Queue* ancestor);

// The deepest queue that is, or is above, both.
const Queue& CommonAncestor(const Queue& a, const Queue& b);

// Whether it is guaranteed something, and is below that in each type it uses.
bool IsBelowGuarantee(const Queue& queue);
inline bool IsBelowGuarantee(const Queue& queue, TypeId type) {
  return queue.allocated.Get(type) < queue.guaranteed->Get(type);
}

// These say whether the reservation of `other` yields to an ask in `leaf`. Both
// look at the two sides below the common ancestor. In the second, a scavenger
// ranks below all other queues.
bool OutranksByGuarantee(const Queue& leaf, const AskGroup& other);
bool Outranks(const Queue& leaf, int32_t priority, const AskGroup& other);
inline bool Outranks(const AskGroup& group, const AskGroup& other) {
  return Outranks(*group.application->queue, group.rank().priority, other);
}

// That of the nearest queue, from `leaf` up, that sets one. So unlike other
// properties, it binds dynamic queues too.
absl::string_view NodeSelectorOf(const Queue& leaf);

// A leaf's name in usage reports.
const std::string& UsageNameOf(const Queue& leaf);

// Usage without the victims that have yet to stop.
inline int64_t NetUsage(const Queue& queue, TypeId type) {
  return queue.allocated.Get(type) - queue.preempting.Get(type);
}

// Calls `visit` with each type that is guaranteed from `leaf` up, and with the
// lowest queue that guarantees it. That is the one which counts.
template <typename Visit>
void ForEachLowestGuarantee(const Queue& leaf, const Visit& visit) {
  TypeSet seen;
  for (const Queue* queue = &leaf; !queue->is_root(); queue = queue->parent) {
    for (const auto& amount : *queue->guaranteed) {
      if (seen.Insert(amount.type)) visit(amount.type, *queue);
    }
  }
}

// False if no ask in `leaf` has any ground to preempt, but a required node.
bool HasGroundToPreempt(const Queue& leaf);
// The sum of its children's guarantees, each counting as no less than the sum
// inside it. Saturates.
const Resource& GuaranteedInside(const Queue& queue);

// False if none of the queue's own allocations can be taken.
bool IsPreemptible(const Queue& leaf);

// Of the guarantee, what is neither in use nor promised. It may be negative.
inline absl::int128 UnusedGuarantee(const Queue& queue, TypeId type) {
  return absl::int128(queue.guaranteed->Get(type)) - NetUsage(queue, type) -
         queue.promised.Get(type);
}

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_QUEUE_H_
