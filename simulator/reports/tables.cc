#include "simulator/reports/tables.h"

#include "absl/strings/str_cat.h"
#include "core/text.h"
#include "simulator/reports/wording.h"

namespace berth {
namespace {

constexpr size_t kListedReasons = 10;

ReportTable UsageTable(const Summary& summary) {
  ReportTable table{"Resources",
                    "lrrr",
                    {{"RESOURCE", "CAPACITY", "UTILIZATION", "KEPT IDLE"}}};
  const bool any_lost = LosesWork(summary.all);
  if (any_lost) {
    table.alignment += 'r';
    table.rows[0].emplace_back("LOST (x 1h)");
  }
  for (const auto& [type, usage] : summary.all.usage) {
    table.rows.push_back(
        {Printable(type),
         FormatQuantity(type, summary.capacity.at(type) /
                                  (type == kGpu ? summary.units_per_gpu : 1)),
         Percent(usage.utilization), Percent(usage.kept_idle)});
    if (any_lost)
      table.rows.back().push_back(LostWork(type, usage, summary.units_per_gpu));
  }
  return table;
}

ReportTable QueueTable(const Summary& summary) {
  ReportTable table{
      "Queues",
      "lrrrrrrrrrrr",
      {{"QUEUE", "JOBS", "COMPLETED", "UNSCHED.", "MEAN WAIT", "MEDIAN", "95TH",
        "WORST", "SLOWDOWN", "PREEMPTIONS", "LOST", "MAKESPAN"}}};
  for (const auto& [path, queue] : summary.queues) {
    table.rows.push_back({QueueLabel(path), absl::StrCat(queue.jobs),
                          absl::StrCat(queue.completed),
                          absl::StrCat(queue.unschedulable),
                          Readable(queue.waits.mean), Readable(queue.waits.p50),
                          Readable(queue.waits.p95), Readable(queue.waits.max),
                          Slowdown(queue), absl::StrCat(queue.preemptions),
                          Readable(queue.lost_time), Readable(queue.makespan)});
    if (summary.all.timed_out > 0)
      table.rows.back().push_back(absl::StrCat(queue.timed_out));
  }
  if (summary.all.timed_out > 0) {
    table.alignment += 'r';
    table.rows[0].emplace_back("TIMED OUT");
  }
  return table;
}

ReportTable ShareTable(const Summary& summary) {
  ReportTable table{"Shares",
                    "llrrrr",
                    {{"QUEUE", "RESOURCE", "UTILIZATION", "SHARE", "GUARANTEED",
                      "GUARANTEE MET"}}};
  for (const auto& [path, queue] : summary.queues) {
    for (const auto& [type, usage] : queue.usage) {
      const auto kept = queue.guarantees.find(type);
      const bool guaranteed = kept != queue.guarantees.end();
      if (!guaranteed && usage.share == 0) continue;
      table.rows.push_back({QueueLabel(path), Printable(type),
                            Percent(usage.utilization), Percent(usage.share),
                            guaranteed ? Percent(kept->second.share) : "-",
                            guaranteed ? Percent(kept->second.met) : "-"});
    }
  }
  return table;
}

}  // namespace

std::string QueueLabel(const std::string& path) {
  return path.empty() ? "(no queue)" : Printable(path);
}

std::string LostWork(const std::string& type, const TypeUsage& usage,
                     int64_t units_per_gpu) {
  return RoughQuantity(type, usage.lost.ToDouble() / 3600, units_per_gpu);
}

std::string Slowdown(const Figures& figures) {
  return Decimal(figures.bounded_slowdown, 2);
}

bool LosesWork(const Figures& figures) {
  return figures.preemptions > 0 || figures.timed_out > 0;
}

ReportTable SpanTable(const Summary& summary) {
  ReportTable table{
      "Domains that gangs spanned",
      "lrrrr",
      {{"LEVEL", "GANGS", "IN ONE DOMAIN", "MEAN DOMAINS", "MOST"}}};
  for (const DomainsSpanned& one : summary.spans) {
    table.rows.push_back({Printable(one.level), absl::StrCat(one.gangs),
                          absl::StrCat(one.in_one), Decimal(one.mean, 2),
                          absl::StrCat(one.max)});
  }
  return table;
}

ReportTable ReasonTable(const Summary& summary) {
  const std::vector<UnschedulableJobs>& reasons = summary.all.reasons;
  ReportTable table{"Unschedulable jobs", "rl", {{"UNSCHEDULABLE", "REASON"}}};
  int64_t others = 0;
  for (const UnschedulableJobs& group : reasons) {
    if (table.rows.size() > kListedReasons) {
      others += group.jobs;
      continue;
    }
    table.rows.push_back({absl::StrCat(group.jobs),
                          Printable(absl::StrCat(group.reason, " (first: ",
                                                 group.first_job, ")"))});
  }
  if (others > 0)
    table.rows.push_back(
        {absl::StrCat(others), "for other reasons; see -o json"});
  return table;
}

std::vector<ReportTable> WithRows(std::vector<ReportTable> tables) {
  std::erase_if(tables,
                [](const ReportTable& table) { return table.rows.size() < 2; });
  return tables;
}

std::vector<std::vector<std::string>> Headlines(const Summary& summary) {
  const Figures& all = summary.all;
  std::vector<std::vector<std::string>> rows = {
      {"nodes", absl::StrCat(summary.nodes)},
      {"jobs", absl::StrCat(all.jobs)},
      {"completed", absl::StrCat(all.completed)},
      {"timed out", absl::StrCat(all.timed_out)},
      {"unschedulable", absl::StrCat(all.unschedulable)},
      {"makespan", Readable(all.makespan)},
      {"waits", absl::StrCat("mean ", Readable(all.waits.mean), ", median ",
                             Readable(all.waits.p50), ", 95th percentile ",
                             Readable(all.waits.p95), ", worst ",
                             Readable(all.waits.max))},
      {"slowdown", absl::StrCat("mean ", Slowdown(all), " (bounded)")},
      {"preemptions", absl::StrCat(all.preemptions)}};
  if (all.preemptions > 0) {
    absl::StrAppend(&rows.back()[1], ", of ", all.preempted_jobs,
                    all.preempted_jobs == 1 ? " job" : " jobs");
  }
  if (LosesWork(all))
    rows.push_back({"run time lost", Readable(all.lost_time)});
  for (const auto& [why, count] : summary.skipped)
    rows.push_back(
        {"rows left out", absl::StrCat(count, " (", SkipName(why), ")")});
  return rows;
}

std::vector<ReportTable> TablesOf(const Summary& summary) {
  return WithRows({UsageTable(summary), QueueTable(summary),
                   ShareTable(summary), SpanTable(summary),
                   ReasonTable(summary)});
}

}  // namespace berth
