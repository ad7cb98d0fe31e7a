#ifndef BERTH_RMPROXY_CLUSTER_ADMIN_H_
#define BERTH_RMPROXY_CLUSTER_ADMIN_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/config/config.h"
#include "rmproxy/extra_config.h"
#include "scheduler/cluster_context.h"
#include "scheduler/model/run_update.h"
#include "scheduler/model/usage.h"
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

// Some consecutive events, and the state of the ring when they were read.
struct EventPage {
  EventSettings settings;
  // As in EventRing.
  int64_t lowest = 0;
  int64_t next = 0;
  std::vector<EventRecord> records;
};

// Is called on the loop, and so must not wait. Letting it expire cancels it.
using Watcher = std::weak_ptr<const std::function<void()>>;

// How far behind the loop is with one RM, and the RM with its responses.
struct RmLoad {
  std::string rm;
  size_t inbox_requests = 0;
  size_t inbox_bytes = 0;
  size_t outbox_bytes = 0;
  // From the arrival of a request until the loop takes it.
  LatencyHistogram delays;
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
  //
  // `on_change` is called once, when anything that it read may have changed.
  void Inspect(absl::FunctionRef<void(ClusterContext&)> read,
               Watcher on_change = {});

  // Of each partition whose RM has had a stream in the last 60 s. With `all`
  // false, it starts to measure only once some queue orders by history, and
  // until then `queues` is empty.
  std::vector<UsageSample> TakeUsageSamples(bool all);
  // For the partition with this qualified name, if it is still there.
  void SetUsageHistory(const std::string& cluster, UsageHistory history);

  // Replaces the administrators' queues and reloads the RMs, all or none. It
  // fails if a partition would have too many resource types, or if an RM would
  // go back to a text of its own that is invalid.
  absl::Status SetQueues(AdminQueues queues);
  // What SetQueues() would do to each registered RM, or why it would fail.
  absl::StatusOr<std::vector<ReloadPreview>> PreviewQueues(
      const AdminQueues& queues);

  // Drops an RM and all that it has. Fails with NOT_FOUND, or with
  // FAILED_PRECONDITION while it has a stream or is in this process.
  absl::Status ForgetRm(const std::string& rm);

  // As EventRing::Read(). Keep `count` to a few hundred. If `start` is the next
  // event to come, `watcher` is called once when it has come or tracking ends.
  EventPage ReadEvents(int64_t start, int64_t count, Watcher watcher = {});

  // By rmID.
  std::vector<RmLoad> Loads();

  // From now on it collects the history of applications, which must then be
  // taken.
  void KeepRuns();
  // As in the ClusterContext. A life ends 60 s after its RM's last stream. If
  // nothing is left, `watcher` is called once when there is more.
  HistoryBatch TakeHistory(size_t most, Watcher watcher);

  // Whether or not its partition is registered.
  void SetControl(const Control& control);
  void SetPools(const NewPools& pools);

 private:
  EventLoop& loop_;
  Dispatcher& dispatcher_;
};

}  // namespace berth

#endif  // BERTH_RMPROXY_CLUSTER_ADMIN_H_
