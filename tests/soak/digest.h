#ifndef BERTH_TESTS_SOAK_DIGEST_H_
#define BERTH_TESTS_SOAK_DIGEST_H_

#include <cstdint>
#include <string>
#include <vector>

#include "scheduler/cluster_context.h"

namespace berth::soak {

// All of an RM's state that must survive a failover. It is read from the books
// themselves, so it shares nothing with the code that writes records.
struct Digest {
  uint64_t hash = 0;
  // Only if they were asked for. Sorted.
  std::vector<std::string> lines;
};

Digest DigestOf(const ClusterContext& cluster, const std::string& rm,
                bool with_lines);

}  // namespace berth::soak

#endif  // BERTH_TESTS_SOAK_DIGEST_H_
