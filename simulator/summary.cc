#include "simulator/summary.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <utility>

#include "absl/strings/str_format.h"
#include "simulator/guarantees.h"

namespace berth {
namespace {

constexpr uint64_t kBillion = 1'000'000'000;

double RatioOrZero(double part, double whole) {
  return whole > 0 ? part / whole : 0;
}

// The bound keeps the shortest jobs from deciding the mean.
double BoundedSlowdown(absl::Duration wait, absl::Duration run) {
  return std::max(
      1.0, absl::FDivDuration(wait + run, std::max(absl::Seconds(10), run)));
}

Waits SummarizeWaits(std::vector<absl::Duration> waits) {
  if (waits.empty()) return {};
  absl::Duration total;
  for (const absl::Duration wait : waits) total += wait;
  std::ranges::sort(waits);
  const auto percentile = [&waits](size_t percent) {
    return waits[(waits.size() * percent + 99) / 100 - 1];
  };
  return {.mean = total / std::ssize(waits),
          .p50 = percentile(50),
          .p95 = percentile(95),
          .max = waits.back()};
}

// The jobs of one queue, or all, and their stints.
struct Members {
  std::vector<uint32_t> jobs;
  std::vector<const Stint*> stints;
};

void CountJobs(const std::vector<Job>& jobs, const SimulationLog& log,
               const Members& members, Figures& figures) {
  absl::btree_map<uint32_t, size_t> positions;
  std::vector<absl::Duration> waits;
  absl::Duration start = absl::InfiniteDuration();
  absl::Duration end;
  double slowdowns = 0;
  for (const uint32_t job : members.jobs) {
    const JobOutcome& outcome = log.outcomes[job];
    start = std::min(start, jobs[job].arrival);
    figures.preemptions += outcome.preemptions;
    figures.preempted_jobs += outcome.preemptions > 0 ? 1 : 0;
    if (outcome.finished()) {
      ++(outcome.timed_out() ? figures.timed_out : figures.completed);
      waits.push_back(*outcome.wait);
      slowdowns += BoundedSlowdown(
          *outcome.wait, outcome.stopped_after.value_or(jobs[job].duration));
      end = std::max(end, outcome.end);
      continue;
    }
    const auto [position, first] =
        positions.emplace(outcome.reason, figures.reasons.size());
    if (first) {
      figures.reasons.push_back(
          {.reason = log.reasons[outcome.reason], .first_job = jobs[job].name});
    }
    ++figures.reasons[position->second].jobs;
  }
  std::ranges::stable_sort(figures.reasons, std::greater<>(),
                           &UnschedulableJobs::jobs);
  figures.jobs = std::ssize(members.jobs);
  figures.unschedulable = figures.jobs - std::ssize(waits);
  figures.makespan = std::max(end - start, absl::ZeroDuration());
  figures.bounded_slowdown =
      RatioOrZero(slowdowns, static_cast<double>(waits.size()));
  figures.waits = SummarizeWaits(std::move(waits));
}

Figures FiguresOf(const std::vector<Job>& jobs, const SimulationLog& log,
                  const Members& members) {
  Figures figures;
  CountJobs(jobs, log, members, figures);
  for (const Stint* stint : members.stints) {
    if (stint->state == Stint::State::kPending) continue;
    const absl::Duration time = stint->to - stint->from;
    const bool lost = stint->state == Stint::State::kLost ||
                      !log.outcomes[stint->job].completed();
    if (lost) figures.lost_time += time * stint->parts;
    for (const auto& [type, amount] : *jobs[stint->job].shape->part) {
      TypeUsage& usage = figures.usage[type];
      (lost ? usage.lost : usage.used)
          .Add(absl::uint128(amount) * stint->parts, time);
    }
  }
  return figures;
}

// The share of capacity × makespan that `amount_seconds` is.
double ShareOfRun(const Summary& summary, const std::string& type,
                  double amount_seconds) {
  return RatioOrZero(amount_seconds,
                     static_cast<double>(summary.capacity.at(type)) *
                         absl::ToDoubleSeconds(summary.all.makespan));
}

// Sets the ratios of `figures`, which may be `summary.all`.
void Relate(const Summary& summary, Figures& figures) {
  for (const auto& [type, capacity] : summary.capacity) {
    TypeUsage& usage = figures.usage[type];
    const double used = usage.used.ToDouble();
    usage.utilization = ShareOfRun(summary, type, used);
    usage.share = RatioOrZero(used, summary.all.usage.at(type).used.ToDouble());
  }
}

std::vector<DomainsSpanned> SummarizeSpans(const SimulationLog& log) {
  std::vector<DomainsSpanned> levels;
  for (size_t level = 0; level < log.levels.size(); ++level) {
    DomainsSpanned spanned{.level = log.levels[level],
                           .gangs = std::ssize(log.spans)};
    double sum = 0;
    for (const auto& [job, counts] : log.spans) {
      sum += counts[level];
      spanned.in_one += counts[level] == 1 ? 1 : 0;
      spanned.max = std::max<int64_t>(spanned.max, counts[level]);
    }
    spanned.mean = RatioOrZero(sum, static_cast<double>(spanned.gangs));
    levels.push_back(std::move(spanned));
  }
  return levels;
}

// By path, with parents. All jobs are under `root`.
std::map<std::string, Members> GroupByQueue(const SimulationLog& log) {
  std::map<std::string, Members> groups;
  std::vector<std::vector<Members*>> above(log.queues.size(),
                                           {&groups["root"]});
  for (size_t queue = 0; queue < above.size(); ++queue) {
    std::string path = log.queues[queue];
    above[queue].push_back(&groups[path]);
    while (std::ranges::count(path, '.') > 1) {
      path.resize(path.rfind('.'));
      above[queue].push_back(&groups[path]);
    }
  }
  for (uint32_t job = 0; job < log.outcomes.size(); ++job) {
    for (Members* group : above[log.outcomes[job].queue])
      group->jobs.push_back(job);
  }
  for (const Stint& stint : log.stints) {
    for (Members* group : above[log.outcomes[stint.job].queue])
      group->stints.push_back(&stint);
  }
  return groups;
}

}  // namespace

void ExactUsage::Add(absl::uint128 amount, absl::Duration duration) {
  absl::Duration rest;
  const int64_t seconds = absl::IDivDuration(duration, absl::Seconds(1), &rest);
  const absl::uint128 billionths =
      amount * absl::ToInt64Nanoseconds(rest) + billionths_;
  whole_ += amount * seconds + billionths / kBillion;
  billionths_ = static_cast<uint64_t>(billionths % kBillion);
}

double ExactUsage::ToDouble() const {
  return static_cast<double>(whole_) +
         static_cast<double>(billionths_) / kBillion;
}

std::string ExactUsage::ToString() const {
  if (billionths_ == 0) return absl::StrFormat("%d", whole_);
  std::string text = absl::StrFormat("%d.%09d", whole_, billionths_);
  text.erase(text.find_last_not_of('0') + 1);
  return text;
}

Summary Summarize(const Scenario& scenario, const Policy& policy,
                  const SimulationLog& log) {
  const std::vector<Job>& jobs = scenario.trace.jobs;
  Summary summary{
      .cluster = scenario.cluster,
      .policy = policy.name,
      .units_per_gpu = scenario.trace.units_per_gpu,
      .nodes = std::ssize(scenario.nodes),
      .capacity = CapacityOf(scenario.nodes),
      .skipped = scenario.trace.skipped,
      .start = std::ranges::min_element(jobs, {}, &Job::arrival)->arrival,
      .spans = SummarizeSpans(log)};
  for (const JobOutcome& outcome : log.outcomes)
    summary.completed.push_back(outcome.completed());
  for (const Job& job : jobs) {
    for (const auto& entry : *job.shape->part)
      summary.capacity.try_emplace(entry.first);
  }

  std::map<std::string, Members> groups = GroupByQueue(log);
  summary.all = FiguresOf(jobs, log, groups.extract("root").mapped());
  Relate(summary, summary.all);
  for (const auto& [type, idle] : log.kept_idle)
    summary.all.usage.at(type).kept_idle = ShareOfRun(summary, type, idle);
  for (const auto& [path, members] : groups) {
    if (members.jobs.empty()) continue;
    Figures& queue = summary.queues[path] = FiguresOf(jobs, log, members);
    Relate(summary, queue);
    const auto guarantee = log.guarantees.find(path);
    if (guarantee == log.guarantees.end()) continue;
    for (const auto& [type, amount] : guarantee->second) {
      const auto capacity = summary.capacity.find(type);
      if (capacity == summary.capacity.end()) continue;
      queue.guarantees[type] = {
          .amount = amount,
          .share = RatioOrZero(static_cast<double>(amount),
                               static_cast<double>(capacity->second)),
          .met = GuaranteeMet(jobs, members.stints, type, amount)};
    }
  }
  return summary;
}

}  // namespace berth
