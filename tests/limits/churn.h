#ifndef BERTH_TESTS_LIMITS_CHURN_H_
#define BERTH_TESTS_LIMITS_CHURN_H_

#include <cstdint>
#include <string>

#include "si-proto/si.pb.h"

namespace berth {

// One step of a cluster that keeps its size while everything in it is replaced
// under new names. Its requests are to be applied in this order, and depend on
// no response.
struct ChurnRound {
  si::v1::NodeRequest nodes;
  si::v1::ApplicationRequest applications;
  si::v1::AllocationRequest allocations;
};

// Each round brings a node, and applications with their own user, group,
// dynamic queue, sizes and selector. Their asks run, wait in vain, form gangs,
// or are replayed onto a node that never comes. Some rounds later they complete
// or are removed, and the node goes. A few are rejected.
struct Churn {
  std::string rm;
  // A multiple of 10.
  int applications_per_round = 10;
  // An application holds its resource type until it has completed, so at most
  // five types a second may come.
  int rounds_per_type = 1;

  ChurnRound Round(int64_t number) const;
};

// Their only static leaf is named after `generation`.
std::string ChurnQueues(int64_t generation);

}  // namespace berth

#endif  // BERTH_TESTS_LIMITS_CHURN_H_
