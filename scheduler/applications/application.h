#ifndef BERTH_SCHEDULER_APPLICATIONS_APPLICATION_H_
#define BERTH_SCHEDULER_APPLICATIONS_APPLICATION_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/time/time.h"
#include "core/config/access.h"
#include "scheduler/asks/allocation.h"
#include "scheduler/gangs/gang.h"
#include "scheduler/index/demand.h"
#include "scheduler/index/summary_tree.h"
#include "scheduler/output.h"
#include "scheduler/queues/queue.h"

namespace berth {

// What an application is ordered by, as of its last change.
struct ApplicationRank {
  int32_t priority = 0;
  // Largest first. Empty in a fifo queue.
  absl::InlinedVector<double, 3> shares;
  absl::Time submitted;
  uint64_t arrival = 0;
};

// A live application. Its queue and accounts stay for as long as it does.
struct Application {
  std::string id;
  Submitter submitter;
  Queue* queue = nullptr;
  // From the leaf up.
  std::vector<Account*> accounts;
  // Unique in the partition.
  uint64_t arrival = 0;
  // The earliest of its arrival and the creation of its asks.
  absl::Time submitted;

  AllocationSet allocations;
  // Null until it has a placeholderAsk or a task group.
  std::unique_ptr<Gang> gang;
  absl::Duration placeholder_timeout;
  bool hard_gang = false;
  // Only in the recovery queue, where no quota of its own queue holds it: the
  // most that it may hold, which is what it held after its replays.
  std::optional<HeldResource> replayed;

  // Lifecycle keeps these.
  ApplicationState state = ApplicationState::kNew;
  absl::Time state_since;
  std::optional<absl::Time> first_running;
  std::vector<StateChange> state_log;
  // Whether it has been Completing for long enough, and waits only for its
  // placeholders to stop.
  bool closing = false;
  // Quantity × seconds of released allocations, by the node's instance type: of
  // the real ones, of the victims among those, and of placeholders.
  using History = absl::btree_map<std::string, HeldResource>;
  History history;
  History preempted_history;
  History placeholder_history;

  // The Ledger keeps these.
  // With placeholders.
  Resource allocated;
  Resource pending;
  HeldResource peak;
  // Whether it has ever had an allocation. Only the first one is held back by
  // a limit on running applications.
  bool started = false;
  // How many of its reservations wait for victims. It would be in vain to stop
  // those if another application could then start in its place.
  int64_t promises = 0;
  // How many of its allocations are held, which likewise keeps its place.
  int64_t held = 0;
  // Whether it counts against those limits.
  bool counted = false;

  // The Backlog keeps these, while there are pending asks.
  SummaryTree<AskGroup, Demand> groups;
  Cohort* cohort = nullptr;
  bool stale = false;
  // Searches of its asks from before this were made under other limits.
  Stamp joined_at = 0;
  ApplicationRank rank;
  TreeHook<Application, Demand> hook;

  // The Recorder's own: whose limit on running applications holds it, as far as
  // events have said.
  enum class Hold : uint8_t { kNone, kQueue, kAccount };
  Hold told_hold = Hold::kNone;

  bool admitted() const { return started || promises > 0 || held > 0; }
  // The placeholders that are placed.
  int64_t placeholders() const {
    return gang == nullptr ? 0 : gang->placed_count;
  }
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_APPLICATIONS_APPLICATION_H_
