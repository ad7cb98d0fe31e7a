#ifndef BERTH_SCHEDULER_VIEWS_HEALTH_VIEWS_H_
#define BERTH_SCHEDULER_VIEWS_HEALTH_VIEWS_H_

#include <cstddef>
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

// Audits one partition in short steps, so that scheduling can go on between
// them. What comes or goes meanwhile may be left out.
class HealthAudit {
 public:
  // A step ends with the application or node that brings it to this many.
  static constexpr size_t kAllocationsPerStep = 2000;

  // Adds what it finds to `view`, where a line may then stand twice. Returns
  // whether the audit is complete.
  bool Step(const Partition& partition, HealthView& view);

 private:
  bool started_ = false;
  // The ids of those still to visit.
  std::vector<std::string> applications_;
  std::vector<std::string> nodes_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_HEALTH_VIEWS_H_
