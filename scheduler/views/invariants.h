#ifndef BERTH_SCHEDULER_VIEWS_INVARIANTS_H_
#define BERTH_SCHEDULER_VIEWS_INVARIANTS_H_

#include <cstdint>
#include <string>
#include <vector>

namespace berth {

struct Application;
struct Node;
struct Partition;

// Works out every sum and index of the partition again from its allocations,
// and returns a line for each that differs: none, unless Berth has a bug.
// Linear.
std::vector<std::string> CheckInvariants(const Partition& partition);

struct BrokenInvariant {
  enum class Kind : uint8_t {
    kPartitionSum,
    kNodeSum,
    // A node holds what no application does, and the reverse.
    kOrphanOnNode,
    kOrphanInApplication,
    kOtherOfNode,
    kOther,
  };

  Kind kind = Kind::kOther;
  std::string text;
};
using BrokenInvariants = std::vector<BrokenInvariant>;

// The same checks in parts, between which the partition may change. These two
// compare the sums of one application or node with its allocations.
BrokenInvariants AuditApplication(const Partition& partition,
                                  const Application& application);
BrokenInvariants AuditNode(const Partition& partition, const Node& node);
// This trusts those sums, and checks all the rest. It visits the allocations of
// an application only while that has placeholders or its queue has victims, and
// may then repeat what AuditApplication() says.
BrokenInvariants AuditTotals(const Partition& partition);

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

#endif  // BERTH_SCHEDULER_VIEWS_INVARIANTS_H_
