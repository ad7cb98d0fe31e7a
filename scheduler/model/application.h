#ifndef BERTH_SCHEDULER_MODEL_APPLICATION_H_
#define BERTH_SCHEDULER_MODEL_APPLICATION_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "scheduler/index/cache_lines.h"
#include "scheduler/model/allocation.h"
#include "scheduler/model/change_log.h"
#include "scheduler/model/domain.h"
#include "scheduler/model/output.h"
#include "scheduler/model/run_meter.h"

namespace berth {

// What became of the placeholders of a task group.
struct PlaceholderTally {
  // Of the first. Null while there has been none.
  Size size;
  int64_t count = 0;
  int64_t replaced = 0;
  int64_t timed_out = 0;
};

// The placeholders and real asks of one application that share a taskGroupName.
struct TaskGroup {
  // With those that are held.
  int64_t pending_placeholders = 0;
  // The placed ones that are not being released, oldest first, and how many of
  // them have each shape.
  absl::btree_map<std::pair<absl::Time, uint64_t>, Allocation*> idle;
  absl::flat_hash_map<const Shape*, int64_t> idle_shapes;

  // The pending real asks. Those that found no node are delayed until the next
  // round of retries.
  absl::btree_map<AskRank, Allocation*> asks;
  absl::btree_map<AskRank, Allocation*> delayed;

  // The last idle one whose node the shim has been asked about.
  std::pair<absl::Time, uint64_t> asked_up_to = {absl::InfinitePast(), 0};

  // Whether its real asks wait for a placeholder.
  bool holds_asks = false;
  // Its key in TaskGroups, while a replacement may start.
  std::optional<AskRank> ready_as;
  PlaceholderTally tally;
  // What those of its asks get that state no times, so that a real ask is
  // expected to run as long as was planned for its placeholder.
  std::optional<RunTime> run_time;
};

// An application's placeholders. It is a gang proper if `wanted` is not empty.
// Gangs keeps all of it but the clock.
struct Gang {
  // The `placeholderAsk`, without zeros.
  HeldResource wanted;
  // Whether Berth has placed it, or replays have covered `wanted`.
  bool was_placed = false;
  // Whether a placeholder has been replayed since Berth last placed it.
  bool was_replayed = false;
  // Absent until its clock starts, and InfiniteFuture() while it may wait for
  // as long as it takes.
  std::optional<absl::Time> deadline;

  // Sums, and counts of placements.
  Resource pending;
  Resource placed;
  // The real allocations in the task groups of a gang proper.
  Resource running;
  int64_t pending_count = 0;
  int64_t placed_count = 0;
  // Those of the placed that await the shim's consent.
  int64_t held_count = 0;
  // Whether the shim's predicates have been asked about it.
  bool has_predicate_state = false;

  // Of the pending ones of a gang proper: their group; how many have each
  // shape and each estimate, and how many may not preempt or have a required
  // node; and no more than the least of each type.
  std::unique_ptr<AskGroup> group;
  absl::flat_hash_map<Shape*, int64_t> shapes;
  absl::btree_map<Seconds, int64_t> estimates;
  int64_t non_preempting = 0;
  int64_t pinned = 0;
  Sketch smallest = Sketch::Unbounded();

  std::map<std::string, TaskGroup> task_groups;

  bool all_or_none() const { return !wanted->empty(); }
  // Whether its placeholders and running members add up to `wanted`, in every
  // type that the placeholders name; and whether they do without the pending.
  bool IsComplete() const;
  bool IsCoveredByPlaced() const;
  // Whether the pending ones have one shape and no required node. Then only a
  // node that gains room can help them.
  bool IsUniform() const;
};

struct Account;
struct Queue;

// What an application is ordered by, as of its last change.
struct ApplicationRank {
  int32_t priority = 0;
  // Largest first. Empty in a fifo queue.
  absl::InlinedVector<double, 3> shares;
  absl::Time submitted;
  uint64_t arrival = 0;
};

// A live application. Its queue and accounts stay for as long as it does.
struct Application : Staggered {
  std::string id;
  Submitter submitter;
  Queue* queue = nullptr;
  // From the leaf up.
  std::vector<Account*> accounts;
  // Unique in the partition.
  uint64_t arrival = 0;
  // The earliest of its arrival and the creation of its asks.
  absl::Time submitted;
  // For the asks that state none.
  StatedTimes stated_times;
  // Stands for its user in the RunHistory.
  uint64_t user_key = 0;

