#include "quota/jobs/cluster_room.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "core/text.h"
#include "quota/kube_quantity.h"
#include "rmproxy/cluster_admin.h"
#include "scheduler/views/views.h"

namespace berth {
namespace {

void RenameVcore(NamedResource& resource) {
  if (auto node = resource.extract(kVcore)) resource[kCpu] = node.mapped();
}

absl::StatusOr<ClusterRoom::Path> ReadPath(ClusterContext& context,
                                           const InPartition& queue) {
  const Partition* partition = context.FindPartition(queue.first);
  if (partition == nullptr) {
    return absl::NotFoundError(
        absl::StrCat("there is no partition ", Quoted(queue.first)));
  }
  absl::StatusOr<std::vector<QueueRoom>> rooms =
      ViewQueueRoom(*partition, queue.second);
  if (!rooms.ok()) return rooms.status();
  for (QueueRoom& room : *rooms) {
    RenameVcore(room.max);
    RenameVcore(room.allocated);
  }
  return ClusterRoom::Path{IdentityOf(*partition).qualified_name,
                           *std::move(rooms)};
}

}  // namespace

ClusterRoom ReadRoomIn(ClusterContext& context, const RoomQuery& query) {
  ClusterRoom room;
  for (const InPartition& queue : query.queues)
    room.paths[queue] = ReadPath(context, queue);
  for (const InPartition& application : query.applications) {
    const Partition* partition = context.FindPartition(application.first);
    if (partition == nullptr) continue;
    RenameVcore(room.allocated[application] =
                    ViewAllocated(*partition, application.second));
  }
  return room;
}

RoomReader ReadRoomOf(ClusterAdmin& cluster) {
  return [&cluster](const RoomQuery& query) {
    ClusterRoom room;
    cluster.Inspect(
        [&](ClusterContext& context) { room = ReadRoomIn(context, query); },
        query.on_change);
    return room;
  };
}

}  // namespace berth
