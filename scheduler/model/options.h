#ifndef BERTH_SCHEDULER_MODEL_OPTIONS_H_
#define BERTH_SCHEDULER_MODEL_OPTIONS_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/container/btree_map.h"
#include "absl/time/time.h"
#include "core/limits.h"

namespace berth {

// How much one resource manager may have Berth hold. Queues are per partition.
struct SizeLimits {
  int64_t nodes = limits::kNodes;
  int64_t applications = limits::kApplications;
  int64_t allocations = limits::kAllocations;
  int64_t queues = limits::kQueues;
};

// What the operator sets for all partitions.
struct SchedulerOptions {
  // How long an ask keeps a node for victims that do not stop.
  absl::Duration victim_wait = absl::Minutes(2);
  // The least time between two rounds of retries.
  absl::Duration retry_interval = absl::Milliseconds(500);
  // The quota of each token pool, by name.
  absl::btree_map<std::string, int64_t> pools;
  // How long room is held for an answer about a token.
  absl::Duration token_wait = absl::Seconds(5);
  // For how many users, or pairs of user and size, run times are remembered.
  size_t remembered_runs = 25'000;
  SizeLimits most;
};

// What a shim wants to be asked and told, besides the replies to its requests.
struct ShimOffers {
  bool predicates = false;
  bool scheduling_states = false;
  bool events = false;
  // Whether its predicates see the earlier members of a gang, before any is
  // placed.
  bool assumptions = false;
  // Whether it keeps the records of each commit, and restores them after a
  // break.
  bool checkpoints = false;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_OPTIONS_H_
