#ifndef BERTH_SIMULATOR_TRACES_SACCT_H_
#define BERTH_SIMULATOR_TRACES_SACCT_H_

#include "absl/status/status.h"
#include "simulator/traces/table.h"
#include "simulator/traces/trace.h"

// What Slurm's `sacct --parsable2` prints.
namespace berth::sacct {

TableLayout Layout();
absl::Status Read(Table& table, TraceBuilder& trace);

}  // namespace berth::sacct

#endif  // BERTH_SIMULATOR_TRACES_SACCT_H_
