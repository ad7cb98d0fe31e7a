#ifndef BERTH_TESTS_REFERENCE_ROOM_H_
#define BERTH_TESTS_REFERENCE_ROOM_H_

#include <map>
#include <optional>
#include <vector>

#include "tests/reference/order.h"

namespace berth::reference {

// These take `holder` for an ask that looks past what is promised to
// preemptors.
bool WithinLimits(const Application& application, const Resource& size,
                  bool holder);
bool WithinQuota(const Application& application, const Resource& size,
                 bool holder);
bool WithinMaximum(const Queue& queue, const Resource& size, bool holder);

bool CapacityCovers(const Node& node, const Allocation& ask);

// The reference thinks in nodes, and decisions name placements.
std::vector<Node*> NodesOf(const std::vector<Placement>& placements);
std::vector<Placement> On(const std::vector<Node*>& nodes);

// The nodes, with the members of one unit put on them one after another.
class Floor {
 public:
  Floor(const Partition& partition, const Unit& unit)
      : partition_(partition), unit_(unit) {}

  // Where `ask` alone would go, or null.
  Node* NodeFor(const Allocation& ask) const;

  // A node for each member, or nothing.
  std::optional<std::vector<Node*>> Place();
  std::optional<std::vector<Node*>> Reserve();

 private:
  Resource Free(const Node& node) const;
  bool HasRoom(const Node& node, const Allocation& ask) const;
  std::vector<Node*> NodesInOrder() const;

  const Partition& partition_;
  const Unit& unit_;
  std::map<const Node*, Resource> taken_;
};

}  // namespace berth::reference

#endif  // BERTH_TESTS_REFERENCE_ROOM_H_
