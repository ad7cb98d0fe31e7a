#ifndef BERTH_RMPROXY_GRPC_LOCAL_USER_H_
#define BERTH_RMPROXY_GRPC_LOCAL_USER_H_

#include <sys/types.h>

#include <optional>
#include <string>

#include "absl/status/status.h"

namespace berth {

// The user of this host who is behind a connection. Absent if the system cannot
// name one, as for another host's client, and with TLS, where the certificate
// decides. All those count as one user.
using LocalUser = std::optional<uid_t>;

// Whether `caller` may use or replace the registration of `rm` that `owner`
// made: the owner and root may.
absl::Status CheckOwner(LocalUser caller, LocalUser owner,
                        const std::string& rm);

// Asks the kernel who is at the other end of connections. Not thread-safe.
class PeerUsers {
 public:
  PeerUsers();
  ~PeerUsers();
  PeerUsers(const PeerUsers&) = delete;
  PeerUsers& operator=(const PeerUsers&) = delete;

  // `connection` is a TCP or unix socket.
  LocalUser Find(int connection) const;

 private:
  // Kept open, so that a shortage of descriptors makes nobody a stranger.
  const int netlink_;
};

}  // namespace berth

#endif  // BERTH_RMPROXY_GRPC_LOCAL_USER_H_
