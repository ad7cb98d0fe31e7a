#ifndef BERTH_CLI_SHARED_OPTIONS_H_
#define BERTH_CLI_SHARED_OPTIONS_H_

#include <CLI/CLI.hpp>
#include <string>

#include "cli/http_client.h"

namespace berth {

// Adds --server (or BERTH_SERVER), --data-dir, --token-file, --cert, --key and
// --ca. `options` must outlive the parsing.
void AddServerOptions(CLI::App& command, ServerOptions& options);

// Adds --reason, to a command that changes something.
void AddReasonOption(CLI::App& command, std::string& reason);

// Adds -o, which is `text` or `json`.
void AddOutputOption(CLI::App& command, std::string& form);

}  // namespace berth

#endif  // BERTH_CLI_SHARED_OPTIONS_H_
