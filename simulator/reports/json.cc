#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/text.h"
#include "simulator/reports/reports.h"
#include "simulator/reports/wording.h"

namespace berth {
namespace {

using JsonItems = std::vector<std::string>;

// Printable() leaves valid UTF-8 without control characters.
std::string JsonString(absl::string_view text) {
  return absl::StrCat(
      "\"",
      absl::StrReplaceAll(Printable(text), {{"\\", "\\\\"}, {"\"", "\\\""}}),
      "\"");
}

std::string JsonStringOrNull(absl::string_view text) {
  return text.empty() ? "null" : JsonString(text);
}

template <typename Value>
std::string Member(absl::string_view key, const Value& value) {
  return absl::StrCat(JsonString(key), ": ", value);
}

// An item a line, between the two `brackets`.
std::string JsonBlock(absl::string_view brackets, const JsonItems& items) {
  if (items.empty()) return std::string(brackets);
  return absl::StrCat(
      brackets.substr(0, 1), "\n  ",
      absl::StrReplaceAll(absl::StrJoin(items, ",\n"), {{"\n", "\n  "}}), "\n",
      brackets.substr(1));
}

// An object on one line, with a member for each type.
template <typename Map, typename Value>
std::string JsonByType(const Map& types, Value value) {
  JsonItems members;
  for (const auto& [type, entry] : types)
    members.push_back(Member(type, value(entry)));
  return absl::StrCat("{", absl::StrJoin(members, ", "), "}");
}

void AppendFigures(const Figures& figures, JsonItems& members) {
  JsonItems reasons;
  for (const UnschedulableJobs& group : figures.reasons) {
    reasons.push_back(absl::StrFormat(
        R"({"reason": %s, "jobs": %d, "first_job": %s})",
        JsonString(group.reason), group.jobs, JsonString(group.first_job)));
  }
  const Waits& waits = figures.waits;
  const auto used = [](const TypeUsage& usage) {
    return usage.used.ToString();
  };
  const auto lost = [](const TypeUsage& usage) {
    return usage.lost.ToString();
  };
  const auto utilization = [](const TypeUsage& usage) {
    return Decimal(usage.utilization, 6);
  };
  members.insert(
      members.end(),
      {Member("jobs", figures.jobs), Member("completed", figures.completed),
       Member("timed_out", figures.timed_out),
       Member("unschedulable", figures.unschedulable),
       Member("unschedulable_reasons", JsonBlock("[]", reasons)),
       Member("makespan_seconds", PlainSeconds(figures.makespan)),
       Member(
           "wait_seconds",
           absl::StrFormat(R"({"mean": %s, "p50": %s, "p95": %s, "max": %s})",
                           PlainSeconds(waits.mean), PlainSeconds(waits.p50),
                           PlainSeconds(waits.p95), PlainSeconds(waits.max))),
       Member("bounded_slowdown", Decimal(figures.bounded_slowdown, 6)),
       Member("resource_seconds", JsonByType(figures.usage, used)),
       Member("utilization", JsonByType(figures.usage, utilization)),
       Member("preemptions", figures.preemptions),
       Member("preempted_jobs", figures.preempted_jobs),
       Member("lost_seconds", PlainSeconds(figures.lost_time)),
       Member("lost_resource_seconds", JsonByType(figures.usage, lost))});
}

std::string JsonQueue(const std::string& path, const Figures& queue) {
  const auto share = [](const TypeUsage& usage) {
    return Decimal(usage.share, 6);
  };
  const auto guarantee = [](const GuaranteeKept& kept) {
    return absl::StrFormat(R"({"amount": %d, "share": %s, "met": %s})",
                           kept.amount, Decimal(kept.share, 6),
                           Decimal(kept.met, 6));
  };
  JsonItems members = {Member("queue", JsonStringOrNull(path))};
  AppendFigures(queue, members);
  members.push_back(Member("share", JsonByType(queue.usage, share)));
  members.push_back(
      Member("guarantee", JsonByType(queue.guarantees, guarantee)));
  return JsonBlock("{}", members);
}

const char* UnitOf(const std::string& type, const Summary& summary) {
  if (type == kMemory) return "bytes";
  return type == kVcore || (type == kGpu && summary.units_per_gpu > 1)
             ? "thousandths"
             : "whole";
}

std::string JsonRun(const Summary& summary) {
  JsonItems members = {Member("policy", JsonStringOrNull(summary.policy)),
                       Member("cluster", JsonString(summary.cluster)),
                       Member("nodes", summary.nodes)};
  AppendFigures(summary.all, members);
  const auto kept_idle = [](const TypeUsage& usage) {
    return Decimal(usage.kept_idle, 6);
  };
  members.push_back(
      Member("kept_idle", JsonByType(summary.all.usage, kept_idle)));
  members.push_back(Member(
      "capacity",
      JsonByType(summary.capacity, [](int64_t amount) { return amount; })));
  JsonItems units;
  for (const auto& [type, amount] : summary.capacity)
    units.push_back(Member(type, JsonString(UnitOf(type, summary))));
  members.push_back(
      Member("units", absl::StrCat("{", absl::StrJoin(units, ", "), "}")));
  JsonItems spans;
  for (const DomainsSpanned& one : summary.spans) {
    spans.push_back(absl::StrFormat(
        R"({"level": %s, "gangs": %d, "in_one": %d, "mean": %s, "max": %d})",
        JsonString(one.level), one.gangs, one.in_one, Decimal(one.mean, 6),
        one.max));
  }
  members.push_back(Member("domains_spanned", JsonBlock("[]", spans)));
  JsonItems skipped;
  int64_t skipped_rows = 0;
  for (const auto& [why, rows] : summary.skipped) {
    skipped.push_back(absl::StrFormat(R"({"reason": "%s", "rows": %d})",
                                      SkipName(why), rows));
    skipped_rows += rows;
  }
  members.push_back(Member("skipped", skipped_rows));
  members.push_back(Member("skipped_reasons", JsonBlock("[]", skipped)));
  JsonItems queues;
  for (const auto& [path, queue] : summary.queues)
    queues.push_back(JsonQueue(path, queue));
  members.push_back(Member("queues", JsonBlock("[]", queues)));
  return JsonBlock("{}", members);
}

}  // namespace

std::string JsonReport(absl::Span<const Summary> summaries) {
  JsonItems runs;
  for (const Summary& summary : summaries) runs.push_back(JsonRun(summary));
  return (runs.size() == 1 ? runs.front() : JsonBlock("[]", runs)) + "\n";
}

}  // namespace berth
