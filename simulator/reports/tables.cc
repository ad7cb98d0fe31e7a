#include "simulator/reports/tables.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/text.h"
#include "simulator/reports/wording.h"

namespace berth {
namespace {

constexpr size_t kListedReasons = 10;

std::string QueueLabel(const std::string& path) {
  return path.empty() ? "(no queue)" : Printable(path);
}

std::string LostWork(const std::string& type, const TypeUsage& usage) {
  return RoughQuantity(type, usage.lost.ToDouble() / 3600);
}

std::string Slowdown(const Figures& figures) {
  return Decimal(figures.bounded_slowdown, 2);
}

bool LosesWork(const Figures& figures) {
  return figures.preemptions > 0 || figures.timed_out > 0;
}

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
        {Printable(type), FormatQuantity(type, summary.capacity.at(type)),
         Percent(usage.utilization), Percent(usage.kept_idle)});
    if (any_lost) table.rows.back().push_back(LostWork(type, usage));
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

// One of the tables of each run, below one another.
ReportTable Stacked(absl::Span<const Summary> summaries,
                    const std::vector<std::string>& labels,
                    ReportTable (*table_of)(const Summary&)) {
  ReportTable all;
  for (size_t run = 0; run < summaries.size(); ++run) {
    ReportTable own = table_of(summaries[run]);
    for (size_t i = 0; i < own.rows.size(); ++i)
      own.rows[i].insert(own.rows[i].begin(), i == 0 ? "POLICY" : labels[run]);
    if (run == 0) all = {own.title, "l" + own.alignment, {own.rows[0]}};
    all.rows.insert(all.rows.end(), own.rows.begin() + 1, own.rows.end());
  }
  return all;
}

// The rows about one queue, or about all jobs, with a cell for each run.
class ComparedRows {
 public:
  // A figure is null where the run lacks the queue.
  ComparedRows(std::string label, std::vector<const Figures*> runs,
               ReportTable& table)
      : label_(std::move(label)), runs_(std::move(runs)), table_(table) {}

  void AddAll(const NamedResource& types, bool of_queue) {
    Add("jobs", [](const Figures& run) { return absl::StrCat(run.jobs); });
    Add("completed",
        [](const Figures& run) { return absl::StrCat(run.completed); });
    Add("timed out", [](const Figures& run) {
      return run.timed_out > 0 ? absl::StrCat(run.timed_out) : "-";
    });
    Add("unschedulable",
        [](const Figures& run) { return absl::StrCat(run.unschedulable); });
    Add("makespan", [](const Figures& run) { return Readable(run.makespan); });
    Add("mean wait",
        [](const Figures& run) { return Readable(run.waits.mean); });
    Add("median wait",
        [](const Figures& run) { return Readable(run.waits.p50); });
    Add("95th percentile",
        [](const Figures& run) { return Readable(run.waits.p95); });
    Add("worst wait",
        [](const Figures& run) { return Readable(run.waits.max); });
    Add("bounded slowdown", Slowdown);
    Add("preemptions",
        [](const Figures& run) { return absl::StrCat(run.preemptions); });
    for (const auto& entry : types) AddType(entry.first, of_queue);
  }

 private:
  void AddType(const std::string& type, bool of_queue) {
    const std::string name = Printable(type);
    Add(name + " utilization", [&](const Figures& run) {
      return Percent(run.usage.at(type).utilization);
    });
    Add(name + " kept idle", [&](const Figures& run) {
      return of_queue ? "-" : Percent(run.usage.at(type).kept_idle);
    });
    Add(name + " lost (x 1h)", [&](const Figures& run) {
      return LosesWork(run) ? LostWork(type, run.usage.at(type)) : "-";
    });
    if (!of_queue) return;
    Add(name + " share",
        [&](const Figures& run) { return Percent(run.usage.at(type).share); });
    for (const auto& [what, member] :
         {std::pair(" guaranteed", &GuaranteeKept::share),
          std::pair(" guarantee met", &GuaranteeKept::met)}) {
      Add(name + what, [&type, figure = member](const Figures& run) {
        const auto kept = run.guarantees.find(type);
        return kept == run.guarantees.end() ? "-"
                                            : Percent(kept->second.*figure);
      });
    }
  }

  // Leaves out a row that no run has a value for.
  void Add(const std::string& name,
           const std::function<std::string(const Figures&)>& cell) {
    std::vector<std::string> row = {"", name};
    for (const Figures* run : runs_)
      row.push_back(run == nullptr ? "-" : cell(*run));
    if (std::ranges::count(row, "-") == std::ssize(runs_)) return;
    row[0] = std::exchange(label_, "");
    table_.rows.push_back(std::move(row));
  }

  std::string label_;
  std::vector<const Figures*> runs_;
  ReportTable& table_;
};

}  // namespace

std::vector<std::string> PolicyLabels(absl::Span<const Summary> summaries) {
  std::vector<std::string> labels;
  for (const Summary& summary : summaries) {
    labels.push_back(
        summary.policy.empty()
            ? "no limits"
            : summary.policy.substr(summary.policy.rfind('/') + 1));
  }
  if (std::set(labels.begin(), labels.end()).size() < labels.size())
    std::ranges::transform(summaries, labels.begin(), &Summary::policy);
  return labels;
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

std::vector<ReportTable> ComparisonOf(absl::Span<const Summary> summaries) {
  const std::vector<std::string> labels = PolicyLabels(summaries);
  ReportTable table{"Comparison",
                    "ll" + std::string(labels.size(), 'r'),
                    {{"QUEUE", "FIGURE"}}};
  std::vector<const Figures*> runs;
  std::set<std::string> paths;
  for (size_t run = 0; run < summaries.size(); ++run) {
    table.rows[0].push_back(labels[run]);
    runs.push_back(&summaries[run].all);
    for (const auto& entry : summaries[run].queues) paths.insert(entry.first);
  }
  const NamedResource& types = summaries.front().capacity;
  ComparedRows("all", runs, table).AddAll(types, /*of_queue=*/false);
  for (const auto& [why, count] : summaries.front().skipped) {
    table.rows.push_back({"", absl::StrCat("rows left out: ", SkipName(why))});
    table.rows.back().resize(table.alignment.size(), absl::StrCat(count));
  }
  for (const std::string& path : paths) {
    std::ranges::transform(
        summaries, runs.begin(), [&path](const Summary& summary) {
          const auto queue = summary.queues.find(path);
          return queue == summary.queues.end() ? nullptr : &queue->second;
        });
    ComparedRows(QueueLabel(path), runs, table)
        .AddAll(types, /*of_queue=*/true);
  }
  return WithRows({std::move(table), Stacked(summaries, labels, SpanTable),
                   Stacked(summaries, labels, ReasonTable)});
}

}  // namespace berth
