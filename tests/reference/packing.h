#ifndef BERTH_TESTS_REFERENCE_PACKING_H_
#define BERTH_TESTS_REFERENCE_PACKING_H_

#include <functional>
#include <vector>

#include "tests/reference/order.h"

namespace berth::reference {

// The places of a unit's members, shape by shape, from the hardest on.
using Kinds = std::vector<std::vector<size_t>>;
Kinds KindsOf(const Partition& partition, const Unit& unit);

// Sets the `nodes` of the members of `kinds` by trying every way, with no
// bound. `with_room` gives the nodes where a member alone could go, best first,
// and `room` has what each of those offers.
bool TryEveryWay(
    const Unit& unit, const Kinds& kinds,
    const std::function<std::vector<Node*>(const Allocation&)>& with_room,
    const std::function<Resource(const Node&)>& room,
    std::vector<Node*>& nodes);

}  // namespace berth::reference

#endif  // BERTH_TESTS_REFERENCE_PACKING_H_
