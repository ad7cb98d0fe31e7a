#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/commands.h"
#include "cli/reference/pages.h"

namespace berth {

void AddReferenceCommands(CLI::App& app, Action& chosen) {
  const auto add = [&](const char* name, const char* help, auto write) {
    app.add_subcommand(name, help)->callback([&app, &chosen, write] {
      chosen = [&app, write] {
        std::cout << write(OutlineCommands(app)) << std::flush;
        return std::cout
                   ? absl::OkStatus()
                   : absl::UnavailableError("cannot write to standard output");
      };
    });
  };
  add("completion", "Print the completion script for bash", BashCompletion);
  add("manual", "Print the manual page, in roff", ManualPage);
}

}  // namespace berth
