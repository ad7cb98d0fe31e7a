#include <CLI/CLI.hpp>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/shared_options.h"
#include "cli/simulate/output_file.h"
#include "cli/simulate/progress_line.h"
#include "cli/validators.h"
#include "simulator/reports/comparison.h"
#include "simulator/reports/reports.h"
#include "simulator/simulate.h"

namespace berth {
namespace {

struct SimulateOptions {
  SimulationInput input;
  std::string output = "text";
  std::string per_job;
  std::string report;
};

absl::Status CheckSpeedUp(const std::string& text) {
  double factor = 0;
  if (absl::SimpleAtod(text, &factor) && factor >= 1e-3 && factor <= 1e9)
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      "must be a number from 0.001 to 1000000000, such as 1.5");
}

// Runs have most of their notes in common.
class NotePrinter {
 public:
  void Print(Notes& notes) {
    for (const std::string& note : std::exchange(notes, {})) {
      if (printed_.insert(note).second) PrintNote("berth: " + note);
    }
  }

 private:
  absl::flat_hash_set<std::string> printed_;
};

absl::StatusOr<SimulationLog> SimulateWithProgress(const Scenario& scenario,
                                                   const Policy& policy,
                                                   size_t run, size_t runs,
                                                   Notes& notes) {
  ProgressLine line(run, runs, scenario.trace.jobs.size());
  return Simulate(scenario, policy, notes,
                  [&line](size_t done) { line.Show(done); });
}

absl::Status RunSimulation(const SimulateOptions& options) {
  OutputFile per_job("--per-job", options.per_job);
  OutputFile page("--report", options.report);
  std::vector<std::string> inputs = options.input.jobs;
  inputs.insert(inputs.end(), options.input.queues.begin(),
                options.input.queues.end());
  inputs.insert(inputs.end(), options.input.clusters.begin(),
                options.input.clusters.end());
  absl::Status status = per_job.CheckIsNoneOf(inputs, "the input");
  status.Update(page.CheckIsNoneOf(inputs, "the input"));
  status.Update(page.CheckIsNoneOf({options.per_job}, "--per-job"));
  if (!status.ok()) return status;

  Notes notes;
  NotePrinter printer;
  const absl::StatusOr<std::vector<Scenario>> scenarios =
      LoadScenarios(options.input, notes);
  printer.Print(notes);
  if (!scenarios.ok()) return scenarios.status();
  // Now, so that a wrong path does not cost a long run.
  status = per_job.Open();
  if (status.ok()) status = page.Open();
  if (!status.ok()) return status;

  if (per_job.wanted()) WritePerJobHeader(per_job.stream());
  std::vector<Summary> summaries;
  std::vector<Timeline> timelines;
  for (const Scenario& scenario : *scenarios) {
    for (const Policy& policy : scenario.policies) {
      const absl::StatusOr<SimulationLog> log = SimulateWithProgress(
          scenario, policy, summaries.size(),
          scenarios->size() * scenario.policies.size(), notes);
      printer.Print(notes);
      if (!log.ok()) return log.status();
      summaries.push_back(Summarize(scenario, policy, *log));
      if (per_job.wanted())
        WritePerJobRows(scenario, policy, *log, per_job.stream());
      if (page.wanted())
        timelines.push_back(
            MakeTimeline(scenario.trace.jobs, *log, summaries.back()));
    }
  }
  if (options.output == "json" && !CompletedTheSameJobs(summaries))
    PrintNote("berth: " + absl::StrJoin(Verdict(summaries), " "));
  status = per_job.Close();
  if (page.wanted())
    page.stream() << HtmlReport(scenarios->front(), summaries, timelines);
  status.Update(page.Close());
  status.Update(PrintResult(options.output == "json" ? JsonReport(summaries)
                                                     : TextReport(summaries)));
  return status;
}

}  // namespace

void AddSimulateCommand(CLI::App& app, Action& chosen) {
  const auto options = std::make_shared<SimulateOptions>();
  SimulationInput& input = options->input;
  CLI::App& command = *app.add_subcommand(
      "simulate", "Run a trace through the scheduler on a virtual clock");
  command
      .add_option("--nodes", input.clusters,
                  "A node list, or equal nodes: 10:vcore=32,memory=128Gi. "
                  "Several are compared")
      ->type_name("FILE|COUNT:SIZE")
      ->required();
  command
      .add_option("--jobs", input.jobs,
                  "A trace, plain or gzipped: openb, ITP, SWF, sacct "
                  "--parsable2 or Berth's CSV. "
                  "Several run together. Estimates come from SWF's requested "
                  "time, sacct's Timelimit or the column expected_duration; "
                  "the column time_limit stops a job")
      ->type_name("FILE")
      ->required();
  command
      .add_option("--queues", input.queues,
                  "A queues.yaml; without one, queues have no limits. Several "
                  "are compared")
      ->type_name("FILE");
  command
      .add_option("--queue-by", input.queue_by,
                  "Name the queue of a job that has none after this column, or "
                  "after its file")
      ->type_name("COLUMN|file")
      ->check(NotEmpty());
  command
      .add_option("--speed-up", input.speed_up,
                  "Divide arrival times by this, to add load")
      ->type_name("F")
      ->check(Passes(CheckSpeedUp));
  command
      .add_option("--per-job", options->per_job,
                  "Write a CSV with a row for each job")
      ->type_name("FILE")
      ->check(NotEmpty());
  command
      .add_option("--report", options->report, "Write a web page with plots")
      ->type_name("FILE.html")
      ->check(NotEmpty());
  AddOutputOption(command, options->output);
  command.callback([&chosen, options] {
    chosen = [options] { return RunSimulation(*options); };
  });
}

}  // namespace berth
