#include "simulator/reports/comparison.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/text.h"
#include "simulator/reports/wording.h"

namespace berth {
namespace {

using Name = std::string (*)(const Summary&);

size_t CountNames(absl::Span<const Summary> summaries, Name name) {
  std::set<std::string> names;
  for (const Summary& summary : summaries) names.insert(name(summary));
  return names.size();
}

// The first of `names` that tells as many runs apart as the last does.
Name ShortestName(absl::Span<const Summary> summaries,
                  absl::Span<const Name> names) {
  return *std::ranges::find(
      names, CountNames(summaries, names.back()),
      [&](Name name) { return CountNames(summaries, name); });
}

std::string ByNodeCount(const Summary& run) {
  return Counted(run.nodes, "node");
}
std::string ByCluster(const Summary& run) { return run.cluster; }
std::string ByPolicy(const Summary& run) {
  return run.policy.empty() ? "no limits" : run.policy;
}
std::string ByPolicyName(const Summary& run) {
  return ByPolicy(run).substr(run.policy.rfind('/') + 1);
}

bool AnyFinished(const Figures& figures) {
  return figures.unschedulable < figures.jobs;
}

std::string WaitCell(const Figures& figures, absl::Duration wait) {
  return AnyFinished(figures) ? Readable(wait) : "-";
}

// One cluster may lack a type that another has.
TypeUsage UsageOf(const Figures& figures, const std::string& type) {
  const auto usage = figures.usage.find(type);
  return usage == figures.usage.end() ? TypeUsage() : usage->second;
}

ReportTable Overview(absl::Span<const Summary> summaries,
                     const std::vector<std::string>& labels) {
  ReportTable table{"Summary",
                    "lrrrrrl",
                    {{"RUN", "COMPLETED", "MEAN WAIT", "95TH", "WORST",
                      "PREEMPTIONS", "MOST USED"}}};
  for (size_t run = 0; run < summaries.size(); ++run) {
    const Figures& all = summaries[run].all;
    const auto most = std::ranges::max_element(
        all.usage, {},
        [](const auto& type) { return type.second.utilization; });
    table.rows.push_back(
        {labels[run], absl::StrCat(all.completed, " of ", all.jobs),
         WaitCell(all, all.waits.mean), WaitCell(all, all.waits.p95),
         WaitCell(all, all.waits.max), absl::StrCat(all.preemptions),
         most == all.usage.end() || all.completed == 0
             ? "-"
             : absl::StrCat(Printable(most->first), " ",
                            Percent(most->second.utilization))});
  }
  return table;
}

// One of the tables of each run, below one another.
ReportTable Stacked(absl::Span<const Summary> summaries,
                    const std::vector<std::string>& labels,
                    ReportTable (*table_of)(const Summary&)) {
  ReportTable all;
  for (size_t run = 0; run < summaries.size(); ++run) {
    ReportTable own = table_of(summaries[run]);
    for (size_t i = 0; i < own.rows.size(); ++i)
      own.rows[i].insert(own.rows[i].begin(), i == 0 ? "RUN" : labels[run]);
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
               int64_t units_per_gpu, ReportTable& table)
      : label_(std::move(label)),
        runs_(std::move(runs)),
        units_per_gpu_(units_per_gpu),
        table_(table) {}

  void AddAll(const std::set<std::string>& types, bool of_queue) {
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
        [](const Figures& run) { return WaitCell(run, run.waits.mean); });
    Add("median wait",
        [](const Figures& run) { return WaitCell(run, run.waits.p50); });
    Add("95th percentile",
        [](const Figures& run) { return WaitCell(run, run.waits.p95); });
    Add("worst wait",
        [](const Figures& run) { return WaitCell(run, run.waits.max); });
    Add("bounded slowdown", [](const Figures& run) {
      return AnyFinished(run) ? Slowdown(run) : "-";
    });
    Add("preemptions",
        [](const Figures& run) { return absl::StrCat(run.preemptions); });
    for (const std::string& type : types) AddType(type, of_queue);
  }

