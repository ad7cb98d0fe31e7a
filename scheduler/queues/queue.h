#ifndef BERTH_SCHEDULER_QUEUES_QUEUE_H_
#define BERTH_SCHEDULER_QUEUES_QUEUE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/strip.h"
#include "core/config/config.h"
#include "core/type_table.h"
#include "scheduler/index/demand.h"
#include "scheduler/index/name_prefix.h"
#include "scheduler/index/summary_tree.h"
#include "scheduler/journal/tallies.h"
#include "scheduler/preemption/lending.h"
#include "scheduler/queues/account.h"

namespace berth {

inline constexpr char kRecoveryPath[] = "root.@recovery@";

// Whether `path` is that of the recovery queue, or below it.
inline bool IsRecoveryPath(absl::string_view path) {
  return absl::ConsumePrefix(&path, kRecoveryPath) &&
         (path.empty() || path.front() == '.');
}

// The applications of one queue that have pending asks and are under the very
// same limits, so that one refusal can park them all. Without user, group or
// count limits, a queue has one for those that have started and one for those
// that have not. Never empty.
struct Cohort {
  // The accounts, and whether the applications are past the limits on counts.
  using Key = std::pair<std::vector<Account*>, bool>;

  Queue* queue = nullptr;
  const Key* key = nullptr;
  SummaryTree<Application, Demand> applications;
  TreeHook<Cohort, Demand> hook;
  Gate gate;
  // The lists that it stands in while its gate is active.
  std::vector<Waiters*> waits_in;
};

struct Queue {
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

  // Reservations keeps these. `overtaken` is the leaf's one of that ground.
  Holders holders;
  Reservation* overtaken = nullptr;

  Lending lending;

  // The Backlog keeps these, for queues with pending asks.
  // What it is ordered by, as of its last move.
  int32_t priority = 0;
  double share = 0;
  double history_rank = 0;
  Resource ranked_pending;
  absl::uint128 name_prefix;
  TreeHook<Queue, Demand> hook;
  bool stale = false;
  SummaryTree<Queue, Demand> pending_children;
  SummaryTree<Cohort, Demand> pending_cohorts;
  std::map<Cohort::Key, Cohort> cohorts;
  Gate gate;
  Waiters waiting_to_start;
  // When the shares in the two trees were last all worked out.
  uint64_t bases_version = 0;
  // What the shares of its applications are of: its bases, or former ones that
  // give the same order.
  Resource ranked_bases;

  // Standings keeps these.
  double standing = 0;
  uint64_t standing_version = 0;

  // The Recorder's own.
  mutable QueueTally tally;

  bool is_root() const { return parent == nullptr; }
  const QueuePolicy& policy() const { return settings.policy; }
  const Resource& max() const { return is_root() ? total : *own_max; }
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_QUEUES_QUEUE_H_
