#include "scheduler/apply/run_times.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/str_format.h"
#include "core/config/duration.h"
#include "core/text.h"
#include "scheduler/apply/releases.h"

namespace berth {
namespace {

std::optional<absl::Duration> ReadDurationTag(const Tags& tags,
                                              absl::string_view name,
                                              absl::Status& fault) {
  const std::string* text = FindTagOrLabel(tags, name);
  if (text == nullptr) return std::nullopt;
  const std::optional<absl::Duration> duration = ParseGoDuration(*text);
  if (duration > absl::ZeroDuration()) return duration;
  fault.Update(absl::InvalidArgumentError(absl::StrFormat(
      "tag %s is %s; it must be a positive duration such as 90m or 48h", name,
      Quoted(*text))));
  return std::nullopt;
}

}  // namespace

TimeTags ReadTimeTags(const Tags& tags, const Queue& leaf) {
  TimeTags read;
  read.stated.expected =
      ReadDurationTag(tags, kExpectedDurationTag, read.fault);
  read.stated.limit = ReadDurationTag(tags, kTimeLimitTag, read.fault);
  const absl::Duration most = leaf.policy().time_limit;
  if (read.stated.limit > most) {
    read.fault.Update(absl::FailedPreconditionError(
        absl::StrFormat("tag %s is %s, and queue %s allows at most %s",
                        kTimeLimitTag, absl::FormatDuration(*read.stated.limit),
                        leaf.path, absl::FormatDuration(most))));
  }
  return read;
}

void SetRunTime(const Partition& partition, Allocation& ask,
                const Resource& size, const StatedTimes& own) {
  const Application& application = *ask.application;
  const StatedTimes& inherited = application.stated_times;
  const absl::Duration most = application.queue->policy().time_limit;
  const absl::Duration limit =
      std::min(own.limit.value_or(inherited.limit.value_or(most)), most);
  const absl::Duration estimate = std::min(
      own.expected.value_or(inherited.expected.value_or(limit)), limit);

  RunTime& run_time = ask.run_time;
  run_time.guessed = estimate == absl::InfiniteDuration();
  run_time.expected = run_time.guessed ? partition.run_history.Guess(ask, size)
                                       : EstimateOf(estimate);
  if (ask.has_task_group()) {
    std::optional<RunTime>& planned = TaskGroupOf(ask).run_time;
    const bool states = own.expected.has_value() || own.limit.has_value();
    if (states ? ask.is_placeholder() : !planned.has_value()) {
      planned = run_time;
    } else if (!states) {
      run_time.expected = std::min(planned->expected, EstimateOf(limit));
      run_time.guessed = planned->guessed;
    }
  }
  if (!ask.is_placeholder()) run_time.limit = limit;
}

absl::Time StartOf(const AskDetails* details, absl::Time otherwise,
                   absl::Time now) {
  return std::clamp(
      details != nullptr ? details->started.value_or(otherwise) : otherwise,
      now - absl::Seconds(kLongestEstimate), now);
}

void FireTimeLimits(const StepContext& step) {
  Partition& partition = step.partition;
  while (Allocation* allocation = partition.time_limits.FindOverdue(step.now)) {
    partition.recorder.NoteTimeLimit(*allocation);
    AskToStop(step, *allocation, Termination::kTimeout,
              "it has run for its time limit");
  }
}

}  // namespace berth
