#include "simulator/summary.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <utility>

#include "absl/strings/str_format.h"

namespace berth {
namespace {

constexpr uint64_t kBillion = 1'000'000'000;

Waits SummarizeWaits(const std::vector<JobOutcome>& outcomes) {
  std::vector<absl::Duration> waits;
  absl::Duration total;
  for (const JobOutcome& outcome : outcomes) {
    if (!outcome.wait.has_value()) continue;
    waits.push_back(*outcome.wait);
    total += *outcome.wait;
  }
  if (waits.empty()) return {};
  std::ranges::sort(waits);
  const auto percentile = [&waits](size_t percent) {
    return waits[(waits.size() * percent + 99) / 100 - 1];
  };
  return {.mean = total / std::ssize(waits),
          .p50 = percentile(50),
          .p95 = percentile(95),
          .max = waits.back()};
}

std::vector<UnschedulableJobs> GroupByReason(
    const std::vector<Job>& jobs, const std::vector<JobOutcome>& outcomes) {
  absl::btree_map<absl::string_view, size_t> positions;
  std::vector<UnschedulableJobs> groups;
  for (size_t job = 0; job < jobs.size(); ++job) {
    if (outcomes[job].wait.has_value()) continue;
    const std::string& reason = outcomes[job].reason;
    const auto [position, first] = positions.emplace(reason, groups.size());
    if (first) {
      groups.push_back({.reason = reason, .first_job = jobs[job].name});
    }
    ++groups[position->second].jobs;
  }
  std::ranges::stable_sort(groups, std::greater<>(), &UnschedulableJobs::jobs);
  return groups;
}

absl::Duration Makespan(const std::vector<Job>& jobs,
                        const std::vector<JobOutcome>& outcomes) {
  absl::Duration start = absl::InfiniteDuration();
  absl::Duration end = -absl::InfiniteDuration();
  for (size_t job = 0; job < jobs.size(); ++job) {
    start = std::min(start, jobs[job].arrival);
    if (const auto& wait = outcomes[job].wait) {
      end = std::max(end, jobs[job].arrival + *wait + jobs[job].duration);
    }
  }
  return std::max(end - start, absl::ZeroDuration());
}

}  // namespace

void ResourceSeconds::Add(int64_t amount, absl::Duration duration) {
  absl::Duration rest;
  const int64_t seconds = absl::IDivDuration(duration, absl::Seconds(1), &rest);
  const absl::uint128 billionths =
      absl::uint128(amount) * absl::ToInt64Nanoseconds(rest) + billionths_;
  whole_ += absl::uint128(amount) * seconds + billionths / kBillion;
  billionths_ = static_cast<uint64_t>(billionths % kBillion);
}

double ResourceSeconds::ToDouble() const {
  return static_cast<double>(whole_) +
         static_cast<double>(billionths_) / kBillion;
}

std::string ResourceSeconds::ToString() const {
  if (billionths_ == 0) return absl::StrFormat("%d", whole_);
  std::string text = absl::StrFormat("%d.%09d", whole_, billionths_);
  text.erase(text.find_last_not_of('0') + 1);
  return text;
}

Summary Summarize(const std::vector<SimulatedNode>& nodes,
                  const std::vector<Job>& jobs,
                  const std::vector<JobOutcome>& outcomes) {
  Summary summary{.nodes = std::ssize(nodes),
                  .jobs = std::ssize(jobs),
                  .reasons = GroupByReason(jobs, outcomes),
                  .makespan = Makespan(jobs, outcomes),
                  .waits = SummarizeWaits(outcomes)};
  // The scheduler has refused any node that would overflow a total.
  for (const SimulatedNode& node : nodes) {
    for (const auto& [type, amount] : node.capacity) {
      summary.usage[type].capacity += amount;
    }
  }
  for (size_t job = 0; job < jobs.size(); ++job) {
    const bool ran = outcomes[job].wait.has_value();
    ++(ran ? summary.completed : summary.unschedulable);
    for (const auto& [type, amount] : jobs[job].size) {
      summary.usage[type].used.Add(ran ? amount : 0, jobs[job].duration);
    }
  }
  for (auto& [type, usage] : summary.usage) {
    const double offered = static_cast<double>(usage.capacity) *
                           absl::ToDoubleSeconds(summary.makespan);
    if (offered > 0) usage.utilization = usage.used.ToDouble() / offered;
  }
  return summary;
}

}  // namespace berth
