#ifndef BERTH_CLI_CONFIG_CONFIG_H_
#define BERTH_CLI_CONFIG_CONFIG_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/http_client.h"

// The subcommands of `berth config`.
namespace berth {

// An application that is only imagined, to see where it would land.
struct TrialOptions {
  // Whether any of the others was given.
  bool wanted = false;
  std::string partition = "default";
  std::string user = "nobody";
  std::vector<std::string> groups;
  // Each is `NAME=VALUE`.
  std::vector<std::string> tags;
  std::string queue;
};

// Each subcommand reads the fields that it has options for.
struct ConfigOptions {
  // `-` is standard input.
  std::string file;
  std::string output = "text";
  TrialOptions trial;
  ServerOptions server;
  // Empty for all.
  std::string rm;
  std::optional<int64_t> revision;
  bool dry_run = false;
  // For the audit trail.
  std::string reason;

  bool json() const { return output == "json"; }
  // What `file` is called in messages.
  std::string FileName() const;
  absl::StatusOr<std::string> ReadFile() const;
};

absl::Status CheckConfig(const ConfigOptions& options);
// With `dry_run`, it is `diff`.
absl::Status ApplyConfig(const ConfigOptions& options);
absl::Status RollBackConfig(const ConfigOptions& options);
absl::Status ShowConfig(const ConfigOptions& options);
absl::Status ShowConfigHistory(const ConfigOptions& options);

}  // namespace berth

#endif  // BERTH_CLI_CONFIG_CONFIG_H_
