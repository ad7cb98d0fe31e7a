#include <CLI/CLI.hpp>
#include <memory>
#include <string>

#include "cli/commands.h"
#include "cli/demo/demo.h"
#include "cli/demo/live_shim.h"

namespace berth {

void AddDemoCommand(CLI::App& app, Action& chosen) {
  const auto options = std::make_shared<DemoOptions>();
  CLI::App& command = *app.add_subcommand(
      "demo", "Share a made-up cluster among teams, then crash and recover");
  command.add_flag("--keep", options->keep,
                   "Leave the server running with live work, and print the "
                   "address of its web console");
  // How --keep starts its live work. An empty group hides it from --help.
  const auto drive = std::make_shared<std::string>();
  command.add_option("--drive", *drive)->group("");
  command.callback([&chosen, options, drive] {
    chosen = [options, drive] {
      return drive->empty() ? RunDemo(*options) : demo::RunLiveShim(*drive);
    };
  });
}

}  // namespace berth
