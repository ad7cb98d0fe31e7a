#ifndef BERTH_ADMIN_ROUTES_PARTITION_READER_H_
#define BERTH_ADMIN_ROUTES_PARTITION_READER_H_

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "admin/http/router.h"
#include "rmproxy/cluster_admin.h"
#include "scheduler/views/views.h"

namespace berth {

// Reads the partition that a route names, for one request. The functions that
// are given a Partition run on the scheduler's loop and should only copy.
class PartitionReader {
 public:
  using Ids = absl::StatusOr<std::vector<std::string>>;

  using Lister = std::function<Ids(const Partition&)>;
  template <typename View>
  using Viewer =
      std::function<std::optional<View>(const Partition&, absl::string_view)>;

  // Reads fail once the client has gone. `request` must outlive them.
  void StopIfAbandoned(const HttpRequest& request) { request_ = &request; }

  // `name` is bare or `[rm]name`.
  PartitionReader(ClusterAdmin& cluster, std::string name)
      : cluster_(cluster), key_(std::move(name)) {}
  PartitionReader(ClusterAdmin& cluster, const PartitionView& partition)
      : cluster_(cluster), key_("[" + partition.rm + "]" + partition.name) {}

  // NOT_FOUND if there is no such partition. After one success, later reads
  // keep to that RM.
  absl::Status Read(const std::function<void(const Partition&)>& read);

  // Takes the ids that `list` gives, then the `view` of each that is still
  // there, for a fifth of a millisecond at a time. Between those pages the
  // scheduler runs and `take` gets the views, in order, on the caller's thread.
  template <typename View>
  absl::Status ReadEach(const Lister& list, const Viewer<View>& view,
                        const std::function<void(View)>& take);

  // Without the `[rm]`. Set by the first read.
  const std::string& name() const { return name_; }

  // NOT_FOUND for a `kind` of thing, such as "queue", that the partition lacks.
  absl::Status Lacks(absl::string_view kind, absl::string_view id) const;

 private:
  ClusterAdmin& cluster_;
  const HttpRequest* request_ = nullptr;
  std::string key_;
  std::string name_;
};

using PartitionHandler =
    std::function<absl::StatusOr<HttpResponse>(PartitionReader&, const Call&)>;

// Adds the GET route at /ws/v1/partition/{partition}/`path`.
void AddPartitionRoute(Router& router, ClusterAdmin& cluster,
                       absl::string_view path, const PartitionHandler& handler);

// INVALID_ARGUMENT unless a queue could have this path.
absl::Status CheckQueuePath(absl::string_view path);

template <typename View>
absl::Status PartitionReader::ReadEach(const Lister& list,
                                       const Viewer<View>& view,
                                       const std::function<void(View)>& take) {
  using Clock = std::chrono::steady_clock;
  // An ask that comes during a page waits for the rest of it.
  constexpr std::chrono::microseconds kPageTime(200);
  std::optional<Ids> ids;
  size_t next = 0;
  const auto more = [&] { return ids->ok() && next < (*ids)->size(); };
  do {
    std::vector<View> page;
    absl::Status fault = Read([&](const Partition& partition) {
      if (!ids.has_value()) ids = list(partition);
      const Clock::time_point end = Clock::now() + kPageTime;
      while (more()) {
        if (std::optional<View> found = view(partition, (**ids)[next++])) {
          page.push_back(*std::move(found));
        }
        if (Clock::now() >= end) break;
      }
    });
    if (!fault.ok()) return fault;
    // Where cores are few, an ask would otherwise wait out this thread's slice.
    Clock::time_point pause = Clock::now() + kPageTime;
    for (View& entry : page) {
      take(std::move(entry));
      if (Clock::now() < pause) continue;
      std::this_thread::yield();
      pause = Clock::now() + kPageTime;
    }
  } while (more());
  return ids->status();
}

}  // namespace berth

#endif  // BERTH_ADMIN_ROUTES_PARTITION_READER_H_
