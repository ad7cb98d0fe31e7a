#include "simulator/report.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/quantity.h"
#include "core/text.h"

namespace berth {
namespace {

constexpr size_t kListedReasons = 10;

// With at most `digits` after the point, and no zeros at the end of them.
std::string Decimal(double value, int digits) {
  std::string text = absl::StrFormat("%.*f", digits, value);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text;
}

// In its two largest units: `1.5s`, `2m 5s`, `3d 4h`.
std::string Readable(absl::Duration duration) {
  constexpr int64_t kMinute = 60;
  constexpr int64_t kHour = 60 * kMinute;
  constexpr int64_t kDay = 24 * kHour;
  const int64_t seconds = absl::ToInt64Seconds(duration);
  if (seconds < kMinute) {
    return Decimal(absl::ToDoubleSeconds(duration), 2) + "s";
  }
  if (seconds < kHour) {
    return absl::StrCat(seconds / kMinute, "m ", seconds % kMinute, "s");
  }
  if (seconds < kDay) {
    return absl::StrCat(seconds / kHour, "h ", seconds % kHour / kMinute, "m");
  }
  return absl::StrCat(seconds / kDay, "d ", seconds % kDay / kHour, "h");
}

std::string UsageTable(const Summary& summary) {
  std::string table = absl::StrFormat("%-16s %12s %12s\n", "RESOURCE",
                                      "CAPACITY", "UTILIZATION");
  for (const auto& [type, usage] : summary.usage) {
    absl::StrAppendFormat(&table, "%-16s %12s %11.1f%%\n", Printable(type),
                          FormatQuantity(type, usage.capacity),
                          100 * usage.utilization);
  }
  return table;
}

std::string ReasonTable(const std::vector<UnschedulableJobs>& reasons) {
  std::string table = "UNSCHEDULABLE  REASON\n";
  const size_t listed = std::min(reasons.size(), kListedReasons);
  for (size_t i = 0; i < listed; ++i) {
    absl::StrAppendFormat(&table, "%13d  %s (first: %s)\n", reasons[i].jobs,
                          Printable(reasons[i].reason),
                          Printable(reasons[i].first_job));
  }
  int64_t others = 0;
  for (size_t i = listed; i < reasons.size(); ++i) others += reasons[i].jobs;
  if (others > 0) {
    absl::StrAppendFormat(&table, "%13d  for other reasons; see -o json\n",
                          others);
  }
  return table;
}

// Printable() leaves valid UTF-8 without control characters.
std::string JsonString(absl::string_view text) {
  return absl::StrCat(
      "\"",
      absl::StrReplaceAll(Printable(text), {{"\\", "\\\\"}, {"\"", "\\\""}}),
      "\"");
}

std::string JsonSeconds(absl::Duration duration) {
  return Decimal(absl::ToDoubleSeconds(duration), 6);
}

// An object with a member for each type.
std::string JsonByType(const Summary& summary,
                       std::string (*value)(const TypeUsage&)) {
  std::vector<std::string> members;
  for (const auto& [type, usage] : summary.usage) {
    members.push_back(absl::StrCat(JsonString(type), ": ", value(usage)));
  }
  return absl::StrCat("{", absl::StrJoin(members, ", "), "}");
}

std::string JsonReasons(const std::vector<UnschedulableJobs>& reasons) {
  if (reasons.empty()) return "[]";
  const auto append = [](std::string* out, const UnschedulableJobs& group) {
    absl::StrAppendFormat(
        out, R"(    {"reason": %s, "jobs": %d, "first_job": %s})",
        JsonString(group.reason), group.jobs, JsonString(group.first_job));
  };
  return absl::StrCat("[\n", absl::StrJoin(reasons, ",\n", append), "\n  ]");
}

}  // namespace

std::string TextReport(const Summary& summary) {
  const Waits& waits = summary.waits;
  std::string report = absl::StrFormat(
      "nodes          %d\n"
      "jobs           %d\n"
      "completed      %d\n"
      "unschedulable  %d\n"
      "makespan       %s\n"
      "waits          mean %s, median %s, 95th percentile %s, worst %s\n"
      "\n%s",
      summary.nodes, summary.jobs, summary.completed, summary.unschedulable,
      Readable(summary.makespan), Readable(waits.mean), Readable(waits.p50),
      Readable(waits.p95), Readable(waits.max), UsageTable(summary));
  if (!summary.reasons.empty()) {
    absl::StrAppend(&report, "\n", ReasonTable(summary.reasons));
  }
  return report;
}

std::string JsonReport(const Summary& summary) {
  const Waits& waits = summary.waits;
  const auto used = [](const TypeUsage& usage) {
    return usage.used.ToString();
  };
  const auto utilization = [](const TypeUsage& usage) {
    return Decimal(usage.utilization, 6);
  };
  return absl::StrFormat(
      R"({
  "nodes": %d,
  "jobs": %d,
  "completed": %d,
  "unschedulable": %d,
  "unschedulable_reasons": %s,
  "makespan_seconds": %s,
  "wait_seconds": {"mean": %s, "p50": %s, "p95": %s, "max": %s},
  "resource_seconds": %s,
  "utilization": %s
}
)",
      summary.nodes, summary.jobs, summary.completed, summary.unschedulable,
      JsonReasons(summary.reasons), JsonSeconds(summary.makespan),
      JsonSeconds(waits.mean), JsonSeconds(waits.p50), JsonSeconds(waits.p95),
      JsonSeconds(waits.max), JsonByType(summary, used),
      JsonByType(summary, utilization));
}

}  // namespace berth
