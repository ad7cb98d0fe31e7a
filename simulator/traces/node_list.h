#ifndef BERTH_SIMULATOR_TRACES_NODE_LIST_H_
#define BERTH_SIMULATOR_TRACES_NODE_LIST_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "simulator/traces/text_file.h"
#include "simulator/workload.h"

namespace berth {

// Reads Berth's node list or openb's. The result is never empty.
absl::StatusOr<std::vector<SimulatedNode>> ReadNodes(const TextFile& file,
                                                     int64_t units_per_gpu,
                                                     Notes& notes);

// `source` is a path, or `COUNT:vcore=32,memory=128Gi` for so many equal nodes.
// Both count whole GPUs. Each becomes a device, unless the node names its
// devices itself.
absl::StatusOr<std::vector<SimulatedNode>> LoadNodes(const std::string& source,
                                                     int64_t units_per_gpu,
                                                     Notes& notes);

}  // namespace berth

#endif  // BERTH_SIMULATOR_TRACES_NODE_LIST_H_
