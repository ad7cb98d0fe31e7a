#ifndef BERTH_RMPROXY_GRPC_LOBBY_H_
#define BERTH_RMPROXY_GRPC_LOBBY_H_

#include <memory>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"

namespace berth {

// Counts the calls of each connection that have not yet said which RM they are
// of. Each may be buffering a whole request, and no RM's limits cover it.
// Thread-safe.
class Lobby {
 public:
  // A call counts for as long as this lives, which may be longer than the
  // lobby.
  using Seat = std::shared_ptr<void>;

  // `peer` is as gRPC names it. The clients of a Unix socket all have one name,
  // and are not counted.
  absl::StatusOr<Seat> Enter(const std::string& peer);

 private:
  struct Counts {
    std::mutex mutex;
    absl::flat_hash_map<std::string, size_t> by_peer;
  };

  const std::shared_ptr<Counts> counts_ = std::make_shared<Counts>();
};

}  // namespace berth

#endif  // BERTH_RMPROXY_GRPC_LOBBY_H_
