#ifndef BERTH_SHIMS_SESSION_CONNECTION_H_
#define BERTH_SHIMS_SESSION_CONNECTION_H_

#include <google/protobuf/arena.h>

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "shims/session/arrival.h"
#include "shims/session_options.h"

namespace berth::client {

// One call of berth.v1.Shim/Session, on a channel of its own. It always reads,
// pings while there is nothing to write, and takes silence for a break.
class Connection {
 public:
  // Called from Run(), with no lock held. None may block.
  class Owner {
   public:
    virtual ~Owner() = default;
    // A serialized SessionRequest, or nothing.
    virtual std::string NextMessage() = 0;
    virtual void Received(Arrival arrival) = 0;
  };

  Connection(const std::string& address, const SessionOptions& options);
  ~Connection();

  // Returns why the call ended, which is never OK. A failure of the TLS
  // handshake that trying again will not mend is UNAUTHENTICATED. Call it once.
  absl::Status Run(Owner& owner);

  // These two are thread-safe, and do not wait.
  void NoteMessage();
  void Break(const absl::Status& cause);

 private:
  class Call;
  std::unique_ptr<Call> call_;
};

}  // namespace berth::client

#endif  // BERTH_SHIMS_SESSION_CONNECTION_H_
