#ifndef BERTH_SHIMS_SESSION_RECOVERY_H_
#define BERTH_SHIMS_SESSION_RECOVERY_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "shims/session/arrival.h"
#include "shims/session/request_log.h"
#include "si-proto/shim.pb.h"

namespace berth::client {

// The notices of one whole commit that are for the shim.
struct Committed {
  std::vector<const v1::Notice*> notices;
  // What they live in, and its size.
  std::vector<std::shared_ptr<Arrival>> arrivals;
  size_t bytes = 0;
  // The outcomes of changes of configuration, by the numbers of their requests.
  std::vector<std::pair<uint64_t, absl::Status>> configured;
};

// All that carries a session from one connection to the next: the records of
// the last whole commit, and the log of what that had not handled. A new
// connection gets both, so the new server is the old one as of the last thing
// that the shim heard. It knows no scheduling rule.
//
// Not thread-safe. It does no I/O.
class Recovery {
 public:
  using Records = absl::flat_hash_map<uint64_t, std::string>;

  explicit Recovery(v1::Open open);

  RequestLog& log() { return log_; }
  // Logs it, and returns its number. Once it is accepted, later connections
  // open with it.
  uint64_t Configure(const si::v1::UpdateConfigurationRequest& request);

  // Starts a connection. What the former one sent after its last commit is
  // dropped.
  void Connect();
  // A serialized SessionRequest, which is empty if there is nothing to send.
  std::string NextMessage();
  // Returns the commits that are now whole. A fault ends the connection, and
  // is UNIMPLEMENTED if the server has no checkpoints.
  absl::StatusOr<std::vector<Committed>> Receive(Arrival arrival);

  const Records& records() const { return records_; }

 private:
  enum class Stage : uint8_t { kToOpen, kOpening, kRestoring, kRunning };

  std::string NextRestore();
  Committed Commit();
  void Apply(v1::Commit& part);

  v1::Open open_;
  RequestLog log_;
  // By number.
  std::map<uint64_t, si::v1::UpdateConfigurationRequest> configurations_;

  // As of the last whole commit.
  Records records_;
  uint64_t handled_ = 0;
  uint64_t answered_ = 0;

  // These are of the present connection.
  Stage stage_ = Stage::kToOpen;
  Records::const_iterator to_restore_;
  std::vector<std::pair<std::shared_ptr<Arrival>, std::vector<v1::Notice*>>>
      uncommitted_;
};

}  // namespace berth::client

#endif  // BERTH_SHIMS_SESSION_RECOVERY_H_
