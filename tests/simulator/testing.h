#ifndef BERTH_TESTS_SIMULATOR_TESTING_H_
#define BERTH_TESTS_SIMULATOR_TESTING_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "simulator/scenario.h"
#include "simulator/simulation_log.h"
#include "simulator/summary.h"

namespace berth::testing {

// What stands in for the command's options. Files are given by their content.
struct RunSetup {
  std::string nodes = "4:vcore=8,memory=32Gi,nvidia.com/gpu=8";
  std::string queues;
  std::string queue_by;
  std::string file_name = "jobs.csv";
};

absl::StatusOr<Scenario> ScenarioOf(absl::string_view trace,
                                    const RunSetup& setup, Notes& notes);

// The jobs in words, a line each, or the error:
// `a at 10s for 1m: gang 2x(vcore=8) + 1x(vcore=4) [selector] in queue by
// user`.
std::string JobsIn(absl::string_view trace, const RunSetup& setup,
                   Notes& notes);
std::string JobsIn(absl::string_view trace, const RunSetup& setup = {});

struct Played {
  // In seconds, and -1 for a job that is unschedulable.
  std::vector<double> Waits() const;
  std::vector<double> Ends() const;
  const std::string& Reason(size_t job) const;

  Scenario scenario;
  SimulationLog log;
  Summary summary;
  Notes notes;
};

// Throws if the input is refused.
Played Play(absl::string_view trace, const RunSetup& setup = {});

// A queues.yaml that admits everyone, from the list of root's children.
std::string QueuesUnderRoot(absl::string_view children);

std::string Gzipped(absl::string_view text);

}  // namespace berth::testing

#endif  // BERTH_TESTS_SIMULATOR_TESTING_H_
