#ifndef BERTH_SCHEDULER_VIEWS_QUEUE_ROOM_H_
#define BERTH_SCHEDULER_VIEWS_QUEUE_ROOM_H_

#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/quantity.h"

// What job admission and the listing of usage need to know of a partition.
namespace berth {

struct Partition;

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

// With placeholders. Empty if there is no such application.
NamedResource ViewAllocated(const Partition& partition,
                            absl::string_view application);

// Of the leaves whose factor is not 1, by their names in reports.
absl::btree_map<std::string, double> ViewUsageFactors(
    const Partition& partition);

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_QUEUE_ROOM_H_
