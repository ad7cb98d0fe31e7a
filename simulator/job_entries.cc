#include "simulator/job_entries.h"

#include <memory>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/check.h"
#include "scheduler/model/run_time.h"

namespace berth {
namespace {

Tags AskTagsOf(const Job& job) {
  Tags tags;
  if (!job.shape->node_selector.empty())
    tags.emplace_back(kNodeSelectorTag, job.shape->node_selector);
  if (job.expected_seconds > 0)
    tags.emplace_back(kExpectedDurationTag,
                      absl::StrCat(job.expected_seconds, "s"));
  if (job.time_limit != absl::InfiniteDuration())
    tags.emplace_back(kTimeLimitTag, absl::FormatDuration(job.time_limit));
  return tags;
}

}  // namespace

// Padded, since ties between victims go by key.
std::string JobEntries::IdOf(uint32_t job) {
  return absl::StrCat(absl::Dec(job, absl::kZeroPad8));
}

uint32_t JobEntries::JobOf(absl::string_view application) {
  uint32_t job = 0;
  BERTH_CHECK(absl::SimpleAtoi(application, &job));
  return job;
}

NewApplication JobEntries::Application(uint32_t job) const {
  const JobOwner& owner = *jobs_[job].owner;
  const JobShape& shape = *jobs_[job].shape;
  NewApplication application{
      .partition = partition_,
      .id = IdOf(job),
      .queue = owner.queue,
      .submitter = {.user = owner.user, .groups = owner.groups},
      .tags = owner.tags};
  application.tags.emplace_back("namespace", owner.queue);
  // With a group given, no resolver asks this host about the trace's users.
  if (owner.groups.empty()) application.submitter.groups = {owner.user};
  if (shape.gang) {
    application.gang = {.placeholder_ask = *shape.part};
    application.tags.emplace_back(kDisruptionTag, "all");
  }
  return application;
}

RemovedApplication JobEntries::Removal(uint32_t job) const {
  return {.partition = partition_, .id = IdOf(job)};
}

ReleaseEntry JobEntries::Release(uint32_t job, std::string id,
                                 Termination termination) const {
  return {.partition = partition_,
          .application = IdOf(job),
          .id = std::move(id),
          .termination = termination};
}

void JobEntries::AppendAsks(uint32_t job, int32_t parts, int32_t attempt,
                            std::vector<AllocationEntry>& asks) const {
  const JobShape& shape = *jobs_[job].shape;
  if (shape.gang) return AppendGang(job, attempt, /*placeholders=*/true, asks);
  asks.push_back(Ask(job, {shape.part, parts}, absl::StrCat(attempt), ""));
}

void JobEntries::AppendMembers(uint32_t job, int32_t attempt,
                               std::vector<AllocationEntry>& asks) const {
  AppendGang(job, attempt, /*placeholders=*/false, asks);
}

void JobEntries::AppendGang(uint32_t job, int32_t attempt, bool placeholders,
                            std::vector<AllocationEntry>& asks) const {
  int group = 0;
  for (const Tasks& tasks : jobs_[job].shape->tasks) {
    asks.push_back(Ask(job, tasks,
                       absl::StrCat(attempt, placeholders ? "p" : "m", group),
                       absl::StrCat(group)));
    asks.back().traits.placeholder = placeholders;
    ++group;
  }
}

// Several tasks go as a counted ask, which costs no more to keep waiting than
// one.
AllocationEntry JobEntries::Ask(uint32_t job, const Tasks& tasks,
                                absl::string_view suffix,
                                std::string task_group) const {
  const JobShape& shape = *jobs_[job].shape;
  AllocationEntry ask{.partition = partition_,
                      .application = IdOf(job),
                      .size = tasks.size,
                      .traits = {.priority = jobs_[job].priority,
                                 .allow_preempt_self = true,
                                 .allow_preempt_other = true},
                      .count = tasks.count,
                      .dialect = shape.gang || shape.parts() > 1
                                     ? Dialect::kAsks
                                     : Dialect::kAllocations};
  ask.key = absl::StrCat(ask.application, ".", suffix);
  AskDetails details{.task_group = std::move(task_group),
                     .tags = AskTagsOf(jobs_[job])};
  if (shape.gang || !details.tags.empty())
    ask.details = std::make_shared<AskDetails>(std::move(details));
  return ask;
}

}  // namespace berth
