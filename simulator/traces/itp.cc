#include "simulator/traces/itp.h"

namespace berth::itp {

TableLayout Layout() {
  return {.title = "an ITP trace",
          .required = {"job_id", "submission_time", "duration", "num_gpu"},
          .optional = {"queue"}};
}

absl::Status Read(Table& table, TraceBuilder& trace) {
  const NamedResource one_gpu = {{kGpu, trace.options().units_per_gpu}};
  return table.ForEachRow(
      [&](Row& row) {
        trace.Add(row,
                  {.name = row.Text("job_id"),
                   .arrival = row.Time("submission_time"),
                   .duration = row.Span("duration"),
                   .shape = trace.Packed(row, "num_gpu", one_gpu,
                                         row.Amount("num_gpu"))},
                  {});
      },
      trace.notes());
}

}  // namespace berth::itp
