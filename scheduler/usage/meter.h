#ifndef BERTH_SCHEDULER_USAGE_METER_H_
#define BERTH_SCHEDULER_USAGE_METER_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/btree_map.h"
#include "absl/time/time.h"
#include "scheduler/queues/queue.h"
#include "scheduler/usage/usage.h"

namespace berth {

struct Partition;

// Measures the time-weighted mean allocation of each leaf from one sample to
// the next. It costs nothing until the first.
class UsageMeter {
 public:
  explicit UsageMeter(const Partition& partition) : partition_(partition) {}

  // Before the usage of the leaf's own applications changes.
  void NoteChange(const Queue& leaf, absl::Time now) {
    if (started_.has_value()) Advance(leaf, now);
  }

  // As ClusterAdmin::TakeUsageSamples().
  UsageSample TakeSample(absl::Time now, bool always);

 private:
  // It outlives a dynamic leaf.
  struct Integral {
    std::string name;
    absl::Time up_to;
    absl::btree_map<std::string, double> unit_seconds;
  };

  void Advance(const Queue& leaf, absl::Time now);

  const Partition& partition_;
  std::optional<absl::Time> started_;
  // By the queue's number.
  absl::btree_map<uint64_t, Integral> integrals_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_USAGE_METER_H_
