#include "simulator/traces/formats.h"

#include "absl/strings/str_cat.h"
#include "simulator/traces/itp.h"
#include "simulator/traces/job_list.h"
#include "simulator/traces/openb.h"
#include "simulator/traces/sacct.h"
#include "simulator/traces/swf.h"
#include "simulator/traces/table.h"

namespace berth {
namespace {

struct TraceFormat {
  TableLayout (*layout)();
  absl::Status (*read)(Table&, TraceBuilder&);
  int64_t units_per_gpu;
};

constexpr TraceFormat kTraceFormats[] = {
    {openb::PodLayout, openb::ReadPods, openb::kUnitsPerGpu},
    {itp::Layout, itp::Read, 1},
    {job_list::Layout, job_list::Read, 1},
    {sacct::Layout, sacct::Read, 1},
};

absl::StatusOr<Table> OpenTrace(const TextFile& file, Notes& notes) {
  std::vector<TableLayout> layouts;
  for (const TraceFormat& format : kTraceFormats) {
    layouts.push_back(format.layout());
  }
  absl::StatusOr<Table> table = Table::Open(file, layouts, notes);
  if (!absl::IsNotFound(table.status())) return table;
  return absl::NotFoundError(
      absl::StrCat(table.status().message(),
                   "; the Standard Workload Format has 18 numbers a line"));
}

bool IsSwf(const TextFile& file, const absl::StatusOr<Table>& table) {
  return !table.ok() && swf::Recognize(file);
}

}  // namespace

absl::StatusOr<int64_t> UnitsPerGpu(const TextFile& file) {
  Notes ignored;
  const absl::StatusOr<Table> table = OpenTrace(file, ignored);
  if (IsSwf(file, table)) return 1;
  if (!table.ok()) return table.status();
  return kTraceFormats[table->layout()].units_per_gpu;
}

absl::Status ReadTrace(const TextFile& file, TraceBuilder& trace) {
  absl::StatusOr<Table> table = OpenTrace(file, trace.notes());
  if (IsSwf(file, table)) return swf::Read(file, trace);
  if (!table.ok()) return table.status();

  absl::Status status = trace.BeginFile(table->header());
  if (status.ok()) status = kTraceFormats[table->layout()].read(*table, trace);
  return status.ok() ? trace.EndFile(table->header()) : status;
}

}  // namespace berth
