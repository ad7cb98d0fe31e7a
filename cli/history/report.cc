#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "admin/json/json.h"
#include "cli/history/history.h"
#include "cli/inspect/human.h"
#include "cli/inspect/tables.h"
#include "cli/output.h"
#include "core/quantity.h"
#include "core/text.h"

namespace berth {
namespace {

bool IsInBytes(const std::string& type) {
  return type == kMemory || type == "ephemeral-storage" ||
         absl::StartsWith(type, "hugepages-");
}

}  // namespace

std::vector<std::string> TypesIn(const std::vector<JsonView>& rows,
                                 const char* field) {
  std::set<std::string> types;
  for (const JsonView row : rows) {
    for (const auto& member : row[field].Members()) types.insert(member.first);
  }
  return {types.begin(), types.end()};
}

double HoursOf(const std::string& type, double resource_seconds) {
  return resource_seconds / 3600 /
         (type == kVcore    ? 1000
          : IsInBytes(type) ? 1 << 30
                            : 1);
}

std::string UnitOfHours(const std::string& type) {
  return absl::StrCat(type, IsInBytes(type) ? " GiB" : "", "-hours");
}

std::string HoursText(double hours) {
  const int decimals =
      hours <= 0
          ? 0
          : std::clamp(2 - static_cast<int>(std::floor(std::log10(hours))), 1,
                       6);
  return absl::StrFormat("%.*f", decimals, hours);
}

absl::Status PrintReport(const HistoryOptions& options) {
  const absl::StatusOr<boost::json::value> answer =
      options.Fetch("history/report", {{"by", options.by}});
  if (!answer.ok()) return answer.status();
  if (options.output == "json") return PrintResult(JsonText(*answer) + "\n");

  const bool csv = options.output == "csv";
  const std::vector<JsonView> sums = JsonView(*answer).List();
  const std::vector<std::string> types = TypesIn(sums, "resource_seconds");
  Rows rows = {{options.by.empty() ? "queue" : options.by}};
  for (const std::string& type : types)
    rows.front().push_back(UnitOfHours(type));
  std::vector<double> totals(types.size());
  for (const JsonView sum : sums) {
    rows.push_back({sum["name"].Text()});
    for (size_t i = 0; i < types.size(); ++i) {
      const double hours =
          HoursOf(types[i], sum["resource_seconds"][types[i]].Real());
      totals[i] += hours;
      rows.back().push_back(csv ? absl::StrFormat("%.6f", hours)
                                : HoursText(hours));
    }
  }
  if (csv) {
    std::string text;
    for (const auto& row : rows)
      absl::StrAppend(
          &text,
          absl::StrJoin(row, ",",
                        [](std::string* out, const std::string& cell) {
                          *out += CsvCell(cell);
                        }),
          "\n");
    return PrintResult(text);
  }
  if (sums.empty()) return PrintResult("Nothing was used in that period.\n");
  rows.push_back({"(total)"});
  for (const double total : totals) rows.back().push_back(HoursText(total));
  return PrintResult(WithBoldHeadings(std::move(rows)));
}

}  // namespace berth
