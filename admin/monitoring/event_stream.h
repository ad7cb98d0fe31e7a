#ifndef BERTH_ADMIN_MONITORING_EVENT_STREAM_H_
#define BERTH_ADMIN_MONITORING_EVENT_STREAM_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "admin/http/message.h"
#include "rmproxy/cluster_admin.h"

namespace berth {

// How many events are copied in one visit to the scheduler's loop.
inline constexpr int64_t kEventsPerVisit = 256;

// Opens event streams, within the limits on how many there may be. A stream is
// only a place in the ring, so a reader that stalls costs the scheduler
// nothing; it ends once the ring has dropped a live event that it has not sent.
// Thread-safe.
class EventStreams : public std::enable_shared_from_this<EventStreams> {
 public:
  // `instance` is what the first line of each stream names.
  EventStreams(ClusterAdmin& cluster, std::string instance)
      : cluster_(cluster), instance_(std::move(instance)) {}

  // One that starts `count` events before the end of `ring`, or UNAVAILABLE.
  absl::StatusOr<std::shared_ptr<HttpStream>> Open(const std::string& host,
                                                   const EventPage& ring,
                                                   int64_t count);

 private:
  class Reader;

  void Close(const std::string& host);

  ClusterAdmin& cluster_;
  const std::string instance_;

  std::mutex mutex_;
  int64_t open_ = 0;
  absl::flat_hash_map<std::string, int64_t> open_by_host_;
};

}  // namespace berth

#endif  // BERTH_ADMIN_MONITORING_EVENT_STREAM_H_
