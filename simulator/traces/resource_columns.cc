#include "simulator/traces/resource_columns.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/text.h"

namespace berth {

std::string UsualType(absl::string_view title) {
  constexpr std::pair<absl::string_view, const char*> kUsualTypes[] = {
      {"vcore", kVcore}, {"vcores", kVcore},    {"cpu", kVcore},
      {"cpus", kVcore},  {"cores", kVcore},     {"memory", kMemory},
      {"mem", kMemory},  {"gpu", kGpu},         {"gpus", kGpu},
      {"numgpu", kGpu},  {"nvidiacomgpu", kGpu}};
  const std::string folded = FoldName(title);
  for (const auto& [name, type] : kUsualTypes) {
    if (name == folded) return type;
  }
  return "";
}

bool IsQualified(absl::string_view title) {
  return absl::StrContains(title, '/') && title.find('.') < title.find('/');
}

absl::StatusOr<std::vector<std::string>> FindTypes(
    Header& header, absl::FunctionRef<std::string(const std::string&)> type_of,
    absl::string_view advice) {
  std::vector<std::string> types;
  for (size_t position = 0; position < header.cells.size(); ++position) {
    std::string type = type_of(header.cells[position]);
    if (type.empty()) continue;
    if (header.positions.emplace(type, position).first->second != position) {
      return header.Fault(
          header.line, position,
          absl::StrCat("a second column gives ", Printable(type)));
    }
    types.push_back(std::move(type));
  }
  if (!types.empty()) return types;
  return header.Fault(
      header.line, 0,
      absl::StrCat("no column is a resource; add vcore, memory, gpu or ",
                   advice));
}

NamedResource ReadAmounts(Row& row, const std::vector<std::string>& types,
                          int64_t units_per_gpu) {
  NamedResource amounts;
  for (const std::string& type : types) {
    if (!row.Has(type)) continue;
    const int64_t amount = type == kGpu ? row.Amount(type, units_per_gpu)
                                        : row.Quantity(type, type);
    if (amount > 0) amounts[type] = amount;
  }
  return amounts;
}

}  // namespace berth
