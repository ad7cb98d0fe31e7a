#ifndef BERTH_TESTS_HISTORIES_RANDOM_QUEUES_H_
#define BERTH_TESTS_HISTORIES_RANDOM_QUEUES_H_

#include <string>

#include "tests/histories/dice.h"

namespace berth::testing {

struct PartitionTraits {
  std::string name = "default";
  // Whether users without groups are looked up.
  bool resolver = false;
  // Whether some leaves limit the user `ann` and the group `dev`.
  bool named_limits = false;
  // Whether some parents order their children by usage history.
  bool history = false;
  // Whether it has the levels `zone` and `rack`, and selectors on some queues.
  bool machines = false;
};

// A valid entry of `partitions` in a queues.yaml. It has the leaves `x` and `y`
// under `root.p` and `root.q`, and mostly `root.r` or `root.r.x`. Applications
// may create others.
std::string RandomPartition(Dice& dice, const PartitionTraits& traits = {});

}  // namespace berth::testing

#endif  // BERTH_TESTS_HISTORIES_RANDOM_QUEUES_H_
