#ifndef BERTH_QUOTA_JOBS_CLUSTER_ROOM_H_
#define BERTH_QUOTA_JOBS_CLUSTER_ROOM_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/status/statusor.h"
#include "quota/jobs/job_book.h"
#include "scheduler/views/views.h"

namespace berth {

class ClusterAdmin;
class ClusterContext;

struct RoomQuery {
  absl::btree_set<InPartition> queues;
  absl::btree_set<InPartition> applications;
  // Is called once when the answer may have changed, and must not wait.
  std::weak_ptr<const std::function<void()>> on_change;
};

// What the scheduler had at one moment, with `cpu` for its `vcore`.
struct ClusterRoom {
  struct Path {
    // `[rm]name`.
    std::string partition;
    // From the leaf up.
    std::vector<QueueRoom> queues;
  };

  // NOT_FOUND for one that is no leaf.
  absl::btree_map<InPartition, absl::StatusOr<Path>> paths;
  absl::btree_map<InPartition, NamedResource> allocated;
};

// Answers for everything in the query. It may wait.
using RoomReader = std::function<ClusterRoom(const RoomQuery&)>;

// On the scheduler's loop. It leaves `on_change` to the caller.
ClusterRoom ReadRoomIn(ClusterContext& context, const RoomQuery& query);

// `cluster` must outlive the result.
RoomReader ReadRoomOf(ClusterAdmin& cluster);

}  // namespace berth

#endif  // BERTH_QUOTA_JOBS_CLUSTER_ROOM_H_
