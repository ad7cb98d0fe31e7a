#include "simulator/traces/sacct_request.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/text.h"

namespace berth::sacct {
namespace {

constexpr double kMegabyte = 1 << 20;
// Leaves room to turn any count into thousandths.
constexpr double kMaxFigure = 9e15;

// Reads `text`, a part of the cell: `16`, or `62.50G` in powers of 1024. A
// number without a letter counts `plain` each.
int64_t ReadFigure(Row& row, absl::string_view column, absl::string_view text,
                   double plain) {
  constexpr absl::string_view kLetters = "KMGTP";
  absl::string_view digits = text;
  double unit = plain;
  const size_t power = text.empty()
                           ? kLetters.npos
                           : kLetters.find(absl::ascii_toupper(text.back()));
  if (power != kLetters.npos) {
    unit = std::ldexp(1024, 10 * static_cast<int>(power));
    digits.remove_suffix(1);
  }
  const absl::StatusOr<Number> number =
      ParseNumber(digits, DecimalMark::kPoint);
  const double figure =
      number.ok() ? unit * (static_cast<double>(number->whole) +
                            static_cast<double>(number->billionths) / 1e9)
                  : 0;
  if (!number.ok() || figure > kMaxFigure ||
      (unit == 1 && number->billionths != 0)) {
    row.Refuse(column,
               absl::StrCat("has ", Quoted(text),
                            ", which is not an amount such as 16 or 4G"));
    return 0;
  }
  return std::llround(figure);
}

// `billing=8,cpu=8,gres/gpu=2,gres/gpu:a100=2,mem=64G,node=1`.
Request ReadTres(Row& row, absl::string_view column, const NodeSizes& nodes) {
  Request request;
  int64_t typed_gpus = 0;
  for (const absl::string_view item :
       absl::StrSplit(row.Cell(column), ',', absl::SkipWhitespace())) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(absl::StripAsciiWhitespace(item),
                       absl::MaxSplits('=', 1));
    const std::string name = absl::AsciiStrToLower(parts.first);
    const auto figure = [&](double plain = 1) {
      return ReadFigure(row, column, parts.second, plain);
    };
    if (parts.second.empty()) {
      row.Refuse(column, "is not a list such as cpu=8,mem=64G,node=1");
    } else if (name == "cpu") {
      request.cpus = figure();
    } else if (name == "mem") {
      request.memory = figure(kMegabyte);
    } else if (name == "node") {
      request.nodes = figure();
    } else if (name == "gres/gpu") {
      request.gpus = figure();
    } else if (absl::StartsWith(name, "gres/gpu:")) {
      typed_gpus =
          std::min(typed_gpus + figure(), static_cast<int64_t>(kMaxFigure));
    } else if (nodes.largest().contains(name)) {
      if (const int64_t amount = figure()) request.others[name] = amount;
    }
  }
  // Where both are listed, they are the same GPUs.
  if (request.gpus == 0) request.gpus = typed_gpus;
  return request;
}

// `4G` is for the job. Older versions wrote `4Gc` for each CPU and `4Gn` for
// each node.
int64_t ReadReqMem(Row& row, const Request& request) {
  absl::string_view text = absl::StripSuffix(row.Cell("ReqMem"), "?");
  int64_t times = 1;
  if (absl::ConsumeSuffix(&text, "c")) {
    times = request.cpus;
  } else if (absl::ConsumeSuffix(&text, "n")) {
    times = request.nodes;
  }
  const int64_t each = ReadFigure(row, "ReqMem", text, kMegabyte);
  int64_t total = 0;
  if (!__builtin_mul_overflow(each, std::max<int64_t>(times, 1), &total))
    return total;
  row.Refuse("ReqMem", "is too large");
  return 0;
}

// The GPUs in a list such as `gpu:v100:2,mic:1`, which Slurm wrote before
// 20.11. An item counts `times` unless it says that it is for the job.
int64_t ReadGres(Row& row, absl::string_view column, int64_t times) {
  // A database that has lost the name has its letters as a number.
  constexpr char kGpuId[] = "7696487";
  double total = 0;
  for (const absl::string_view item : absl::StrSplit(row.Cell(column), ',')) {
    const std::vector<std::string> parts =
        absl::StrSplit(absl::AsciiStrToLower(absl::StripAsciiWhitespace(item)),
                       absl::ByAnyChar(":=/"));
    const auto name = std::ranges::find_if(parts, [&](const std::string& part) {
      return part == "gpu" || part == kGpuId;
    });
    if (name == parts.end()) continue;
    const bool counted = name + 1 != parts.end() &&
                         std::ranges::all_of(parts.back(), absl::ascii_isdigit);
    const int64_t count =
        counted ? ReadFigure(row, column, parts.back(), 1) : 1;
    total += static_cast<double>(count) *
             static_cast<double>(parts.front() == "per_job" ? 1 : times);
  }
  if (total <= kMaxFigure) return std::llround(total);
  row.Refuse(column, "is too large");
  return 0;
}

}  // namespace

Request ReadRequest(Row& row, const NodeSizes& nodes) {
  const char* tres = row.Has("AllocTRES") ? "AllocTRES" : "ReqTRES";
  Request request = row.Has(tres) ? ReadTres(row, tres, nodes) : Request();
  const auto fill = [&row](int64_t& count, const char* column) {
    if (count == 0 && row.Has(column))
      count = ReadFigure(row, column, row.Cell(column), 1);
  };
  fill(request.cpus, "AllocCPUS");
  fill(request.cpus, "ReqCPUS");
  fill(request.nodes, "NNodes");
  if (request.memory == 0 && row.Has("ReqMem"))
    request.memory = ReadReqMem(row, request);
  if (request.gpus == 0) request.gpus = ReadGres(row, "AllocGRES", 1);
  if (request.gpus == 0)
    request.gpus =
        ReadGres(row, "ReqGRES", std::max<int64_t>(request.nodes, 1));
  return request;
}

}  // namespace berth::sacct
