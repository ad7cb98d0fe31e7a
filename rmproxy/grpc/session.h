#ifndef BERTH_RMPROXY_GRPC_SESSION_H_
#define BERTH_RMPROXY_GRPC_SESSION_H_

#include <grpcpp/alarm.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/server_callback.h>

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "rmproxy/executor.h"
#include "rmproxy/grpc/local_user.h"
#include "rmproxy/response_writer.h"
#include "rmproxy/wire/session_reader.h"
#include "si-proto/shim.pb.h"

namespace berth {

class RmProxy;

// One call of berth.v1.Shim/Session, which is one registration. It decodes
// requests on gRPC's threads, and writes from the registration's writer. It
// owns itself until gRPC is done with it. Thread-safe.
class Session final
    : public grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>,
      public Recipient,
      public std::enable_shared_from_this<Session> {
 public:
  static constexpr std::chrono::seconds kPingInterval{1};
  static constexpr std::chrono::seconds kSilence{10};

  // Checks the client's rights, and registers. It may wait.
  using Register = std::function<absl::StatusOr<std::shared_ptr<Mailbox>>(
      const v1::Open&, std::shared_ptr<Recipient>)>;

  // `register_rm` is called on `registrar`.
  static Session* Open(Executor& registrar, Register register_rm);

 private:
  using Clock = std::chrono::steady_clock;
  struct Parsed;

  Session(Executor& registrar, Register register_rm)
      : registrar_(registrar), register_(std::move(register_rm)) {}

  void OnReadDone(bool ok) override;
  void OnWriteDone(bool ok) override;
  void OnCancel() override;
  void OnDone() override;
  void Serve(const std::shared_ptr<Mailbox>& mailbox) override;

  void Read();
  // Decodes the message that has been read, and handles it.
  void Receive();
  // Passes on what is left of a message, then reads the next or ends.
  void Handle(const std::shared_ptr<Parsed>& parsed);
  void HandleLater(std::shared_ptr<Parsed> parsed);
  absl::Status Begin(const v1::Request& request);
  absl::Status Forward(v1::Request& request);

  // Ends the session if it is not open, and its time for that is over.
  void CheckOpening();

  // Waits until the write before has gone. Returns false if the session is
  // over.
  bool Write(const v1::SessionResponse& response, Mailbox& mailbox);
  // Ends the session if the shim has been silent for too long.
  void CheckSilence();
  // Only the first call counts.
  void End(const absl::Status& status);

  Executor& registrar_;
  const Register register_;
  std::shared_ptr<Session> self_;
  grpc::Alarm opening_;
  // Set before the writer starts.
  bool checkpoints_ = false;

  // Whoever handles a message has these to itself.
  grpc::ByteBuffer request_;
  // Made by the request that opens. The writer uses it too.
  std::optional<SessionReader> reader_;
  // Of the items sent since the mailbox was last asked for room.
  size_t sent_bytes_ = 0;

  std::mutex mutex_;
  std::condition_variable written_;
  // Set once, by the request that opens.
  std::shared_ptr<Mailbox> mailbox_;
  bool opening_is_over_ = false;
  bool ended_ = false;
  bool writing_ = false;
  grpc::ByteBuffer response_;
  // Silence counts only while Berth listens.
  std::optional<Clock::time_point> listening_since_;
};

// Registers sessions, and refuses an attempt that a later one of the same shim
// has overtaken. It would abort the session that the shim is using, and the
// shim would then stop. Not thread-safe.
class SessionRegistry {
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

#endif  // BERTH_RMPROXY_GRPC_SESSION_H_
