#ifndef BERTH_TESTS_REFERENCE_FUTURE_H_
#define BERTH_TESTS_REFERENCE_FUTURE_H_

#include <optional>
#include <vector>

#include "scheduler/books/partition.h"
#include "tests/reference/order.h"

namespace berth::reference {

// The nodes as they will be if work ends as expected.

Seconds ExpectedEnd(const Allocation& allocation, Seconds now);

// When all members would have room on `nodes`.
Seconds StartOn(const Unit& unit, const std::vector<Node*>& nodes, Seconds now);

enum class Choice { kSoonest, kFirstWhenEmpty };

// A node for each member, or nothing. With a `turn`, none that an earlier one
// claims.
std::optional<std::vector<Node*>> ChooseNodes(const Partition& partition,
                                              const Unit& unit, Choice choice,
                                              std::optional<Turn> turn,
                                              Seconds now);

}  // namespace berth::reference

#endif  // BERTH_TESTS_REFERENCE_FUTURE_H_
