#ifndef BERTH_SIMULATOR_NODE_SIZES_H_
#define BERTH_SIMULATOR_NODE_SIZES_H_

#include <cstdint>
#include <map>
#include <vector>

#include "simulator/workload.h"

namespace berth {

// The sizes that a cluster's nodes come in. Traces that give only a job's total
// are cut into tasks by these.
class NodeSizes {
 public:
  NodeSizes() = default;
  explicit NodeSizes(const std::vector<SimulatedNode>& nodes);

  // The most of each type that one node has. It holds no zero.
  const NamedResource& largest() const { return largest_; }

  // `count` units on one node if any is large enough; or else whole nodes, and
  // the rest on one more. Where nodes differ, the whole nodes are the largest
  // of which there are enough. `count` × `unit` must not overflow.
  std::vector<Tasks> Pack(const NamedResource& unit, int32_t count) const;

  // The fewest of the largest nodes that add up to `total`, in the types that
  // they have.
  int64_t NodesFor(const NamedResource& total) const;

 private:
  std::map<NamedResource, int64_t> counts_;
  NamedResource largest_;
};

// `total` in `count` tasks that differ by at most one step of each type. The
// step is a core, `units_per_gpu` of kGpu, and otherwise 1.
std::vector<Tasks> SplitEvenly(const NamedResource& total, int32_t count,
                               int64_t units_per_gpu);

}  // namespace berth

#endif  // BERTH_SIMULATOR_NODE_SIZES_H_
