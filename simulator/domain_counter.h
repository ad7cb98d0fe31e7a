#ifndef BERTH_SIMULATOR_DOMAIN_COUNTER_H_
#define BERTH_SIMULATOR_DOMAIN_COUNTER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "simulator/workload.h"

namespace berth {

// Counts the domains that a set of nodes lies in.
class DomainCounter {
 public:
  // `levels` are attributes, widest first.
  DomainCounter(const std::vector<SimulatedNode>& nodes,
                const std::vector<std::string>& levels);

  // For each level. A node that is in no domain of one counts as its own.
  // `names` is not empty, and may repeat.
  std::vector<int32_t> Count(const std::vector<std::string>& names) const;

 private:
  // By node, a number for its domain of each level.
  absl::flat_hash_map<std::string, std::vector<size_t>> domains_;
};

}  // namespace berth

#endif  // BERTH_SIMULATOR_DOMAIN_COUNTER_H_
