#ifndef BERTH_RMPROXY_CLUSTER_ADMIN_H_
#define BERTH_RMPROXY_CLUSTER_ADMIN_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/config/config.h"
#include "scheduler/cluster_context.h"
#include "scheduler/views/preview.h"

namespace berth {

// All the queues that administrators have put in force. They outrank the text
// that a shim sends, now or when it registers later.
struct AdminQueues {
  // For every RM that `by_rm` lacks. If null, those use their own text.
  std::shared_ptr<const Config> for_all;
  absl::btree_map<std::string, std::shared_ptr<const Config>> by_rm;

  // Null if that RM's own text counts.
  std::shared_ptr<const Config> For(const std::string& rm) const {
    const auto found = by_rm.find(rm);
    return found == by_rm.end() ? for_all : found->second;
  }
};

class EventLoop;
class Dispatcher;

// An RmProxy as its administrators see it, without the wire's heavy headers.
// Thread-safe. Each call waits for the loop, so none may be made from it.
class ClusterAdmin {
 public:
  ClusterAdmin(EventLoop& loop, Dispatcher& dispatcher)
      : loop_(loop), dispatcher_(dispatcher) {}

  // Runs `read` on the loop, after everything already answered. It holds up
  // scheduling, so it should copy views for a millisecond at most, and it must
  // change nothing.
  void Inspect(absl::FunctionRef<void(ClusterContext&)> read);

  // Replaces the administrators' queues and reloads the RMs, all or none.
  // Returns what that did to each registered RM. It fails if a partition would
  // have too many resource types, or if an RM would go back to a text of its
  // own that is invalid.
  absl::StatusOr<std::vector<ReloadPreview>> SetQueues(AdminQueues queues);
  // What SetQueues() would return.
  absl::StatusOr<std::vector<ReloadPreview>> PreviewQueues(
      const AdminQueues& queues);

 private:
  EventLoop& loop_;
  Dispatcher& dispatcher_;
};

}  // namespace berth

#endif  // BERTH_RMPROXY_CLUSTER_ADMIN_H_
