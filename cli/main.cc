#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>

#include "absl/strings/str_format.h"
#include "cli/commands.h"
#include "cli/version.h"

namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;

int Run(int argc, char** argv) {
  CLI::App app("Berth, a cluster scheduler for YuniKorn's shims", "berth");
  app.set_version_flag("--version", absl::StrFormat("berth %s (commit %s)",
                                                    berth::ProgramVersion(),
                                                    berth::SourceCommit()));
  // Requiring one would hide the name of one that is misspelt.
  app.require_subcommand(0, 1);
  berth::Action chosen;
  berth::AddServeCommand(app, chosen);
  berth::AddDemoCommand(app, chosen);
  berth::AddSimulateCommand(app, chosen);
  berth::AddConfigCommand(app, chosen);
  berth::AddInspectCommands(app, chosen);
  berth::AddHistoryCommands(app, chosen);
  berth::AddControlCommands(app, chosen);
  berth::AddBackupCommands(app, chosen);
  berth::AddReferenceCommands(app, chosen);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongUsage;
  }
  if (!chosen) {
    std::cerr << app.help();
    return kWrongUsage;
  }
  const absl::Status status = chosen();
  if (status.ok()) return 0;
  std::cerr << "berth: " << status.message() << '\n';
  return kFailure;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return Run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "berth: " << error.what() << '\n';
    return kFailure;
  }
}
