#include "rmproxy/cluster_admin.h"

#include <utility>

#include "rmproxy/dispatcher.h"
#include "rmproxy/event_loop.h"

namespace berth {

void ClusterAdmin::Inspect(absl::FunctionRef<void(ClusterContext&)> read) {
  loop_.Call([&] { read(dispatcher_.cluster()); });
}

absl::StatusOr<std::vector<ReloadPreview>> ClusterAdmin::SetQueues(
    AdminQueues queues) {
  absl::StatusOr<std::vector<ReloadPreview>> result;
  loop_.Call([&] { result = dispatcher_.SetQueues(std::move(queues)); });
  return result;
}

absl::StatusOr<std::vector<ReloadPreview>> ClusterAdmin::PreviewQueues(
    const AdminQueues& queues) {
  absl::StatusOr<std::vector<ReloadPreview>> result;
  loop_.Call([&] { result = dispatcher_.PreviewQueues(queues); });
  return result;
}

}  // namespace berth
