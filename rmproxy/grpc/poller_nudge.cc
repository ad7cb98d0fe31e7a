#include "rmproxy/grpc/poller_nudge.h"

#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>
#include <pthread.h>

#include <chrono>

#include "absl/synchronization/notification.h"
#include "rmproxy/clock.h"

namespace berth {
namespace {

constexpr absl::Duration kNudgeInterval = absl::Milliseconds(700);

// The answer does not matter, only that a callback brings it.
void Nudge(grpc::GenericStub& stub) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() +
                       std::chrono::seconds(1));
  const grpc::Slice empty;
  const grpc::ByteBuffer request(&empty, 1);
  grpc::ByteBuffer response;
  absl::Notification answered;
  stub.UnaryCall(&context, "/grpc.health.v1.Health/Check", {}, &request,
                 &response,
                 [&](const grpc::Status& /*status*/) { answered.Notify(); });
  answered.WaitForNotification();
}

}  // namespace

PollerNudge::PollerNudge(grpc::Server& server)
    : thread_(
          [channel = server.InProcessChannel({})](const std::stop_token& stop) {
            pthread_setname_np(pthread_self(), "berth-nudge");
            grpc::GenericStub stub(channel);
            while (SleepUnlessStopped(kNudgeInterval, stop)) Nudge(stub);
          }) {}

}  // namespace berth
