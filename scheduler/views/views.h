#ifndef BERTH_SCHEDULER_VIEWS_VIEWS_H_
#define BERTH_SCHEDULER_VIEWS_VIEWS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "core/config/config.h"
#include "scheduler/events.h"
#include "scheduler/output.h"

// Copies of a partition's state as plain data, which may go to another thread.
// A long list is read as its ids first and then entry by entry, so that the
// reader can let the scheduler run in between; an entry may have gone by then.
namespace berth {

struct Partition;

struct PartitionView {
  std::string rm;
  // Without the `[rm]`.
  std::string name;
  // The last that it had, if it is draining.
  std::shared_ptr<const PartitionConfig> config;
  // Whether a reload has removed it.
  bool draining = false;
  absl::Time state_since;
  absl::Time registered;
  NamedResource capacity;
  NamedResource allocated;
  int64_t nodes = 0;
  int64_t allocations = 0;
  // Ended ones too. Only the states that occur.
  absl::btree_map<ApplicationState, int64_t> applications;
};

struct QueueView {
  std::string path;
  // Paths. Root's parent is empty.
  std::string parent;
  std::vector<std::string> children;
  bool leaf = true;
  bool dynamic = false;
  bool draining = false;
  // Root's `max` is the capacity of all nodes.
  QueueSettings settings;
  // Of a parent: its own, or the nearest above it.
  std::optional<QueueSettings> child_template;
  NamedResource allocated;
  NamedResource pending;
  // The victims that have yet to stop.
  NamedResource preempting;
  // Per type, the least maximum − usage from here up to root.
  NamedResource headroom;
  int64_t running_applications = 0;
  // Absent while nothing is pending.
  std::optional<int32_t> priority;
};

// An allocation, or an ask if `node` is empty.
struct AllocationView {
  // Empty for foreign work.
  std::string application;
  std::string key;
  std::string id;
  std::string node;
  Size size;
  // May be null.
  std::shared_ptr<const AskDetails> details;
  AskTraits traits;
  Foreign foreign = Foreign::kNo;
  absl::Time created;
  absl::Time placed_at;
  bool preempted = false;
  bool replaced_placeholder = false;
  // Of an ask: whether it waits for victims.
  bool has_preempted = false;
  // Of an ask: the placements still wanted, and what blocks it now. That is
  // empty if it is about to be placed.
  int32_t remaining = 0;
  std::string obstacle;
};

struct NodeView {
  std::string id;
  bool schedulable = true;
  Tags attributes;
  NamedResource capacity;
  NamedResource allocated;
  NamedResource occupied;
  // May be negative. Has every type of the capacity, even at 0.
  NamedResource available;
  // Foreign ones too, in order of arrival.
  std::vector<AllocationView> allocations;
  // The keys of the asks that it is kept for.
  std::vector<std::string> reservations;
};

// What became of the placeholders of one task group.
struct TaskGroupView {
  std::string name;
  // Of the first.
  Size size;
  int64_t count = 0;
  int64_t replaced = 0;
  int64_t timed_out = 0;
};

struct ApplicationView {
  std::string id;
  // The path. For a rejected application, the name that it asked for.
  std::string queue;
  Submitter submitter;
  ApplicationState state = ApplicationState::kNew;
  // Without New. Only the latest hundred or so changes are kept.
  std::vector<StateChange> state_log;
  std::string rejection;
  absl::Time submitted;
  std::optional<absl::Time> first_running;
  std::optional<absl::Time> finished;
  // Without placeholders.
  NamedResource allocated;
  NamedResource peak;
  NamedResource pending;
  // Of its best pending ask.
  std::optional<int32_t> priority;
  // Both in order of arrival.
  std::vector<AllocationView> allocations;
  std::vector<AllocationView> asks;
  // The keys of its asks that hold reservations.
  std::vector<std::string> reservations;
  // By name.
  std::vector<TaskGroupView> task_groups;
  // Quantity × whole seconds of what it has released, by instance type: of real
  // allocations, of the victims among those, and of placeholders.
  absl::btree_map<std::string, NamedResource> history;
  absl::btree_map<std::string, NamedResource> preempted_history;
  absl::btree_map<std::string, NamedResource> placeholder_history;
};

// What one user or group uses in the subtree of one queue.
struct UsageView {
  std::string queue;
  NamedResource allocated;
  std::vector<std::string> running_applications;
  // Its limit here, if it has one; else empty and 0.
  NamedResource max;
  int64_t max_applications = 0;
  // Only the queues in which it has applications.
  std::vector<UsageView> children;
};

// A user, or a group that is under a limit.
struct ConsumerView {
  std::string name;
  // Its live applications, each with the group that is charged, or "".
  absl::btree_map<std::string, std::string> applications;
  UsageView root;
};

PartitionView ViewPartition(const Partition& partition);

// Parents before their children, and siblings by name.
std::vector<std::string> QueuePaths(const Partition& partition);
// `path` ignores case.
std::optional<QueueView> ViewQueue(const Partition& partition,
                                   absl::string_view path);

// In no particular order.
std::vector<std::string> NodeIds(const Partition& partition);
std::optional<NodeView> ViewNode(const Partition& partition,
                                 absl::string_view id);

// Of live applications, in order of arrival. With `queue`, those of that queue
// alone, or nullopt if there is no such queue.
std::vector<std::string> ApplicationIds(const Partition& partition);
std::optional<std::vector<std::string>> ApplicationIds(
    const Partition& partition, absl::string_view queue);
// Brings indexes up to date, which changes no decision.
std::optional<ApplicationView> ViewApplication(Partition& partition,
                                               absl::string_view id);
// Completed, failed and rejected applications, oldest first.
std::vector<std::shared_ptr<const ApplicationView>> ViewEndedApplications(
    const Partition& partition);

// Those with live applications, by name.
std::vector<ConsumerView> ViewUsers(const Partition& partition);
std::vector<ConsumerView> ViewGroups(const Partition& partition);

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_VIEWS_H_
