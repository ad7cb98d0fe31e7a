#ifndef BERTH_RMPROXY_GRPC_STREAM_REGISTRY_H_
#define BERTH_RMPROXY_GRPC_STREAM_REGISTRY_H_

#include <grpcpp/support/byte_buffer.h>

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "rmproxy/grpc/local_user.h"
#include "rmproxy/mailbox.h"
#include "rmproxy/wire/decode.h"
#include "si-proto/si.pb.h"

namespace berth {

class RmProxy;
class Stream;

// Connects the streams of one rmID to its current registration. Either may be
// replaced while the other stays. Thread-safe.
class RmStreams : public std::enable_shared_from_this<RmStreams> {
 public:
  explicit RmStreams(LocalUser owner) : owner_(owner) {}

  // Who made all of its registrations.
  LocalUser owner() const { return owner_; }

  // One call at a time. Responses of the former registration are dropped.
  absl::Status Register(RmProxy& proxy,
                        const si::v1::RegisterResourceManagerRequest& request);

  // Ends its streams, since the rmID has registered by another way or user.
  void Abort();

  // Whether its registration has ended, with none in its place.
  bool lost();
  // Whether any stream is attached.
  bool connected();

  // Makes `stream` that of its lane, and ends the one before. Returns false if
  // the registration has been lost.
  bool Attach(Lane lane, std::shared_ptr<Stream> stream);
  void Detach(Lane lane, const Stream& stream);

  // Queues a request, and calls `read_next` once there is room for another:
  // at once, or later on any thread.
  absl::Status Send(Decoded request, const std::function<void()>& read_next);

  // After `stream` has written a response.
  void NoteWritten(Lane lane, const Stream& stream);
  // The shim has no more to send on `stream`. It ends once it has carried the
  // answers to what was sent.
  void NoteHalfClosed(Lane lane, const Stream& stream);

 private:
  class Callback;

  struct Line {
    std::shared_ptr<Stream> stream;
    bool writing = false;
    bool half_closed = false;
    // The mailbox gives no other until this has gone to a stream.
    std::optional<grpc::ByteBuffer> next;
    // Those on their way. Some may be left from earlier streams, and come
    // before the answers that this one waits for.
    int marks = 0;
  };

  Line& line(Lane lane) { return lines_[static_cast<size_t>(lane)]; }
  void Respond(uint64_t registration, Batch batch);
  void Lose(uint64_t registration, const absl::Status& cause);
  // These need the lock.
  void Connect(Lane lane, std::shared_ptr<Stream> stream);
  void Pump(Lane lane);
  bool HasStream() const;

  const LocalUser owner_;
  std::mutex mutex_;
  std::shared_ptr<Mailbox> mailbox_;
  uint64_t registration_ = 0;
  bool registering_ = false;
  std::array<Line, kLanes> lines_;
};

// The streams of all rmIDs that have registered over gRPC. Thread-safe.
class StreamRegistry {
 public:
  // One call at a time. The streams stay open only if `user` is the same.
  absl::Status Register(RmProxy& proxy,
                        const si::v1::RegisterResourceManagerRequest& request,
                        LocalUser user);
  // Null if there is none.
  std::shared_ptr<RmStreams> Find(const std::string& rm);

 private:
  std::mutex mutex_;
  absl::flat_hash_map<std::string, std::shared_ptr<RmStreams>> by_rm_;
};

}  // namespace berth

#endif  // BERTH_RMPROXY_GRPC_STREAM_REGISTRY_H_
