#include <CLI/CLI.hpp>
#include <memory>

#include "cli/commands.h"
#include "cli/demo/demo.h"

namespace berth {

void AddDemoCommand(CLI::App& app, Action& chosen) {
  const auto options = std::make_shared<DemoOptions>();
  CLI::App& command = *app.add_subcommand(
      "demo", "Share a made-up cluster among teams, then crash and recover");
  command.add_flag("--keep", options->keep, "Leave the server running");
  command.callback(
      [&chosen, options] { chosen = [options] { return RunDemo(*options); }; });
}

}  // namespace berth
