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

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_INVARIANTS_H_
