#ifndef BERTH_SCHEDULER_VIEWS_HEALTH_VIEWS_H_
#define BERTH_SCHEDULER_VIEWS_HEALTH_VIEWS_H_

#include <cstdint>
#include <string>
#include <vector>

namespace berth {

struct Partition;

// What is wrong with some partitions, a line for each offender. Only
// `negative_nodes` can fill without a bug in Berth: a shim may overcommit.
struct HealthView {
  using Faults = std::vector<std::string>;

  Faults negative_partitions;
  Faults negative_nodes;
  // The rest share out what CheckInvariants() finds.
  Faults partition_sums;
  Faults node_sums;
  Faults orphans_on_nodes;
  Faults orphans_in_applications;
  Faults other_of_nodes;
  Faults other;

  int64_t nodes = 0;
  // One for each node that it keeps.
  int64_t reservations = 0;
};

// Adds the partition to `view`. Linear in its nodes, asks and allocations.
void AddToHealth(const Partition& partition, HealthView& view);

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_HEALTH_VIEWS_H_
