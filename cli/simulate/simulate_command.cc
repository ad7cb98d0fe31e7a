#include <CLI/CLI.hpp>
#include <iostream>
#include <memory>
#include <string>

#include "cli/commands.h"
#include "simulator/report.h"
#include "simulator/simulate.h"

namespace berth {
namespace {

struct Options {
  SimulationInput input;
  std::string output = "text";
};

absl::Status RunSimulation(const Options& options) {
  Notes notes;
  const absl::StatusOr<Summary> summary = Simulate(options.input, notes);
  for (const std::string& note : notes) std::cerr << "berth: " << note << '\n';
  if (!summary.ok()) return summary.status();

  std::cout << (options.output == "json" ? JsonReport(*summary)
                                         : TextReport(*summary));
  if (!std::cout.flush()) {
    return absl::UnavailableError("cannot write to standard output");
  }
  return absl::OkStatus();
}

}  // namespace

void AddSimulateCommand(CLI::App& app, Action& chosen) {
  const auto options = std::make_shared<Options>();
  CLI::App& command = *app.add_subcommand(
      "simulate", "Run a trace through the scheduler on a virtual clock");
  command
      .add_option("--nodes", options->input.nodes,
                  "An openb node list, or equal nodes: "
                  "10:vcore=32,memory=128Gi")
      ->type_name("FILE|COUNT:SIZE")
      ->required();
  command.add_option("--jobs", options->input.jobs, "An openb pod list")
      ->type_name("FILE")
      ->required();
  command
      .add_option("--queues", options->input.queues,
                  "A queues.yaml; without one, queues have no limits")
      ->type_name("FILE");
  command.add_option("-o,--output", options->output, "The form of the report")
      ->check(CLI::IsMember({"text", "json"}));
  command.callback([&chosen, options] {
    chosen = [options] { return RunSimulation(*options); };
  });
}

}  // namespace berth
