#ifndef BERTH_CLI_COMMANDS_H_
#define BERTH_CLI_COMMANDS_H_

#include <functional>

#include "absl/status/status.h"

namespace CLI {
class App;
}

namespace berth {

// Runs the subcommand that was chosen, with its parsed options. An error is
// printed as `berth: MESSAGE` and gives exit status 1.
using Action = std::function<absl::Status()>;

// Each adds one subcommand to `app`, which sets `chosen` if it is used.
void AddServeCommand(CLI::App& app, Action& chosen);
void AddDemoCommand(CLI::App& app, Action& chosen);
void AddSimulateCommand(CLI::App& app, Action& chosen);
void AddConfigCommand(CLI::App& app, Action& chosen);
// These are backup and restore.
void AddBackupCommands(CLI::App& app, Action& chosen);
// These are get, explain and events.
void AddInspectCommands(CLI::App& app, Action& chosen);
// These are history, report and audit.
void AddHistoryCommands(CLI::App& app, Action& chosen);
// These are cordon, pause, hold and the like, and token.
void AddControlCommands(CLI::App& app, Action& chosen);
// These are completion and manual.
void AddReferenceCommands(CLI::App& app, Action& chosen);

}  // namespace berth

#endif  // BERTH_CLI_COMMANDS_H_
