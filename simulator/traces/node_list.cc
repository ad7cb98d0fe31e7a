#include "simulator/traces/node_list.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/gpu_types.h"
#include "core/limits.h"
#include "core/text.h"
#include "simulator/traces/openb.h"
#include "simulator/traces/resource_columns.h"
#include "simulator/traces/table.h"

namespace berth {
namespace {

constexpr int kMostNodes = 1'000'000;

TableLayout OwnNodeLayout() {
  return {.title = "a Berth node list",
          .required = {"name|node|node_name|hostname|host|id"},
          .optional = {"count"}};
}

// Ties between nodes go by name, so the numbers are padded to that order.
void AppendCopies(const SimulatedNode& node, int64_t count,
                  std::vector<SimulatedNode>& nodes) {
  const int digits = static_cast<int>(absl::StrCat(count).size());
  for (int64_t number = 1; number <= count; ++number) {
    nodes.push_back(node);
    absl::StrAppendFormat(&nodes.back().name, "-%0*d", digits, number);
  }
}

absl::StatusOr<std::vector<SimulatedNode>> EqualNodes(absl::string_view text,
                                                      int64_t units_per_gpu,
                                                      Notes& notes) {
  const auto refuse = [text](absl::string_view cause) {
    return absl::InvalidArgumentError(
        absl::StrCat("--nodes ", Quoted(text), ": ", cause));
  };
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(text, absl::MaxSplits(':', 1));
  int count = 0;
  if (!absl::SimpleAtoi(parts.first, &count) || count < 1 ||
      count > kMostNodes) {
    return refuse(
        absl::StrCat("is no file, and does not start with a count from 1 to ",
                     kMostNodes, " as in 10:vcore=32,memory=128Gi"));
  }
  absl::StatusOr<NamedResource> capacity = ParseResource(parts.second);
  if (!capacity.ok()) return refuse(capacity.status().message());
  if (capacity->empty()) {
    return refuse("names no resource; write one as in 10:vcore=32");
  }
  if (capacity->contains("cpu")) return refuse("for cpu write vcore");
  if (const auto gpus = capacity->find(kGpu); gpus != capacity->end()) {
    if (units_per_gpu > 1 && gpus->second >= units_per_gpu) {
      notes.push_back(
          absl::StrCat("--nodes counts whole GPUs, so each node has ",
                       gpus->second, " of them"));
    }
    if (__builtin_mul_overflow(gpus->second, units_per_gpu, &gpus->second))
      return refuse("has too many GPUs");
  }

  std::vector<SimulatedNode> nodes;
  AppendCopies({.name = "node", .capacity = *capacity}, count, nodes);
  return nodes;
}

// Labels are qualified too, and may be numbers, so only the title can tell. A
// resource's name has no dot after its slash, as `nvidia.com/gpu.product` has.
std::string TypeOfNodeColumn(const std::string& title) {
  const std::string lower = absl::AsciiStrToLower(title);
  if (absl::string_view type = lower; absl::ConsumePrefix(&type, "resource:"))
    return std::string(absl::StripAsciiWhitespace(type));
  if (std::string usual = UsualType(title); !usual.empty()) return usual;
  const std::string name = lower.substr(lower.find('/') + 1);
  return IsQualified(lower) && IsGpuLike(name) &&
                 name.find_first_of(".-_") == name.npos
             ? lower
             : "";
}

// Takes all columns that have no meaning yet.
absl::StatusOr<std::vector<std::string>> FindAttributes(Header& header,
                                                        Notes& notes) {
  std::vector<bool> used(header.cells.size());
  for (const auto& [name, position] : header.positions) used[position] = true;
  std::vector<std::string> names;
  for (size_t position = 0; position < used.size(); ++position) {
    if (used[position] || header.cells[position].empty()) continue;
    names.push_back(absl::AsciiStrToLower(header.cells[position]));
    if (!header.positions.emplace(names.back(), position).second)
      return header.Fault(
          header.line, position,
          absl::StrCat("a second column is called ", Printable(names.back())));
  }
  if (!names.empty()) {
    notes.push_back(
        absl::StrFormat("%s:%d: read as attributes: %s; to make one a "
                        "resource, write resource: before it",
                        header.file, header.line,
                        Printable(Truncate(absl::StrJoin(names, ", "), 400))));
  }
  return names;
}

void AddNodesOfRow(Row& row, SimulatedNode node,
                   const std::vector<std::string>& attributes,
                   std::vector<SimulatedNode>& nodes) {
  for (const std::string& name : attributes) {
    if (row.Has(name)) node.attributes.emplace_back(name, row.Cell(name));
  }
  std::ranges::sort(node.attributes);
  const int64_t count = row.Has("count") ? row.Amount("count") : 1;
  if (count > kMostNodes - std::ssize(nodes)) {
    row.Refuse("count", absl::StrCat("is past the limit of ", kMostNodes,
                                     " nodes in all"));
  } else if (count == 0) {
    row.Refuse("count", "must be at least 1");
  } else if (count == 1) {
    nodes.push_back(std::move(node));
  } else {
    AppendCopies(node, count, nodes);
  }
}

// A program may have written the rack 2 as 2.0, but a version may be 2.0 too.
void NoteDecimalAttribute(const std::string& file,
                          const std::vector<SimulatedNode>& nodes,
                          Notes& notes) {
  for (const SimulatedNode& node : nodes) {
    for (const auto& [name, value] : node.attributes) {
      if (int64_t whole = 0;
          value.ends_with(".0") &&
          absl::SimpleAtoi(absl::StripSuffix(value, ".0"), &whole)) {
        notes.push_back(
            absl::StrFormat("%s: attributes are text, so the %s %s does not "
                            "match a selector for %d",
                            file, Printable(name), Quoted(value), whole));
        return;
      }
    }
  }
}

absl::StatusOr<std::vector<SimulatedNode>> NodesOf(const std::string& source,
                                                   int64_t units_per_gpu,
                                                   Notes& notes) {
  if (source.find_first_of(":=") != source.npos &&
      access(source.c_str(), F_OK) != 0) {
    return EqualNodes(source, units_per_gpu, notes);
  }
  const absl::StatusOr<TextFile> file = ReadTextFile(source);
  if (!file.ok()) return file.status();
  if (absl::Status fault = CheckLineLengths(*file); !fault.ok()) return fault;
  return ReadNodes(*file, units_per_gpu, notes);
}

void DivideGpus(SimulatedNode& node, int64_t units_per_gpu) {
  const auto gpus = node.capacity.find(kGpu);
  if (gpus == node.capacity.end() || gpus->second % units_per_gpu != 0 ||
      FindTag(node.attributes, kDevicesTag) != nullptr)
    return;
  const int64_t count = gpus->second / units_per_gpu;
  if (count == 0 || std::cmp_greater(count, limits::kDevicesPerNode)) return;
  node.attributes.emplace_back(kDevicesTag, absl::StrCat(kGpu, "=", count));
  std::ranges::sort(node.attributes);
}

}  // namespace

absl::StatusOr<std::vector<SimulatedNode>> ReadNodes(const TextFile& file,
                                                     int64_t units_per_gpu,
                                                     Notes& notes) {
  absl::StatusOr<Table> table =
      Table::Open(file, {openb::NodeLayout(), OwnNodeLayout()}, notes);
  if (!table.ok()) return table.status();
  const bool own = table->layout() == 1;
  for (size_t position = 0; own && position < table->header().cells.size();
       ++position) {
    const std::string title = FoldName(table->header().cells[position]);
    if (title == "cpumilli" || title == "memorymib")
      return table->header().Fault(table->header().line, position,
                                   "this column is openb's, and an openb node "
                                   "list has sn,cpu_milli,memory_mib,gpu");
  }
  const auto types =
      own ? FindTypes(table->header(), TypeOfNodeColumn, "resource:NAME")
          : std::vector<std::string>();
  if (!types.ok()) return types.status();
  const auto attributes = FindAttributes(table->header(), notes);
  if (!attributes.ok()) return attributes.status();

  std::vector<SimulatedNode> nodes;
  const auto read = [&](Row& row) {
    AddNodesOfRow(row,
                  own ? SimulatedNode{row.Text("name"),
                                      ReadAmounts(row, *types, units_per_gpu)}
                      : openb::ReadNode(row, units_per_gpu),
                  *attributes, nodes);
  };
  if (absl::Status fault = table->ForEachRow(read, notes); !fault.ok())
    return fault;
  NoteDecimalAttribute(file.name, nodes, notes);
  return nodes;
}

absl::StatusOr<std::vector<SimulatedNode>> LoadNodes(const std::string& source,
                                                     int64_t units_per_gpu,
                                                     Notes& notes) {
  auto nodes = NodesOf(source, units_per_gpu, notes);
  if (!nodes.ok()) return nodes;
  for (SimulatedNode& node : *nodes) DivideGpus(node, units_per_gpu);
  return nodes;
}

}  // namespace berth
