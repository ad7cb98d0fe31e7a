#ifndef BERTH_SCHEDULER_APPLY_QUEUE_TREE_H_
#define BERTH_SCHEDULER_APPLY_QUEUE_TREE_H_

// The shape of a partition's queue tree: what the file makes, what rules add,
// and what goes when it is empty.

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "scheduler/books/partition.h"

namespace berth {

// Interns every resource type that `config` names, for as long as the result
// lives. Fails if the partition would have too many.
absl::StatusOr<HeldResource> InternTypes(const PartitionConfig& config,
                                         TypeTable& types);

// Puts `config` in force, for a first load and a reload alike. Running work
// stays, and is counted anew against user and group limits. InternTypes() must
// be able to succeed.
void Configure(Partition& partition,
               std::shared_ptr<const PartitionConfig> config);

// Marks all queues as draining, since the partition has left the file.
void DrainAllQueues(Partition& partition);

// `parent` has no child of that name. `made_from` may be null, and its types
// must be interned.
Queue& AddDynamicQueue(Partition& partition, Queue& parent,
                       absl::string_view name, bool leaf,
                       const QueueSettings* made_from);

// The queue at `path`, made if need be, with any missing parents. `path` is one
// that FindQueuePlacement() has just returned.
Queue& EnsureLeaf(Partition& partition, const std::string& path);

// The settings that ApplyQueueTags() would give the leaf.
QueueSettings SettingsWithTags(const Queue& leaf, const QueueTags& tags);

// Lets an application's tags override the template of a dynamic leaf. Their
// types must be interned.
void ApplyQueueTags(Partition& partition, Queue& leaf, const QueueTags& tags);
// The same with the settings that tags have led to.
void SetDynamicSettings(Partition& partition, Queue& leaf,
                        QueueSettings settings);

// Deletes `queue` if it is empty and dynamic or draining, and so on upwards.
void PruneQueue(Partition& partition, Queue& queue);

}  // namespace berth

#endif  // BERTH_SCHEDULER_APPLY_QUEUE_TREE_H_
