#ifndef BERTH_SIMULATOR_SUMMARY_H_
#define BERTH_SIMULATOR_SUMMARY_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/numeric/int128.h"
#include "absl/time/time.h"
#include "simulator/virtual_cluster.h"
#include "simulator/workload.h"

namespace berth {

// An exact sum of amount × seconds. Bytes over months need more than 64 bits.
class ResourceSeconds {
 public:
  // Neither may be negative.
  void Add(int64_t amount, absl::Duration duration);

  double ToDouble() const;
  // In plain digits, with a fraction only if there is one.
  std::string ToString() const;

 private:
  absl::uint128 whole_ = 0;
  // Below 10⁹.
  uint64_t billionths_ = 0;
};

struct TypeUsage {
  // Of all nodes.
  int64_t capacity = 0;
  ResourceSeconds used;
  // used ÷ (capacity × makespan), or 0 if that is 0.
  double utilization = 0;
};

// Of the completed jobs; 0 if there are none. Percentiles are by nearest rank.
struct Waits {
  absl::Duration mean;
  absl::Duration p50;
  absl::Duration p95;
  absl::Duration max;
};

// The jobs that are unschedulable for one reason.
struct UnschedulableJobs {
  std::string reason;
  int64_t jobs = 0;
  std::string first_job;
};

struct Summary {
  int64_t nodes = 0;
  int64_t jobs = 0;
  int64_t completed = 0;
  int64_t unschedulable = 0;
  // The commonest first.
  std::vector<UnschedulableJobs> reasons;
  // From the first arrival to the last completion.
  absl::Duration makespan;
  Waits waits;
  // Each type that a node has or a job wants.
  absl::btree_map<std::string, TypeUsage> usage;
};

// `outcomes` is what RunVirtualCluster() returned for `nodes` and `jobs`.
Summary Summarize(const std::vector<SimulatedNode>& nodes,
                  const std::vector<Job>& jobs,
                  const std::vector<JobOutcome>& outcomes);

}  // namespace berth

#endif  // BERTH_SIMULATOR_SUMMARY_H_
