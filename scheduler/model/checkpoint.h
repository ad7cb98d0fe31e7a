#ifndef BERTH_SCHEDULER_MODEL_CHECKPOINT_H_
#define BERTH_SCHEDULER_MODEL_CHECKPOINT_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "core/config/config.h"
#include "scheduler/model/allocation.h"
#include "scheduler/model/application.h"
#include "scheduler/model/devices.h"
#include "scheduler/model/input.h"
#include "scheduler/model/output.h"
#include "scheduler/model/reservation.h"

namespace berth {

// The state of one resource manager as plain records, from which another
// instance can go on. Sums, indexes, caches and open questions are left out.
// A field means what it does in the thing that the record is of.
//
// Clients keep these across upgrades of the server.
// rmproxy/wire/record_fields.h says how they may change.

struct RmRecord {
  absl::Time written;
  // How far the writer's wall clock was ahead of the times in its records.
  absl::Duration clock_steps;
  uint64_t last_asked = 0;
  uint64_t last_answered = 0;
  // How many records there are, with this one.
  uint64_t records = 0;
};

struct PartitionRecord {
  std::string name;
  bool draining = false;
  absl::Time state_since;
  uint64_t arrivals = 0;
  // What a partition goes on with if the next instance's queues lack it.
  NodeSortConfig node_sort;
  bool preemption_enabled = true;
  bool quota_preemption_enabled = false;
};

struct QueueRecord {
  std::string path;
  bool leaf = true;
  // Without its children. Absent for a dynamic queue, which has the next two.
  std::optional<QueueConfig> config;
  std::optional<QueueSettings> made_from;
  QueueSettings settings;
  std::optional<absl::Time> over_since;
};

struct NodeRecord {
  std::string id;
  bool schedulable = true;
  Tags attributes;
  NamedResource capacity;
  NamedResource occupied;
};

struct EstimateRecord {
  Seconds expected = 0;
  bool guessed = true;
};

struct TaskGroupRecord {
  std::string name;
  PlaceholderTally tally;
  std::optional<EstimateRecord> estimate;
};

struct GangRecord {
  NamedResource wanted;
  bool was_placed = false;
  bool was_replayed = false;
  std::optional<absl::Time> deadline;
  std::vector<TaskGroupRecord> task_groups;
};

struct ApplicationRecord {
  using History = absl::btree_map<std::string, NamedResource>;