  AllocationSet allocations;
  // Null until it has a placeholderAsk or a task group.
  std::unique_ptr<Gang> gang;
  // Null unless it names a level of the topology.
  std::unique_ptr<Locality> locality;
  // Absent if it has set none of its own.
  std::optional<absl::Duration> placeholder_timeout;
  // By its creation time, when it arrived.
  absl::Duration initial_age;
  bool hard_gang = false;
  // Whether its running work is preempted together or not at all.
  bool stops_whole = false;
  // Only in the recovery queue, where no quota of its own queue holds it: the
  // most that it may hold, which is what it held after its replays.
  std::optional<HeldResource> replayed;

  // What administrators have ordered. A cancelled one is Failing. One that is
  // held, or in a paused queue, is *on hold*: it stands in no cohort, so the
  // walk never meets its asks.
  std::optional<int32_t> priority;
  bool cancelled = false;
  bool on_hold = false;

  // Lifecycle keeps these.
  ApplicationState state = ApplicationState::kNew;
  absl::Time state_since;
  std::optional<absl::Time> first_running;
  std::vector<StateChange> state_log;
  // Whether it has lingered for long enough, and waits only for work to stop.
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
  // How many of its allocations are victims.
  int64_t victims = 0;
  // How many of its allocations are held, which likewise keeps its place.
  int64_t held = 0;
  // Whether it counts against those limits.
  bool counted = false;

  // The Recorder's own: whose limit on running applications holds it, as far as
  // events have said.
  enum class Hold : uint8_t { kNone, kQueue, kAccount };
  Hold told_hold = Hold::kNone;

  // The RunLog's own. Null unless history is kept.
  std::unique_ptr<RunMeter> meter;

  RecordHook record;

  // The Backlog keeps these, while there are pending asks.
  SummaryTree<AskGroup, Demand> groups;
  Cohort* cohort = nullptr;
  bool stale = false;
  // Searches of its asks from before this were made under other limits.
  Stamp joined_at = 0;
  ApplicationRank rank;
  // It is large, and so stands last: a release reads nothing from here on.
  TreeHook<Application, Demand> hook;

  // Whether it stays for a while once it has no work, in case more is replayed.
  bool lingers() const {
    return state == ApplicationState::kCompleting || cancelled;
  }
  bool admitted() const { return started || promises > 0 || held > 0; }
  // The placeholders that are placed.
  int64_t placeholders() const {
    return gang == nullptr ? 0 : gang->placed_count;
  }
};

inline bool IsGangMember(const Allocation& ask) {
  return ask.is_placeholder() && ask.application->gang->all_or_none();
}

// Whether it must run in one domain with its like. Of a gang proper those are
// the members of its task groups, and of another application all its work.
inline bool KeepsToDomain(const Allocation& one) {
  const Application* application = one.application;
  return application != nullptr && application->locality != nullptr &&
         application->locality->required_depth > 0 &&
         (one.has_task_group() || application->gang == nullptr ||
          !application->gang->all_or_none());
}

// That of an allocation which names one. Made if need be, with the Gang.
TaskGroup& TaskGroupOf(const Allocation& allocation);

// Whether an application in its present state counts as running.
bool CountsAsRunning(const Application& application);

// The group whose limits apply to it; empty if there is none.
absl::string_view ChargedGroup(const Application& application);

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_APPLICATION_H_
