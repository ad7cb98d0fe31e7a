#include <bit>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/text.h"
#include "simulator/reports/reports.h"
#include "simulator/reports/wording.h"

namespace berth {
namespace {

const char* OutcomeName(const JobOutcome& outcome) {
  if (!outcome.finished()) return "unschedulable";
  return outcome.timed_out() ? "timed_out" : "completed";
}

std::string ReasonFor(const JobOutcome& outcome, const SimulationLog& log) {
  if (!outcome.finished()) return log.reasons[outcome.reason];
  if (!outcome.timed_out()) return "";
  return "it reached its time limit of " +
         absl::FormatDuration(*outcome.stopped_after);
}

// `0 3`.
std::string DevicesCell(uint64_t devices) {
  std::vector<int> numbers;
  for (; devices != 0; devices &= devices - 1)
    numbers.push_back(std::countr_zero(devices));
  return absl::StrJoin(numbers, " ");
}

// `block=1 rack=2`.
std::string SpansOf(uint32_t job, const SimulationLog& log) {
  const auto spans = log.spans.find(job);
  if (spans == log.spans.end()) return "";
  std::vector<std::string> words;
  words.reserve(log.levels.size());
  for (size_t level = 0; level < log.levels.size(); ++level)
    words.push_back(absl::StrCat(log.levels[level], "=", spans->second[level]));
  return absl::StrJoin(words, " ");
}

}  // namespace

void WritePerJobHeader(std::ostream& out) {
  out << "job,file,policy,queue,user,priority,tasks,gang,size,outcome,"
         "submit_seconds,start_seconds,end_seconds,wait_seconds,run_seconds,"
         "preemptions,lost_seconds,first_node,reason,first_devices,"
         "domains_spanned,cluster\n";
}

void WritePerJobRows(const Scenario& scenario, const Policy& policy,
                     const SimulationLog& log, std::ostream& out) {
  const Trace& trace = scenario.trace;
  std::vector<absl::Duration> lost(trace.jobs.size());
  for (const Stint& stint : log.stints) {
    if (stint.state == Stint::State::kLost)
      lost[stint.job] += (stint.to - stint.from) * stint.parts;
  }
  for (size_t i = 0; i < trace.jobs.size(); ++i) {
    const Job& job = trace.jobs[i];
    const JobOutcome& outcome = log.outcomes[i];
    const bool finished = outcome.finished();
    int64_t tasks = 0;
    for (const Tasks& group : job.shape->tasks) tasks += group.count;
    const std::string cells[] = {
        CsvCell(job.name),
        CsvCell(trace.files[job.file]),
        CsvCell(policy.name),
        CsvCell(log.queues[outcome.queue]),
        CsvCell(job.owner->user),
        absl::StrCat(job.priority),
        absl::StrCat(tasks),
        job.shape->gang ? "true" : "false",
        CsvCell(FormatResource(*job.shape->part)),
        OutcomeName(outcome),
        PlainSeconds(job.arrival),
        outcome.start.has_value() ? PlainSeconds(*outcome.start) : "",
        finished ? PlainSeconds(outcome.end) : "",
        finished ? PlainSeconds(*outcome.wait) : "",
        PlainSeconds(job.duration),
        absl::StrCat(outcome.preemptions),
        PlainSeconds(lost[i]),
        CsvCell(outcome.node),
        CsvCell(ReasonFor(outcome, log)),
        DevicesCell(outcome.devices),
        CsvCell(SpansOf(static_cast<uint32_t>(i), log)),
        CsvCell(scenario.cluster)};
    out << absl::StrJoin(cells, ",") << '\n';
  }
}

}  // namespace berth
