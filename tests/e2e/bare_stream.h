#ifndef BERTH_TESTS_E2E_BARE_STREAM_H_
#define BERTH_TESTS_E2E_BARE_STREAM_H_

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <gtest/gtest.h>

#include <chrono>
#include <memory>
#include <string>

#include "si-proto/si.grpc.pb.h"
#include "tests/shim/test_shim.h"

namespace berth {

// With a connection of its own.
inline std::shared_ptr<grpc::Channel> NewChannel(
    const std::string& address,
    grpc_compression_algorithm compression = GRPC_COMPRESS_NONE) {
  grpc::ChannelArguments arguments;
  arguments.SetCompressionAlgorithm(compression);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(),
                                   arguments);
}

// A bidirectional call of any method. A unary one is the same on the wire.
template <typename Request, typename Response>
class BareStream {
 public:
  BareStream(grpc::Channel& channel, const char* method) {
    context_.set_deadline(std::chrono::system_clock::now() +
                          std::chrono::seconds(240));
    stream_.reset(
        grpc::internal::ClientReaderWriterFactory<Request, Response>::Create(
            &channel, {method, grpc::internal::RpcMethod::BIDI_STREAMING},
            &context_));
  }

  bool Write(const Request& request) { return stream_->Write(request); }
  void Send(const std::string& entries, const std::string& rm = "rm") {
    Write(MakeRequest<Request>(rm, entries));
  }
  void HalfClose() { stream_->WritesDone(); }

  // Any thread may call this.
  void Cancel() { context_.TryCancel(); }

  bool TryRead(Response& response) { return stream_->Read(&response); }
  Response Read() {
    Response response;
    EXPECT_TRUE(stream_->Read(&response));
    return response;
  }
  Lines ReadLines(size_t count) {
    Lines lines;
    for (Response response; lines.size() < count && stream_->Read(&response);) {
      for (const std::string& line : LinesOf(response)) lines.push_back(line);
    }
    return lines;
  }
  Lines ReadToEnd() { return ReadLines(SIZE_MAX); }
  grpc::Status Finish() { return stream_->Finish(); }

 private:
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<Request, Response>> stream_;
};

using AllocationStream =
    BareStream<si::v1::AllocationRequest, si::v1::AllocationResponse>;
using ApplicationStream =
    BareStream<si::v1::ApplicationRequest, si::v1::ApplicationResponse>;
using NodeStream = BareStream<si::v1::NodeRequest, si::v1::NodeResponse>;
using ByteStream = BareStream<grpc::ByteBuffer, grpc::ByteBuffer>;

inline constexpr char kAllocations[] = "/si.v1.Scheduler/UpdateAllocation";
inline constexpr char kApplications[] = "/si.v1.Scheduler/UpdateApplication";
inline constexpr char kNodes[] = "/si.v1.Scheduler/UpdateNode";

inline grpc::ByteBuffer Bytes(const std::string& bytes) {
  const grpc::Slice slice(bytes);
  return {&slice, 1};
}

}  // namespace berth

#endif  // BERTH_TESTS_E2E_BARE_STREAM_H_
