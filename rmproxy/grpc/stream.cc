#include "rmproxy/grpc/stream.h"

#include <google/protobuf/arena.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/text.h"
#include "rmproxy/dispatcher.h"
#include "rmproxy/grpc/message_bytes.h"
#include "rmproxy/grpc/stream_registry.h"
#include "rmproxy/wire/decode.h"

namespace berth {

Stream* Stream::Open(StreamRegistry& registry, Lane lane, Rights rights,
                     LocalUser user) {
  const std::shared_ptr<Stream> stream(
      new Stream(registry, lane, std::move(rights), user));
  stream->self_ = stream;
  stream->StartSendInitialMetadata();
  stream->Read();
  return stream.get();
}

bool Stream::Write(const grpc::ByteBuffer& response) {
  const std::lock_guard lock(mutex_);
  if (ended_) return false;
  response_ = response;
  StartWrite(&response_);
  return true;
}

void Stream::End(const absl::Status& status) {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(ended_, true)) Finish(ToGrpcStatus(status));
}

void Stream::Read() {
  const std::lock_guard lock(mutex_);
  if (!ended_) StartRead(&request_);
}

void Stream::OnReadDone(bool ok) {
  if (!ok) {
    if (streams_ == nullptr) return End(absl::OkStatus());
    return streams_->NoteHalfClosed(lane_, *this);
  }
  absl::Status status =
      lane_ == Lane::kAllocations    ? Receive<si::v1::AllocationRequest>()
      : lane_ == Lane::kApplications ? Receive<si::v1::ApplicationRequest>()
                                     : Receive<si::v1::NodeRequest>();
  if (status.ok()) return;
  spdlog::warn("ending a stream: {}", std::string(status.message()));
  End(status);
}

template <typename Request>
absl::Status Stream::Receive() {
  const size_t wire_bytes = request_.Length();
  google::protobuf::Arena arena(ArenaFor(wire_bytes));
  Request& request = *google::protobuf::Arena::CreateMessage<Request>(&arena);
  const absl::Status fault = ParseMessage(request_, request);
  return fault.ok() ? Forward(request.rmid(), Decode(request, wire_bytes))
                    : fault;
}

absl::Status Stream::Forward(const std::string& rm, Decoded request) {
  if (absl::Status fault = Bind(rm); !fault.ok()) return fault;
  return streams_->Send(std::move(request), [weak = std::weak_ptr(self_)] {
    if (const auto stream = weak.lock()) stream->Read();
  });
}

absl::Status Stream::Bind(const std::string& rm) {
  if (streams_ != nullptr) {
    if (rm == rm_) return absl::OkStatus();
    return absl::FailedPreconditionError(absl::StrFormat(
        "this stream belongs to rmID %s, but a request names %s", Quoted(rm_),
        Quoted(rm)));
  }
  if (absl::Status fault = rights_(rm); !fault.ok()) return fault;
  std::shared_ptr<RmStreams> streams = registry_.Find(rm);
  if (streams == nullptr || streams->lost()) return NotRegistered(rm);
  if (absl::Status fault = CheckOwner(user_, streams->owner(), rm); !fault.ok())
    return fault;
  rm_ = rm;
  streams_ = std::move(streams);
  return streams_->Attach(lane_, self_) ? absl::OkStatus() : NotRegistered(rm);
}

void Stream::OnWriteDone(bool ok) {
  if (!ok) End(absl::CancelledError());
  streams_->NoteWritten(lane_, *this);
}

void Stream::OnCancel() { End(absl::CancelledError()); }

void Stream::OnDone() {
  if (streams_ != nullptr)
    std::exchange(streams_, nullptr)->Detach(lane_, *this);
  const std::shared_ptr<Stream> last = std::move(self_);
}

}  // namespace berth
