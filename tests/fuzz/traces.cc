// Each input is read as a trace of any format and as a list of nodes. A small
// trace is also simulated and reported.

#include <algorithm>
#include <cstdint>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "admin/json/json.h"
#include "core/config/reader.h"
#include "simulator/reports/reports.h"
#include "simulator/simulate.h"
#include "simulator/traces/formats.h"
#include "simulator/traces/node_list.h"
#include "tests/fuzz/target.h"

namespace berth {
namespace fuzz {
namespace {

constexpr int64_t kMostSimulatedTasks = 100;

void RequireNamesFile(const absl::Status& status) {
  RequireExplained(status);
  Require(status.ok() || absl::StartsWith(status.message(), "f:"),
          "an error names the file", status.message());
}

void RequireAmounts(const NamedResource& amounts) {
  for (const auto& [type, amount] : amounts)
    Require(amount >= 0, "no amount is negative", type);
}

// Returns how many tasks it has.
int64_t CheckJob(const Job& job) {
  Require(!job.name.empty() && !job.owner->user.empty(),
          "a job has a name and a user");
  for (const absl::Duration time : {job.arrival, job.duration})
    Require(time >= absl::ZeroDuration() && time < absl::InfiniteDuration(),
            "times are finite and not negative", job.name);
  RequireAmounts(*job.shape->part);
  int64_t count = 0;
  for (const Tasks& tasks : job.shape->tasks) {
    Require(tasks.count > 0, "tasks come in positive numbers", job.name);
    RequireAmounts(*tasks.size);
    count += tasks.count;
  }
  return count;
}

void CheckRun(const Scenario& scenario, Notes& notes) {
  static const Policy policy = {.config = ReadConfig("").config};
  const absl::StatusOr<SimulationLog> log = Simulate(scenario, policy, notes);
  RequireExplained(log.status());
  if (!log.ok()) return;
  const std::vector<Job>& jobs = scenario.trace.jobs;
  for (size_t i = 0; i < jobs.size(); ++i) {
    const JobOutcome& outcome = log->outcomes.at(i);
    Require(!outcome.completed() ||
                (outcome.start >= jobs[i].arrival &&
                 outcome.end >= *outcome.start + jobs[i].duration),
            "a job runs after it arrives, and for its duration", jobs[i].name);
  }
  const Summary summary = Summarize(scenario, policy, *log);
  Require(summary.all.completed + summary.all.timed_out +
                  summary.all.unschedulable ==
              std::ssize(jobs),
          "each job completes, times out or is unschedulable");
  for (const auto& [type, usage] : summary.all.usage) {
    Require(usage.utilization >= 0 && usage.kept_idle >= 0 &&
                usage.utilization + usage.kept_idle <= 1 + 1e-6,
            "no more is used or kept idle than there is", type);
  }
  const std::string json = JsonReport({summary});
  Require(ParseJson(json).ok(), "the report is valid JSON", json);
  Require(!absl::StrContains(TextReport({summary}), '\x1B'),
          "the report is safe in a terminal");
  const std::string page =
      HtmlReport(scenario, {summary}, {MakeTimeline(jobs, *log, summary)});
  Require(!absl::StrContains(page, "<script"), "the page has no script");
}

void CheckJobs(const TextFile& file, Notes& notes) {
  const absl::StatusOr<int64_t> units = UnitsPerGpu(file);
  RequireNamesFile(units.status());
  if (!units.ok()) return;
  Scenario scenario;
  for (const int64_t scale : {1, 2, 3}) {
    scenario.nodes.push_back({.name = absl::StrCat("n", scale),
                              .capacity = {{kVcore, scale * 32'000},
                                           {kMemory, scale << 37},
                                           {kGpu, scale * 4 * *units}},
                              .attributes = {{"model", "V100"}}});
  }
  constexpr const char* kQueueBy[] = {"", "", "file", "user"};
  TraceBuilder builder(
      {.nodes = NodeSizes(scenario.nodes),
       .units_per_gpu = *units,
       .queue_by = kQueueBy[file.text.size() % std::size(kQueueBy)]},
      notes);
  const absl::Status fault = ReadTrace(file, builder);
  RequireNamesFile(fault);
  if (!fault.ok()) return;
  scenario.trace = std::move(builder).Finish();
  Require(!scenario.trace.jobs.empty(), "a trace has a job");
  int64_t tasks = 0;
  for (const Job& job : scenario.trace.jobs) tasks += CheckJob(job);
  if (tasks <= kMostSimulatedTasks) CheckRun(scenario, notes);
}

void CheckTrace(absl::string_view input) {
  const absl::StatusOr<TextFile> file = DecodeTextFile("f", std::string(input));
  RequireNamesFile(file.status());
  if (!file.ok()) return;
  Notes notes;
  CheckJobs(*file, notes);
  const auto nodes = ReadNodes(*file, 1000, notes);
  RequireNamesFile(nodes.status());
  if (nodes.ok()) {
    Require(!nodes->empty(), "a list of nodes has one");
    for (const SimulatedNode& node : *nodes) RequireAmounts(node.capacity);
  }
  for (const std::string& note : notes) RequireMessage(note);
}

}  // namespace
}  // namespace fuzz

FuzzTarget TracesTarget() {
  FuzzTarget target = {
      .check = fuzz::CheckTrace,
      .seeds = {"\xEF\xBB\xBFjob;arrival;duration;cpu;groups;selector\r\n"
                "\"a;\"\"b\";2024-03-01 09:00:00+01:00;1:30:00;1,5;x "
                "y;model=V100\r\n",
                "JobID|Submit|Elapsed|NCPUS|NNodes|ReqMem\n1|2024-03-01T09:00:"
                "00|10:00|4|2|2Gn\n",
                "name,submit,duration,vcore\na,0,1h,1\n"},
      .words = {"9223372036854775807",
                "2147483647",
                "1000000",
                "1e18",
                "-1",
                "nan",
                "0.000000001",
                "\"",
                "\t",
                "\r",
                ",count",
                ",gang",
                ",priority",
                ",expected_duration",
                ",time_limit",
                "|Timelimit",
                "|ReqTRES",
                "Unknown",
                "9999-12-31T23:59:59Z",
                "7Ei",
                "gres/gpu:a=1",
                "<script>",
                "\x1B[2J",
                "\xC2\xA0",
                "; UnixStartTime: 1\n",
                "sep=;\n"}};
  fuzz::AddFiles("examples/traces", target.seeds);
  return target;
}

}  // namespace berth
