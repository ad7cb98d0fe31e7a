#ifndef BERTH_CLI_INSPECT_INSPECT_H_
#define BERTH_CLI_INSPECT_INSPECT_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "cli/http_client.h"

// The subcommands that read a running server: get, explain and events.

namespace berth {

struct InspectOptions {
  ServerOptions server;
  std::string output = "text";
  // Empty for the first that there is.
  std::string partition;
  // Of `get`.
  std::string kind;
  // Of the topology, to group nodes by.
  std::string level;
  // One object of that kind, or the application to explain.
  std::string name;
  std::string key;
  // --watch or --follow.
  bool repeat = false;
  int64_t count = 50;

  bool json() const { return output == "json"; }
  HttpClient client() const { return HttpClient(server); }
};

absl::Status GetObjects(const InspectOptions& options);
absl::Status ExplainWaits(const InspectOptions& options);
absl::Status ListEvents(const InspectOptions& options);

}  // namespace berth

#endif  // BERTH_CLI_INSPECT_INSPECT_H_
