#include "rmproxy/grpc/lobby.h"

#include "absl/strings/str_format.h"
#include "core/limits.h"

namespace berth {

absl::StatusOr<Lobby::Seat> Lobby::Enter(const std::string& peer) {
  if (peer.starts_with("unix")) return Seat();
  const std::lock_guard lock(counts_->mutex);
  size_t& count = counts_->by_peer[peer];
  if (count == limits::kUnnamedCallsPerConnection) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "this connection is at the limit of %d calls that have not named an "
        "rmID; send a request on each when it opens, an empty one if need be",
        count));
  }
  ++count;
  return Seat(nullptr, [counts = counts_, peer](void* /*nothing*/) {
    const std::lock_guard leaving(counts->mutex);
    if (--counts->by_peer[peer] == 0) counts->by_peer.erase(peer);
  });
}

}  // namespace berth
