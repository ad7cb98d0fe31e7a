#ifndef BERTH_ADMIN_HTTP_ADDRESS_H_
#define BERTH_ADMIN_HTTP_ADDRESS_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace berth {

struct HostPort {
  // A name or an IP address, without brackets.
  std::string host;
  uint16_t port = 0;

  // `HOST:PORT`, with brackets around an IPv6 address.
  std::string ToString() const;
};

// Reads `HOST:PORT` or `[IPV6]:PORT`. An empty host is 0.0.0.0.
absl::StatusOr<HostPort> ParseHostPort(absl::string_view text);

// Whether `host` is `localhost` or a loopback address. Looks nothing up: what
// any other name resolves to is for its owner to change.
bool IsLoopback(absl::string_view host);

}  // namespace berth

#endif  // BERTH_ADMIN_HTTP_ADDRESS_H_