 private:
  void AddType(const std::string& type, bool of_queue) {
    const std::string name = Printable(type);
    Add(name + " utilization", [&](const Figures& run) {
      return Percent(UsageOf(run, type).utilization);
    });
    Add(name + " kept idle", [&](const Figures& run) {
      return of_queue ? "-" : Percent(UsageOf(run, type).kept_idle);
    });
    Add(name + " lost (x 1h)", [&](const Figures& run) {
      return LosesWork(run) ? LostWork(type, UsageOf(run, type), units_per_gpu_)
                            : "-";
    });
    if (!of_queue) return;
    Add(name + " share",
        [&](const Figures& run) { return Percent(UsageOf(run, type).share); });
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
  int64_t units_per_gpu_;
  ReportTable& table_;
};

ReportTable AllFigures(absl::Span<const Summary> summaries,
                       const std::vector<std::string>& labels) {
  ReportTable table{"All figures",
                    "ll" + std::string(labels.size(), 'r'),
                    {{"QUEUE", "FIGURE"}},
                    /*grouped=*/true};
  std::vector<const Figures*> runs;
  std::set<std::string> paths;
  std::set<std::string> types;
  for (size_t run = 0; run < summaries.size(); ++run) {
    table.rows[0].push_back(labels[run]);
    runs.push_back(&summaries[run].all);
    for (const auto& entry : summaries[run].queues) paths.insert(entry.first);
    for (const auto& entry : summaries[run].capacity) types.insert(entry.first);
  }
  const int64_t units_per_gpu = summaries.front().units_per_gpu;
  ComparedRows("all", runs, units_per_gpu, table)
      .AddAll(types, /*of_queue=*/false);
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
    ComparedRows(QueueLabel(path), runs, units_per_gpu, table)
        .AddAll(types, /*of_queue=*/true);
  }
  return table;
}

}  // namespace

std::vector<std::string> RunLabels(absl::Span<const Summary> summaries) {
  const Name cluster = ShortestName(summaries, {ByNodeCount, ByCluster});
  const Name policy = ShortestName(summaries, {ByPolicyName, ByPolicy});
  const bool clusters_differ = CountNames(summaries, cluster) > 1;
  const bool policies_differ = CountNames(summaries, policy) > 1;
  std::vector<std::string> labels;
  for (const Summary& run : summaries) {
    labels.push_back(Printable(
        !clusters_differ  ? policy(run)
        : policies_differ ? absl::StrCat(cluster(run), ", ", policy(run))
                          : cluster(run)));
  }
  return labels;
}

bool CompletedTheSameJobs(absl::Span<const Summary> summaries) {
  return std::ranges::adjacent_find(summaries, std::not_equal_to(),
                                    &Summary::completed) == summaries.end();
}

std::vector<std::string> Verdict(absl::Span<const Summary> summaries) {
  const Figures& first = summaries.front().all;
  if (CompletedTheSameJobs(summaries)) {
    return {first.completed == first.jobs
                ? absl::StrCat("Each run completed all ",
                               Counted(first.jobs, "job"), ".")
                : absl::StrFormat("Each run completed the same %d of %d jobs.",
                                  first.completed, first.jobs)};
  }
  std::vector<std::string> lines = {
      "The runs completed different jobs, so their waits cannot be compared.",
      "A job that never runs adds no wait, and leaves its room to the others."};
  std::vector<bool> by_any(summaries.front().completed.size());
  for (const Summary& run : summaries) {
    for (size_t job = 0; job < by_any.size(); ++job)
      by_any[job] = by_any[job] || run.completed[job];
  }
  const int64_t possible = std::ranges::count(by_any, true);
  const std::vector<std::string> labels = RunLabels(summaries);
  for (size_t run = 0; run < summaries.size(); ++run) {
    if (const int64_t missed = possible - summaries[run].all.completed) {
      lines.push_back(
          absl::StrFormat("The run with %s lacks %s that another completed.",
                          labels[run], Counted(missed, "job")));
    }
  }
  return lines;
}

std::vector<ReportTable> ComparisonOf(absl::Span<const Summary> summaries) {
  const std::vector<std::string> labels = RunLabels(summaries);
  return WithRows({Overview(summaries, labels), AllFigures(summaries, labels),
                   Stacked(summaries, labels, SpanTable),
                   Stacked(summaries, labels, ReasonTable)});
}

}  // namespace berth
