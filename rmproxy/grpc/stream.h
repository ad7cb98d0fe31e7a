#ifndef BERTH_RMPROXY_GRPC_STREAM_H_
#define BERTH_RMPROXY_GRPC_STREAM_H_

#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/server_callback.h>

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "rmproxy/grpc/local_user.h"
#include "rmproxy/outbox.h"

namespace berth {

class StreamRegistry;
class RmStreams;
struct Decoded;

// One call of UpdateAllocation, UpdateApplication or UpdateNode. It decodes
// requests on gRPC's threads and passes them to the RmStreams of its rmID.
// It owns itself until gRPC is done with it. Thread-safe.
class Stream final
    : public grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer> {
 public:
  // Whether the client may act as an rmID.
  using Rights = std::function<absl::Status(const std::string& rm)>;

  static Stream* Open(StreamRegistry& registry, Lane lane, Rights rights,
                      LocalUser user);

  // One at a time: RmStreams hears when it is done. Returns false if the
  // stream has ended.
  bool Write(const grpc::ByteBuffer& response);
  // Only the first call counts. A write in progress goes out first.
  void End(const absl::Status& status);

 private:
  Stream(StreamRegistry& registry, Lane lane, Rights rights, LocalUser user)
      : registry_(registry),
        lane_(lane),
        rights_(std::move(rights)),
        user_(user) {}

  void OnReadDone(bool ok) override;
  void OnWriteDone(bool ok) override;
  void OnCancel() override;
  void OnDone() override;

  void Read();
  template <typename Request>
  absl::Status Receive();

  absl::Status Forward(const std::string& rm, Decoded request);
  absl::Status Bind(const std::string& rm);

  StreamRegistry& registry_;
  const Lane lane_;
  const Rights rights_;
  const LocalUser user_;
  std::shared_ptr<Stream> self_;
  // Set by the first request, before any write.
  std::string rm_;
  std::shared_ptr<RmStreams> streams_;
  grpc::ByteBuffer request_;

  std::mutex mutex_;
  bool ended_ = false;
  grpc::ByteBuffer response_;
};

}  // namespace berth

#endif  // BERTH_RMPROXY_GRPC_STREAM_H_
