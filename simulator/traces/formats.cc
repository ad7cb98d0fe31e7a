#include "simulator/traces/formats.h"

#include <unistd.h>

#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/text.h"
#include "simulator/traces/itp.h"
#include "simulator/traces/job_list.h"
#include "simulator/traces/openb.h"
#include "simulator/traces/sacct.h"
#include "simulator/traces/swf.h"
#include "simulator/traces/table.h"

namespace berth {
namespace {

constexpr int kMaxEqualNodes = 1'000'000;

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

absl::StatusOr<std::vector<SimulatedNode>> EqualNodes(absl::string_view text) {
  const auto refuse = [text](absl::string_view cause) {
    return absl::InvalidArgumentError(
        absl::StrCat("--nodes ", Quoted(text), ": ", cause));
  };
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(text, absl::MaxSplits(':', 1));
  int count = 0;
  if (!absl::SimpleAtoi(parts.first, &count) || count < 1 ||
      count > kMaxEqualNodes) {
    return refuse(
        absl::StrCat("is no file, and does not start with a count from 1 to ",
                     kMaxEqualNodes, " as in 10:vcore=32,memory=128Gi"));
  }
  const absl::StatusOr<NamedResource> capacity = ParseResource(parts.second);
  if (!capacity.ok()) return refuse(capacity.status().message());
  if (capacity->empty()) {
    return refuse("names no resource; write one as in 10:vcore=32");
  }
  if (capacity->contains("cpu")) return refuse("for cpu write vcore");

  // Ties between nodes go by name, so make that the order of their numbers.
  const int digits = static_cast<int>(absl::StrCat(count).size());
  std::vector<SimulatedNode> nodes;
  nodes.reserve(count);
  for (int number = 1; number <= count; ++number) {
    nodes.push_back({.name = absl::StrFormat("node-%0*d", digits, number),
                     .capacity = *capacity});
  }
  return nodes;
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

absl::StatusOr<std::vector<SimulatedNode>> ReadNodes(const TextFile& file,
                                                     int64_t units_per_gpu,
                                                     Notes& notes) {
  absl::StatusOr<Table> table = Table::Open(file, {openb::NodeLayout()}, notes);
  if (!table.ok()) return table.status();

  std::vector<SimulatedNode> nodes;
  absl::Status fault = table->ForEachRow(
      [&](Row& row) { nodes.push_back(openb::ReadNode(row, units_per_gpu)); },
      notes);
  if (!fault.ok()) return fault;
  return nodes;
}

absl::StatusOr<std::vector<SimulatedNode>> LoadNodes(const std::string& source,
                                                     int64_t units_per_gpu,
                                                     Notes& notes) {
  if (source.find_first_of(":=") != source.npos &&
      access(source.c_str(), F_OK) != 0) {
    return EqualNodes(source);
  }
  const absl::StatusOr<TextFile> file = ReadTextFile(source);
  if (!file.ok()) return file.status();
  if (absl::Status fault = CheckLineLengths(*file); !fault.ok()) return fault;
  return ReadNodes(*file, units_per_gpu, notes);
}

}  // namespace berth
