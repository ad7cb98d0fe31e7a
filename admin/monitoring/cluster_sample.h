#ifndef BERTH_ADMIN_MONITORING_CLUSTER_SAMPLE_H_
#define BERTH_ADMIN_MONITORING_CLUSTER_SAMPLE_H_

#include <string>
#include <vector>

#include "absl/time/time.h"
#include "rmproxy/cluster_admin.h"
#include "scheduler/views/samples.h"

namespace berth {

struct PartitionSample {
  std::string rm;
  std::string name;
  NodesSample nodes;
  // Of all its queues.
  PerState live;
  // Root first.
  std::vector<QueueSample> queues;
};

// All that one scrape shows.
struct ClusterSample {
  absl::Time time;
  ClusterTally tally;
  std::vector<RmLoad> loads;
  std::vector<PartitionSample> partitions;
  int64_t omitted_queues = 0;
  int64_t omitted_accounts = 0;
};

// Visits the loop many times, briefly, so the parts are not of one instant.
ClusterSample SampleCluster(ClusterAdmin& cluster);

}  // namespace berth

#endif  // BERTH_ADMIN_MONITORING_CLUSTER_SAMPLE_H_
