#ifndef BERTH_SHIMS_SESSION_OPTIONS_H_
#define BERTH_SHIMS_SESSION_OPTIONS_H_

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace berth {

// PEM files. They are read for each connection, so they can be renewed.
struct TlsOptions {
  // Who signed the server's certificate. Empty means the system's authorities.
  std::string ca_file;
  // The shim's own, which must name its rmID.
  std::string cert_file;
  std::string key_file;
  // The name to expect in the server's certificate, if not the address's host.
  std::string server_name;
};

struct SessionOptions {
  // `HOST:PORT` or `unix:PATH`. When one fails, the next is tried.
  std::vector<std::string> addresses;
  // Without it, the connection is not encrypted.
  std::optional<TlsOptions> tls;

  // How long RegisterResourceManager() and UpdateConfiguration() keep trying.
  absl::Duration call_timeout = absl::Seconds(30);
  // A server that says nothing for this long has failed. An idle one pings
  // every 2 s at the latest.
  absl::Duration silence_limit = absl::Seconds(10);
  // The pause after all addresses have failed. It doubles from one to the
  // other.
  absl::Duration first_backoff = absl::Milliseconds(50);
  absl::Duration max_backoff = absl::Seconds(5);
  // Per registration: the most that is held of requests not yet handled, and
  // again of notices that the callback has not yet taken.
  size_t queue_bytes = size_t{256} << 20;

  // Hears OK when a session opens, and the cause when one ends or cannot be
  // opened. It must not block. If it is null, causes go to standard error.
  std::function<void(const std::string& address, const absl::Status& status)>
      on_connection;
};

}  // namespace berth

#endif  // BERTH_SHIMS_SESSION_OPTIONS_H_
