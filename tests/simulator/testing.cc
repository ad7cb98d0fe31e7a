#include "tests/simulator/testing.h"

#define ZLIB_CONST
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include <stdexcept>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/config/reader.h"
#include "simulator/simulate.h"
#include "simulator/traces/formats.h"
#include "simulator/traces/node_list.h"

namespace berth::testing {

absl::StatusOr<Scenario> ScenarioOf(absl::string_view trace,
                                    const RunSetup& setup, Notes& notes) {
  const int memory = memfd_create("trace", MFD_CLOEXEC);
  if (pwrite(memory, trace.data(), trace.size(), 0) != std::ssize(trace))
    throw std::runtime_error("cannot write the trace");
  const auto file = ReadTextFile(setup.file_name, memory);
  if (!file.ok()) return file.status();
  const auto units = UnitsPerGpu(*file);
  if (!units.ok()) return units.status();
  const ConfigReport queues = ReadConfig(setup.queues);
  if (queues.config == nullptr) return queues.status();

  Scenario scenario{
      .nodes = LoadNodes(setup.nodes, *units, notes).value(),
      .policies = {{setup.queues.empty() ? "" : "queues.yaml", queues.config}}};
  TraceBuilder builder({.nodes = NodeSizes(scenario.nodes),
                        .units_per_gpu = *units,
                        .queue_by = setup.queue_by},
                       notes);
  if (absl::Status fault = ReadTrace(*file, builder); !fault.ok()) return fault;
  scenario.trace = std::move(builder).Finish();
  return scenario;
}

std::string JobsIn(absl::string_view trace, const RunSetup& setup,
                   Notes& notes) {
  const absl::StatusOr<Scenario> scenario = ScenarioOf(trace, setup, notes);
  if (!scenario.ok()) return std::string(scenario.status().message());
  const auto append_tasks = [](std::string* out, const Tasks& tasks) {
    absl::StrAppend(out, tasks.count, "x(", FormatResource(*tasks.size), ")");
  };
  std::string text;
  for (const Job& job : scenario->trace.jobs) {
    const JobShape& shape = *job.shape;
    const JobOwner& owner = *job.owner;
    absl::StrAppend(&text, job.name, " at ", absl::FormatDuration(job.arrival),
                    " for ", absl::FormatDuration(job.duration), ": ",
                    shape.gang ? "gang " : "",
                    absl::StrJoin(shape.tasks, " + ", append_tasks));
    if (!shape.node_selector.empty())
      absl::StrAppend(&text, " [", shape.node_selector, "]");
    if (owner.queue != "default") absl::StrAppend(&text, " in ", owner.queue);
    if (owner.user != "simulator") absl::StrAppend(&text, " by ", owner.user);
    if (!owner.groups.empty())
      absl::StrAppend(&text, " of ", absl::StrJoin(owner.groups, "+"));
    if (job.priority != 0) absl::StrAppend(&text, " priority ", job.priority);
    if (job.expected_seconds != 0)
      absl::StrAppend(&text, " expecting ", job.expected_seconds, "s");
    if (job.time_limit != absl::InfiniteDuration())
      absl::StrAppend(&text, " limit ", absl::FormatDuration(job.time_limit));
    text += '\n';
  }
  return text;
}

std::string JobsIn(absl::string_view trace, const RunSetup& setup) {
  Notes notes;
  return JobsIn(trace, setup, notes);
}

std::vector<double> Played::Waits() const {
  std::vector<double> waits;
  waits.reserve(log.outcomes.size());
  for (const JobOutcome& outcome : log.outcomes)
    waits.push_back(outcome.finished() ? absl::ToDoubleSeconds(*outcome.wait)
                                       : -1);
  return waits;
}

std::vector<double> Played::Ends() const {
  std::vector<double> ends;
  ends.reserve(log.outcomes.size());
  for (const JobOutcome& outcome : log.outcomes)
    ends.push_back(outcome.finished() ? absl::ToDoubleSeconds(outcome.end)
                                      : -1);
  return ends;
}

const std::string& Played::Reason(size_t job) const {
  return log.reasons.at(log.outcomes.at(job).reason);
}

Played Play(absl::string_view trace, const RunSetup& setup) {
  Played played;
  played.scenario = ScenarioOf(trace, setup, played.notes).value();
  const Policy& policy = played.scenario.policies.front();
  played.log = Simulate(played.scenario, policy, played.notes).value();
  played.summary = Summarize(played.scenario, policy, played.log);
  return played;
}

std::string QueuesUnderRoot(absl::string_view children) {
  return absl::StrCat(
      "partitions: [{name: default, queues: [{name: root, submitacl: '*', "
      "queues: [",
      children, "]}]}]");
}

std::string Gzipped(absl::string_view text) {
  z_stream stream = {};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, 16 + MAX_WBITS, 8,
               Z_DEFAULT_STRATEGY);
  std::string bytes(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_out = static_cast<uInt>(bytes.size());
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END)
    throw std::runtime_error("deflate failed");
  bytes.resize(stream.total_out);
  deflateEnd(&stream);
  return bytes;
}

}  // namespace berth::testing
