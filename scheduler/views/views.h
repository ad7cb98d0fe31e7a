#ifndef BERTH_SCHEDULER_VIEWS_VIEWS_H_
#define BERTH_SCHEDULER_VIEWS_VIEWS_H_

// Copies of a partition's state as plain data, which may go to another thread.
// A long list is read as its ids first and then entry by entry, so that the
// reader can let the scheduler run in between; an entry may have gone by then.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "scheduler/model/records.h"
#include "scheduler/model/run_update.h"

namespace berth {

// Outside the scheduler this is only a name, to pass to the functions here.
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
  // Of the nearest paused queue from here up, in words; else empty.
  std::string pause;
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
  // Null for a dynamic queue. It has the limits of users and groups.
  std::shared_ptr<const QueueConfig> config;
};

// A node's devices of one type.
struct DevicesView {
  std::string type;
  // The capacity of one.
  int64_t each = 0;
  // By number. It may be negative.
  std::vector<int64_t> available;
};

struct NodeView {
  std::string id;
  bool schedulable = true;
  // In words, or empty.
  std::string cordon;
  Tags attributes;
  NamedResource capacity;
  NamedResource allocated;
  NamedResource occupied;
  // May be negative. Has every type of the capacity, even at 0.
  NamedResource available;
  std::vector<DevicesView> devices;
  // The levels of the topology that it has, with their values, widest first.
  Tags domain;
  // Foreign ones too, in order of arrival.
  std::vector<AllocationView> allocations;
  // The keys of the asks that it is kept for, and the application of each.
  std::vector<std::string> reservations;
  std::vector<std::string> reserved_for;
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

const PartitionIdentity& IdentityOf(const Partition& partition);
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
std::optional<ApplicationView> ViewApplication(const Partition& partition,
                                               absl::string_view id);
// As an update with only its names and, as far as they have got, its running
// tasks.
std::optional<RunUpdate> ViewRunningTasks(const Partition& partition,
                                          absl::string_view id, absl::Time now);
// Completed, failed and rejected applications, oldest first.
std::vector<std::shared_ptr<const ApplicationView>> ViewEndedApplications(
    const Partition& partition);

// Those with live applications, by name.
std::vector<ConsumerView> ViewUsers(const Partition& partition);
std::vector<ConsumerView> ViewGroups(const Partition& partition);

// The same with counts in place of lists.

// A node with counts in place of its allocations.
struct BriefNodeView {
  NodeView node;
  int64_t allocations = 0;
  int64_t foreign_allocations = 0;
};

// An application with counts in place of its allocations and asks.
struct BriefApplicationView {
  ApplicationView application;
  int64_t allocations = 0;
  // The placements still wanted.
  int64_t pending = 0;
  // The `obstacle` of its best pending ask.
  std::string wait_reason;
};

std::optional<BriefNodeView> ViewBriefNode(const Partition& partition,
                                           absl::string_view id);
std::optional<BriefApplicationView> ViewBriefApplication(
    const Partition& partition, absl::string_view id);

// The applications at or below the queue `top` that are Accepted but already
// count as running, as does a gang with only placeholders placed. By the path
// of their queue, and then in order of arrival.
absl::btree_map<std::string, std::vector<std::string>> ViewAllocatingAccepted(
    const Partition& partition, absl::string_view top);

// For job admission, the listing of usage and the simulator. (queue_views.cc)

struct QueueRoom {
  std::string path;
  // Root's is the capacity, where a missing type is 0. Elsewhere it is
  // unlimited.
  NamedResource max;
  NamedResource allocated;

  bool operator==(const QueueRoom&) const = default;
};

// Of the leaf and then each of its ancestors. NOT_FOUND if `path` is no leaf.
absl::StatusOr<std::vector<QueueRoom>> ViewQueueRoom(const Partition& partition,
                                                     absl::string_view path);

// The free room that reservations keep from work which would outlast them.
NamedResource ViewKeptIdle(const Partition& partition);
// With placeholders. Empty if there is no such application.
NamedResource ViewAllocated(const Partition& partition,
                            absl::string_view application);

// Of the leaves whose factor is not 1, by their names in reports.
absl::btree_map<std::string, double> ViewUsageFactors(
    const Partition& partition);

// Nothing if there is no such live application.
std::optional<ApplicationState> ViewStateOf(const Partition& partition,
                                            absl::string_view application);
// Empty if there is none.
std::string ViewQueueOf(const Partition& partition,
                        absl::string_view application);

// Where the placement rules would send it. Its groups must be known.
QueuePlacement ViewQueuePlacement(const Partition& partition,
                                  const NewApplication& application);

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_VIEWS_H_
