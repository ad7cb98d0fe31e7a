#ifndef BERTH_SIMULATOR_TRACES_OPENB_H_
#define BERTH_SIMULATOR_TRACES_OPENB_H_

#include <cstdint>
#include <string>

#include "simulator/traces/row.h"
#include "simulator/traces/table.h"
#include "simulator/traces/trace.h"
#include "simulator/workload.h"

// The node and pod lists of Alibaba's GPU cluster trace of 2023.
namespace berth::openb {

// Pods share GPUs, so they count in thousandths of one.
inline constexpr int64_t kUnitsPerGpu = 1000;

TableLayout NodeLayout();
SimulatedNode ReadNode(Row& row, int64_t units_per_gpu);

TableLayout PodLayout();
// What a row asks for, whether or not its list has times.
NamedResource ReadPodSize(Row& row);
std::string ReadSelector(Row& row);
absl::Status ReadPods(Table& table, TraceBuilder& trace);

}  // namespace berth::openb

#endif  // BERTH_SIMULATOR_TRACES_OPENB_H_
