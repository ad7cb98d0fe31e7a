#ifndef BERTH_SIMULATOR_TRACES_SACCT_REQUEST_H_
#define BERTH_SIMULATOR_TRACES_SACCT_REQUEST_H_

#include <cstdint>

#include "simulator/node_sizes.h"
#include "simulator/traces/row.h"

namespace berth::sacct {

// All of one job, in whole cores and GPUs. What the row does not say is 0.
struct Request {
  int64_t cpus = 0;
  int64_t memory = 0;
  int64_t gpus = 0;
  int64_t nodes = 0;
  // Licenses and other generic resources.
  NamedResource others;
};

// Of other resources, it keeps those that some of the `nodes` have.
Request ReadRequest(Row& row, const NodeSizes& nodes);

}  // namespace berth::sacct

#endif  // BERTH_SIMULATOR_TRACES_SACCT_REQUEST_H_
