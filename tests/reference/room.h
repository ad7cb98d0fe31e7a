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
// Whether `unit` may take the room that `claimer` claims.
bool MayBorrow(const Unit& unit, const Reservation& claimer, absl::Time now);

bool CapacityCovers(const Node& node, const Allocation& ask);

// The reference thinks in nodes, and decisions name placements.
std::vector<Node*> NodesOf(const std::vector<Placement>& placements);
std::vector<Placement> On(const std::vector<Node*>& nodes);

// The nodes, with the members of one unit put on them one after another.
class Floor {
 public:
  Floor(const Partition& partition, const Unit& unit, absl::Time now)
      : partition_(partition), unit_(unit), now_(now) {}

  // Where `ask` alone would go, or null.
  Node* NodeFor(const Allocation& ask) const;

  // A node for each member, or nothing.
  std::optional<std::vector<Node*>> Place();

 private:
  struct Rating {
    uint64_t tier = 0;
    double score = 0;
  };

  Rating Rate(Node& node, const Resource& size) const;
  // Those that a member with no required node could have, best first.
  std::vector<Node*> NodesFor(const Allocation& ask) const;
  std::optional<std::vector<Node*>> PlaceOneByOne();
  std::optional<std::vector<Node*>> Search();
  bool Borrows(const Node& node) const;
  Resource Offered(const Node& node, bool borrows) const;
  Resource Free(const Node& node) const;
  bool HasRoom(const Node& node, const Allocation& ask) const;
  // Beside the reservations there, the claim among them unless it `borrows`.
  bool Offers(const Node& node, const Allocation& ask, bool borrows) const;
  std::vector<Node*> NodesInOrder() const;

  const Partition& partition_;
  const Unit& unit_;
  absl::Time now_;
  std::map<const Node*, Resource> taken_;
};

}  // namespace berth::reference

#endif  // BERTH_TESTS_REFERENCE_ROOM_H_
