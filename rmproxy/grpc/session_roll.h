#ifndef BERTH_RMPROXY_GRPC_SESSION_ROLL_H_
#define BERTH_RMPROXY_GRPC_SESSION_ROLL_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "rmproxy/courier.h"
#include "rmproxy/grpc/local_user.h"
#include "si-proto/shim.pb.h"

namespace berth {

class RmProxy;

// Registers sessions, and refuses an attempt that a later one of the same shim
// has overtaken. It would abort the session that the shim is using, and the
// shim would then stop. Not thread-safe.
class SessionRoll {
 public:
  absl::StatusOr<std::shared_ptr<Mailbox>> Register(
      RmProxy& proxy, const v1::Open& open,
      std::shared_ptr<Recipient> recipient, LocalUser user);

  // Fails if `rm` has an open session that `user` may not replace.
  absl::Status CheckMayReplace(const std::string& rm, LocalUser user) const;

 private:
  struct Latest {
    std::string incarnation;
    uint64_t attempt = 0;
    std::weak_ptr<Mailbox> mailbox;
    LocalUser owner;
  };

  // By rmID.
  absl::flat_hash_map<std::string, Latest> latest_;
};

}  // namespace berth

#endif  // BERTH_RMPROXY_GRPC_SESSION_ROLL_H_
