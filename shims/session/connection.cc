#include "shims/session/connection.h"

#include <grpcpp/alarm.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "shims/loopback.h"
#include "shims/session/tls.h"

namespace berth::client {
namespace {

using Steady = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kTick(100);
constexpr std::chrono::seconds kPingAfter(1);

}  // namespace

// It uses a completion queue because the threads behind gRPC's callback API
// doze when idle, which would delay a placement by up to 100 ms.
class Connection::Call {
 public:
  Call(std::string address, const SessionOptions& options)
      : address_(std::move(address)), options_(options) {}

  ~Call() {
    queue_.Shutdown();
    void* tag = nullptr;
    bool ok = false;
    while (queue_.Next(&tag, &ok)) {
    }
  }

  absl::Status Run(Owner& owner) {
    if (absl::Status fault = Start(); !fault.ok()) return fault;
    heard_ = wrote_ = Steady::now();
    while (reading_ || writing_) {
      void* tag = nullptr;
      bool ok = false;
      if (queue_.AsyncNext(&tag, &ok,
                           std::chrono::system_clock::now() + kTick) ==
          grpc::CompletionQueue::GOT_EVENT) {
        Handle(tag, ok, owner);
      }
      CheckSilence();
      if (reading_ && writable_ && !writing_) Write(owner);
    }
    return Finish();
  }

  void NoteMessage() {
    const std::lock_guard lock(mutex_);
    if (!std::exchange(alarm_set_, true))
      alarm_.Set(&queue_, gpr_inf_past(GPR_CLOCK_MONOTONIC), &alarm_);
  }

  void Break(const absl::Status& cause) {
    const std::lock_guard lock(mutex_);
    cause_.Update(cause);
    context_.TryCancel();
  }

 private:
  absl::Status Start() {
    auto credentials = grpc::InsecureChannelCredentials();
    grpc::ChannelArguments arguments;
    if (options_.tls.has_value()) {
      const auto tls = ReadTls(*options_.tls);
      // The files were there at first, so they are being replaced.
      if (!tls.ok()) return absl::UnavailableError(tls.status().message());
      credentials = grpc::SslCredentials(*tls);
      if (!options_.tls->server_name.empty())
        arguments.SetSslTargetNameOverride(options_.tls->server_name);
    }
    // gRPC would hand even this host's addresses to the proxy in `http_proxy`.
    if (IsLoopback(address_)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    // A shared connection could be backing off, or lead to a frozen server.
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
    // One proposal holds a whole gang.
    arguments.SetMaxReceiveMessageSize(-1);
    stream_ = grpc::GenericStub(
                  grpc::CreateCustomChannel(address_, credentials, arguments))
                  .PrepareCall(&context_, "/berth.v1.Shim/Session", &queue_);
    stream_->StartCall(&outgoing_);
    stream_->Read(&incoming_, &incoming_);
    return absl::OkStatus();
  }

  void Handle(const void* tag, bool ok, Owner& owner) {
    if (tag == &outgoing_) {
      writing_ = false;
      writable_ = ok;
    } else if (tag == &alarm_) {
      const std::lock_guard lock(mutex_);
      alarm_set_ = false;
    } else if (ok) {
      Read(owner);
    } else {
      reading_ = false;
    }
  }

  void Read(Owner& owner) {
    constexpr size_t kGrowth = 4;
    constexpr size_t kLargestBlock = size_t{1} << 20;
    google::protobuf::ArenaOptions sizes;
    sizes.start_block_size = sizes.max_block_size =
        std::min(1024 + kGrowth * incoming_.Length(), kLargestBlock);
    Arrival arrival{.arena = std::make_unique<google::protobuf::Arena>(sizes)};
    arrival.response =
        google::protobuf::Arena::CreateMessage<v1::SessionResponse>(
            arrival.arena.get());
    if (grpc::ProtoBufferReader reader(&incoming_);
        !arrival.response->ParseFromZeroCopyStream(&reader)) {
      Break(absl::InternalError("a response cannot be decoded"));
      reading_ = false;
      return;
    }
    arrival.bytes = arrival.arena->SpaceAllocated() + incoming_.Length();
    stream_->Read(&incoming_, &incoming_);
    if (!arrival.response->notices().empty())
      owner.Received(std::move(arrival));
    heard_ = Steady::now();
  }

  void Write(Owner& owner) {
    const std::string message = owner.NextMessage();
    if (message.empty() && Steady::now() - wrote_ < kPingAfter) return;
    const grpc::Slice slice(message);
    outgoing_ = grpc::ByteBuffer(&slice, 1);
    writing_ = true;
    wrote_ = Steady::now();
    stream_->Write(outgoing_, &outgoing_);
  }

  void CheckSilence() {
    if (absl::FromChrono(Steady::now() - heard_) < options_.silence_limit)
      return;
    Break(absl::UnavailableError(
        absl::StrCat("nothing was heard for ",
                     absl::FormatDuration(options_.silence_limit))));
  }

  absl::Status Finish() {
    grpc::Status status;
    stream_->Finish(&status, &status);
    void* tag = nullptr;
    bool ok = false;
    while (queue_.Next(&tag, &ok) && tag != &status) {
    }
    const std::lock_guard lock(mutex_);
    if (!cause_.ok() && status.error_code() != grpc::ABORTED) return cause_;
    if (status.ok())
      return absl::UnavailableError("the server ended the session");
    if (options_.tls.has_value() && status.error_code() == grpc::UNAVAILABLE &&
        absl::StartsWith(status.error_message(), "failed to connect"))
      return ExplainTlsFailure(status.error_message());
    return {static_cast<absl::StatusCode>(status.error_code()),
            status.error_message()};
  }

  const std::string address_;
  const SessionOptions& options_;

  // The addresses of the buffers and of the alarm are the tags of their events.
  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream_;
  grpc::ByteBuffer incoming_;
  grpc::ByteBuffer outgoing_;
  bool reading_ = true;
  // Starting the call counts as a write.
  bool writing_ = true;
  bool writable_ = false;
  Steady::time_point heard_;
  Steady::time_point wrote_;

  std::mutex mutex_;
  grpc::Alarm alarm_;
  bool alarm_set_ = false;
  absl::Status cause_;
};

Connection::Connection(const std::string& address,
                       const SessionOptions& options)
    : call_(std::make_unique<Call>(address, options)) {}

Connection::~Connection() = default;

absl::Status Connection::Run(Owner& owner) { return call_->Run(owner); }

void Connection::NoteMessage() { call_->NoteMessage(); }

void Connection::Break(const absl::Status& cause) { call_->Break(cause); }

}  // namespace berth::client
