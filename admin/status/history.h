#ifndef BERTH_ADMIN_STATUS_HISTORY_H_
#define BERTH_ADMIN_STATUS_HISTORY_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <thread>

#include "absl/time/time.h"
#include "admin/json/json.h"
#include "rmproxy/cluster_admin.h"

namespace berth {

// How much ran in all partitions together, sampled by a thread of its own.
// Thread-safe.
class ClusterHistory {
 public:
  static constexpr size_t kSamplesKept = 1440;

  // The first sample is taken after one `period`. `cluster` must outlive it.
  explicit ClusterHistory(ClusterAdmin& cluster,
                          absl::Duration period = absl::Minutes(1));

  // What the thread does once a period.
  void TakeSample(absl::Time now);

  // Oldest first.
  JsonList Applications() const;
  JsonList Containers() const;

 private:
  struct Sample {
    absl::Time time;
    int64_t applications = 0;
    int64_t containers = 0;
  };

  JsonList List(const char* name, int64_t Sample::* count) const;

  ClusterAdmin& cluster_;
  mutable std::mutex mutex_;
  std::deque<Sample> samples_;
  std::jthread thread_;
};

}  // namespace berth

#endif  // BERTH_ADMIN_STATUS_HISTORY_H_
