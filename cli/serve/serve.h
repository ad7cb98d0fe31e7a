#ifndef BERTH_CLI_SERVE_SERVE_H_
#define BERTH_CLI_SERVE_SERVE_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace berth {

inline constexpr absl::string_view kUnixScheme = "unix:";

struct ServeOptions {
  std::string grpc = "127.0.0.1:3333";
  std::string http = "127.0.0.1:9080";
  // Empty for the default.
  std::string data_dir;
  // Both are empty for none.
  std::string queues;
  std::string settings;
  // PEM files; empty for none. The first two come together.
  std::string tls_cert;
  std::string tls_key;
  std::string tls_client_ca;
  std::string tls_admin_ca;
  bool private_reads = false;
  bool insecure_grpc = false;
  bool insecure_http = false;
  std::vector<std::string> cors_origins;
  std::vector<std::string> allowed_hosts;
  std::string log_level = "info";
  // As Go writes durations.
  std::string victim_wait = "2m";
};

// Runs the server until SIGINT or SIGTERM. It takes over the process's signals
// and log, so no other thread may have been started. The addresses and the
// duration in `options` must be well formed.
absl::Status Serve(const ServeOptions& options);

}  // namespace berth

#endif  // BERTH_CLI_SERVE_SERVE_H_
