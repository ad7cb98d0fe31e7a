#ifndef BERTH_SHIMS_GRPC_LINK_H_
#define BERTH_SHIMS_GRPC_LINK_H_

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <variant>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "shims/grpc_stream.h"
#include "si-proto/scheduler_api.h"
#include "si-proto/si.grpc.pb.h"

namespace berth {

// `status` with the same code, and `context` before its message.
absl::Status FromGrpc(const grpc::Status& status, absl::string_view context);

// The three streams of one registration, and the thread that calls its
// callback. When one stream ends, all do. Thread-safe.
class GrpcLink {
 public:
  GrpcLink(std::shared_ptr<si::v1::Scheduler::Stub> stub, const std::string& rm,
           std::shared_ptr<ResourceManagerCallback> callback,
           size_t queue_bytes);
  // Close() and Join().
  ~GrpcLink();

  absl::Status Send(const si::v1::AllocationRequest& request);
  absl::Status Send(const si::v1::ApplicationRequest& request);
  absl::Status Send(const si::v1::NodeRequest& request);

  // Ends the streams and waits for that. No further callback begins. It may be
  // called from one.
  void Close();
  // After Close(): waits for a callback in progress. Not thread-safe.
  void Join();

  // Whether it is neither lost nor closed.
  bool live();
  // Whether the last callback has returned.
  bool finished();
  const std::shared_ptr<si::v1::Scheduler::Stub>& stub() const { return stub_; }

 private:
  template <typename Owner, typename Request, typename Response>
  friend class GrpcStream;

  using AnyResponse =
      std::variant<si::v1::AllocationResponse, si::v1::ApplicationResponse,
                   si::v1::NodeResponse>;
  struct Arrival {
    AnyResponse response;
    size_t bytes;
  };

  template <typename Stream, typename Request>
  absl::Status Enqueue(Stream& stream, const Request& request);

  // What the streams report.
  void Received(AnyResponse response);
  void Sent(size_t bytes);
  void Ended(const grpc::Status& status);

  void Lose(absl::Status cause);
  void CancelStreams();
  void Deliver();
  std::optional<AnyResponse> AwaitResponse();

  const std::shared_ptr<si::v1::Scheduler::Stub> stub_;
  const std::shared_ptr<ResourceManagerCallback> callback_;
  const size_t queue_bytes_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Arrival> arrivals_;
  size_t arrived_bytes_ = 0;
  size_t unsent_bytes_ = 0;
  int open_streams_ = 3;
  // OK until the registration is lost.
  absl::Status loss_;
  bool closed_ = false;
  bool finished_ = false;

  GrpcStream<GrpcLink, si::v1::AllocationRequest, si::v1::AllocationResponse>
      allocations_{*this};
  GrpcStream<GrpcLink, si::v1::ApplicationRequest, si::v1::ApplicationResponse>
      applications_{*this};
  GrpcStream<GrpcLink, si::v1::NodeRequest, si::v1::NodeResponse> nodes_{*this};
  std::thread courier_;
};

}  // namespace berth

#endif  // BERTH_SHIMS_GRPC_LINK_H_