  uint64_t arrival = 0;
  std::string id;
  // The path.
  std::string queue;
  Submitter submitter;
  absl::Time submitted;
  StatedTimes stated_times;
  std::optional<GangRecord> gang;
  std::optional<absl::Duration> placeholder_timeout;
  absl::Duration initial_age;
  bool hard_gang = false;
  bool stops_whole = false;
  std::optional<NamedResource> replayed;
  ApplicationState state = ApplicationState::kNew;
  absl::Time state_since;
  std::optional<absl::Time> first_running;
  std::vector<StateChange> state_log;
  bool closing = false;
  bool started = false;
  NamedResource peak;
  History history;
  History preempted_history;
  History placeholder_history;
  // Of its Locality.
  std::string required_level;
  std::string preferred_level;
  bool cancelled = false;
};

// A place in an open proposal. A proposal has no record of its own: once none
// of its members is left, its answer changes nothing.
struct ProposalSeat {
  uint64_t proposal = 0;
  uint32_t index = 0;
  uint32_t members = 0;
  // Whether the shim has released it, if it turns out to have taken it.
  bool released = false;
};

struct AllocationRecord {
  uint64_t arrival = 0;
  // The arrival of its application, or 0 for foreign work.
  uint64_t application = 0;
  std::string key;
  std::string id;
  // As opposed to keyed; see AllocationSet.
  bool counted = false;
  // Where it is placed or, with `replaces`, its destination.
  std::string node;
  // The arrival of the placeholder that it is replacing, or 0.
  uint64_t replaces = 0;
  int32_t remaining = 0;
  Size size;
  std::shared_ptr<const AskDetails> details;
  AskTraits traits;
  Dialect dialect = Dialect::kAllocations;
  Foreign foreign = Foreign::kNo;
  absl::Time created;
  absl::Time placed_at;
  absl::Time started;
  EstimateRecord estimate;
  absl::Duration time_limit;
  std::optional<absl::Time> stopping_since;
  Departure departure = Departure::kNone;
  absl::Time due;
  bool replaced_placeholder = false;
  bool needs_token = false;
  bool awaits_token = false;
  // Set while it is held for the shim.
  std::optional<ProposalSeat> seat;
  bool unwanted = false;
  bool told_unschedulable = false;
  DeviceSet devices = 0;
  bool devices_guessed = false;
};

struct ReservationRecord {
  uint64_t number = 0;
  // The arrival of the application, and the key of the group's first ask.
  uint64_t application = 0;
  std::string key;
  ReservationReason reason = ReservationReason::kPlanned;
  std::vector<std::string> nodes;
  std::optional<absl::Time> waits_until;
  // Of a planned one, and of its booking.
  absl::Time since;
  absl::Time made_at;
  absl::Time start;
  std::optional<absl::Time> deadline;
  absl::Time horizon;
  // One for each node, or none.
  std::vector<DeviceSet> devices;
};

// A proposed placement whose node was removed before the answer came. If the
// shim says yes, it is owed the release.
struct OrphanRecord {
  ProposalSeat seat;
  std::string application;
  std::string key;
  std::string id;
  // Of the ask that it went back to, or 0.
  uint64_t arrival = 0;
  // Whether the shim has since sent that counted ask again, with a count of its
  // own.
  bool superseded = false;
};

// A replay that waits for its node or application.
struct ReplayRecord {
  uint64_t number = 0;
  AllocationEntry entry;
  absl::Time deadline;
};

// An application that waits for its user's groups.
struct LookUpRecord {
  uint64_t number = 0;
  NewApplication application;
};

// What came for such an application meanwhile.
struct DeferredRecord {
  uint64_t number = 0;
  std::variant<AllocationEntry, ReleaseEntry> entry;
};

// Any record. The order of the kinds is part of the format.
using RecordRef =
    std::variant<const RmRecord*, const PartitionRecord*, const QueueRecord*,
                 const NodeRecord*, const ApplicationRecord*,
                 const AllocationRecord*, const ReservationRecord*,
                 const OrphanRecord*, const ReplayRecord*, const LookUpRecord*,
                 const DeferredRecord*>;

// Takes the records that have changed.
class RecordSink {
 public:
  virtual ~RecordSink() = default;

  // `partition` numbers the RM's partitions from 1. The record is valid during
  // the call.
  virtual void Put(uint64_t id, uint64_t partition, RecordRef record) = 0;
  virtual void Erase(uint64_t id) = 0;
  // Whether it would rather take the rest later.
  virtual bool full() const = 0;
};

struct PartitionCheckpoint {
  // Exactly one, unless the checkpoint is damaged.
  std::vector<PartitionRecord> own;
  std::vector<QueueRecord> queues;
  std::vector<NodeRecord> nodes;
  std::vector<ApplicationRecord> applications;
  std::vector<AllocationRecord> allocations;
  std::vector<ReservationRecord> reservations;
  std::vector<OrphanRecord> orphans;
  std::vector<ReplayRecord> replays;
  std::vector<LookUpRecord> look_ups;
  std::vector<DeferredRecord> deferred;
};

// All the records of one commit. Nothing about them has been checked.
struct Checkpoint {
  RmRecord rm;
  // By number.
  std::map<uint64_t, PartitionCheckpoint> partitions;
};

// The refusal of one, which is DATA_LOSS.
absl::Status DamagedCheckpoint(absl::string_view cause);

// Puts each list in the order in which it is restored. It is a step of its own
// so that it need not run on the loop.
void SortForRestoring(Checkpoint& checkpoint);

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_CHECKPOINT_H_
